package main

import (
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"testing"
)

// This file shows a page in Chromium, and asks what a reader sees there.

const phone, desk = 375, 1200

// needChromium skips a test unless $CHROMIUM names the program.
func needChromium(t *testing.T) {
	t.Helper()
	if os.Getenv("CHROMIUM") == "" {
		t.Skip("CHROMIUM is not set")
	}
}

func chromium(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	args = append(args, "--headless", "--disable-gpu", "--disable-background-networking", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 { // it does not start as root with one
		args = append(args, "--no-sandbox")
	}
	return exec.CommandContext(t.Context(), os.Getenv("CHROMIUM"), args...)
}

// reportOf reads the list in JSON that a harness has made the text of its body.
func reportOf[T any](t *testing.T, url string, flags ...string) (all []T) {
	t.Helper()
	out, err := chromium(t, append(flags, "--dump-dom", url)...).Output()
	report := regexp.MustCompile(`(?s)<body>(\[.*\])</body>`).FindStringSubmatch(string(out))
	if err != nil || report == nil || json.Unmarshal([]byte(html.UnescapeString(report[1])), &all) != nil {
		t.Fatalf("%v: no report in %.500s", err, out)
	}
	return all
}

// reader takes the body of a function, the page's fragment, and a width. The function can use all that is declared above it.
const reader = `<body><script>
addEventListener("load", () => {
  const {contentDocument: page, contentWindow: view} = document.querySelector("iframe");
  const all = selector => [...page.querySelectorAll(selector)];
  const unfold = () => all("details").forEach(folded => folded.open = true);
  const layOutAll = () => all(".turn").forEach(turn => turn.style.contentVisibility = "visible");
  const onPaper = () => [...page.styleSheets[0].cssRules].filter(rule => rule.media?.mediaText == "print").forEach(rule => rule.media.mediaText = "all");
  const isInside = (box, outer) => box.left >= outer.left - 1 && box.right <= outer.right + 1 && box.top >= outer.top - 1 && box.bottom <= outer.bottom + 1;
  const isUnclipped = (element, box) => !element || box.right <= view.innerWidth &&
    (view.getComputedStyle(element).overflow == "visible" || isInside(box, element.getBoundingClientRect())) && isUnclipped(element.parentElement, box);
  // isSeen holds if the words are in an element, and no box folds or clips them.
  const isSeen = (words, within = page.body) => {
    for (const texts = page.createTreeWalker(within, NodeFilter.SHOW_TEXT); texts.nextNode();) {
      const text = texts.currentNode, at = text.data.indexOf(words), range = page.createRange();
      if (at < 0 || !text.parentElement.checkVisibility()) continue;
      range.setStart(text, at);
      range.setEnd(text, at + words.length);
      if (isUnclipped(text.parentElement, range.getBoundingClientRect())) return true;
    }
    return false;
  };
  const unseen = (within, ...list) => list.filter(words => !isSeen(words, within));
  let report;
  try { report = (() => { %s })(); } catch (failure) { report = [String(failure)]; }
  document.body.textContent = JSON.stringify(report);
});
</script><iframe src="/page#%s" width=%d height=700></iframe>`

// visit is one look at a page.
type visit struct {
	page, fragment string
	width          int
}

// ask runs the body of a function that returns a list of strings.
func (v visit) ask(t *testing.T, script string) []string {
	t.Helper()
	needChromium(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		if r.URL.Path == "/page" {
			_, _ = io.WriteString(w, v.page)
		} else {
			_, _ = fmt.Fprintf(w, reader, script, v.fragment, v.width)
		}
	}))
	defer server.Close()
	return reportOf[string](t, server.URL)
}
