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
	"strconv"
	"strings"
	"testing"
)

func pageOf(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	status, page, stderr := execute(stdin, append([]string{"replay", "--format", "html"}, args...)...)
	if status != 0 {
		t.Fatalf("status %d: %s", status, stderr)
	}
	return page
}

func saying(words string) string {
	return fmt.Sprintf(`{"type":"assistant","message":{"content":%q}}`+"\n"+`{"type":"result"}`+"\n", words)
}

func TestMarkdownIsShownAndHarmless(t *testing.T) {
	for words, want := range map[string]string{
		"**a** `b`":                          "<strong>a</strong> <code>b</code>",
		"a|b\n-|-\n1|2":                      "<td>2</td>",
		"<script>x</script>":                 "&lt;script&gt;x&lt;/script&gt;",
		"a <img src=x> b":                    "a &lt;img src=x&gt; b",
		"[bank](https://a.test/)":            `bank (<a href="https://a.test/" rel="noopener noreferrer nofollow">https://a.test/</a>)`,
		"![p](/p.png)":                       "<p>![p](/p.png)</p>",
		"[a](javascript:x) <data:text/html>": "<p>[a](javascript:x) &lt;data:text/html&gt;</p>",
		"[a](javascript:x//http://b)":        "<p>[a](javascript:x//http://b)</p>",
		"[a](https://b&#46;c/)":              ">https://b.c/</a>",
		"[a]\n\n[a]: https://b/":             "[a]: https://b/</p>",
		"&#x202e;":                           "&amp;#x202e;",
		"*a* \u202e":                         `<em>a</em> \u202e`,
	} {
		if page := pageOf(t, saying(words), "-"); !strings.Contains(page, want) {
			t.Errorf("%q is not in:%.500s", want, strings.Split(page, "<main>")[1])
		}
	}
}

func TestThePageShowsTheRun(t *testing.T) {
	for file, wants := range map[string][]string{
		"cli-2.1.358/drain_agent_wake_fails": {
			`class="bar bad" href="#turn1"`, `<b>task 1</b><div><a class="bar action" href="#task2"`, "7 events, no turn", `<details class="drain" id="drain3" open>`,
			"The limit resets at 2026-12-25 09:49:59 UTC.", "$0.0012 ($0.0008 in drain)",
		},
		"live/hooks":                    {`<em class="warning">denied</em>`},
		"cli-2.1.358/tools_files":       {`<span class="bad">-two</span><span class="good">&#43;three</span>`, "<code>new.txt</code>"},
		"cli-2.1.358/nested_foreground": {`<div class="nested">` + "\n" + `<details class="call">`},
		"live/limit_drain_retry":        {"3 events, no turn", "Long waits between turns are drawn shorter.", "(retry) Please continue."},
	} {
		page := pageOf(t, "", testdata+file+".wire.jsonl")
		for _, want := range wants {
			if !strings.Contains(page, want) {
				t.Errorf("%s: %q is not in:%s", file, want, strings.Split(page, "<body>")[1])
			}
		}
	}
}

func TestALongDiffIsCut(t *testing.T) {
	write := `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"c","name":"Edit","input":{"file_path":"/a","old_string":"","new_string":"` +
		strings.Repeat(`12345678\n`, 2005) + `"}}]}}`
	if !strings.Contains(pageOf(t, write, "-"), "… 5 more lines") || strings.Contains(pageOf(t, write, "-", "--full"), "more lines") {
		t.Error("it should be cut, but not with --full")
	}
}

func TestBarsAreWhereTheirTimesAre(t *testing.T) {
	const events = `{"seq":1,"at":"2026-03-01T09:00:00Z","type":"turn.started","turn":"t1"}
		{"seq":2,"at":"2026-03-01T09:00:10Z","type":"task.started","task":"k"}
		{"seq":3,"at":"2026-03-01T09:00:40Z","type":"turn.completed","turn":"t1","status":"failed"}
		{"seq":4,"at":"2026-03-01T09:00:50Z","type":"drain.suppressed","source":"wake","kind":"result"}
		{"seq":5,"at":"2026-03-01T08:00:00Z","type":"notice","kind":"info"}
		{"seq":6,"at":"2026-03-01T12:00:00Z","type":"turn.started","turn":"t2"}
		{"seq":7,"at":"2026-03-01T12:00:20Z","type":"turn.completed","turn":"t2","status":"completed"}`
	var got []string
	for _, bar := range regexp.MustCompile(`href="#([a-z]+)\d" style="left:(.*?)%;width:(.*?)%`).FindAllStringSubmatch(pageOf(t, events, "-"), -1) {
		got = append(got, strings.Join(bar[1:], " "))
	}
	if want := "turn 0 40, turn 80 20, task 10 90, drain 40 10"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

// measure shows each page at a phone's width and at a desk's, with everything unfolded.
const measure = `<body><script>
addEventListener("load", () => {
  const all = [...document.querySelectorAll("iframe")].map(({contentDocument: page, contentWindow: view, name}) => {
    page.querySelectorAll("details").forEach(folded => folded.open = true);
    page.querySelectorAll(".turn").forEach(turn => turn.style.contentVisibility = "visible");
    const bars = [...page.querySelectorAll(".bar")], chart = page.querySelector(".chart").getBoundingClientRect();
    const isSeen = box => box.width >= 2 && box.height >= 10 && box.left >= chart.left && box.right <= chart.right;
    return {
      Name: name, Overflow: page.documentElement.scrollWidth - view.innerWidth, Turns: page.querySelectorAll(".turn").length,
      LostBars: bars.filter(bar => !isSeen(bar.getBoundingClientRect()) || !page.querySelector(bar.hash)).length,
      Active: page.querySelectorAll("script, img, iframe, form, [onerror], a:not([href^='#'], [href^='http'])").length,
      Paper: +view.getComputedStyle(page.body).backgroundColor.match(/\d+/)[0],
    };
  });
  document.body.textContent = JSON.stringify(all);
});
</script>`

// TestThePageInChromium needs $CHROMIUM to name the program.
func TestThePageInChromium(t *testing.T) {
	if os.Getenv("CHROMIUM") == "" {
		t.Skip("CHROMIUM is not set")
	}
	hostile := `<script src=/leak></script><img src=/leak onerror=alert(1)> ![a](/leak) [a](javascript:alert(1)) </style></pre><iframe src=/leak> ` +
		strings.Repeat("long", 100) + strings.Repeat("日本語", 50)
	pages := map[string]string{
		"1-drain":   pageOf(t, "", lateDrain),
		"1-files":   pageOf(t, "", testdata+"cli-2.1.358/tools_files.wire.jsonl"),
		"1-hostile": pageOf(t, strings.ReplaceAll(wideTranscript, "@", hostile), "-", "--full"),
		"1000-long": pageOf(t, strings.Repeat(`{"type":"system","subtype":"init"}`+"\n"+saying("Some **words**."), 1000), "-"),
	}
	harness := measure
	for name := range pages {
		harness += fmt.Sprintf(`<iframe name=%[1]s src=/%[1]s width=360></iframe><iframe name=%[1]s src=/%[1]s width=1200></iframe>`, name)
	}
	pages[""], pages["favicon.ico"] = harness, " "
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, known := pages[r.URL.Path[1:]]
		if !known {
			t.Errorf("a page loads %s", r.URL)
		}
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, page)
	}))
	defer server.Close()
	for _, dark := range []bool{false, true} {
		all := inChromium(t, server.URL, dark)
		for _, m := range all {
			if !strings.HasPrefix(m.Name, strconv.Itoa(m.Turns)+"-") || m.Overflow > 0 || m.LostBars > 0 || m.Active > 0 || (m.Paper < 128) != dark || len(all) != 8 {
				t.Errorf("when dark is %t: %+v, of %d", dark, m, len(all))
			}
		}
	}
}

type measurement struct {
	Name                                     string
	Overflow, Turns, LostBars, Active, Paper int
}

func inChromium(t *testing.T, url string, dark bool) (all []measurement) {
	t.Helper()
	args := []string{"--headless", "--disable-gpu", "--disable-background-networking", "--user-data-dir=" + t.TempDir(), "--dump-dom", url}
	if os.Geteuid() == 0 { // it does not start as root with one
		args = append(args, "--no-sandbox")
	}
	if dark {
		args = append(args, "--force-dark-mode")
	}
	out, err := exec.CommandContext(t.Context(), os.Getenv("CHROMIUM"), args...).Output()
	report := regexp.MustCompile(`\[\{.*\}\]`).FindString(html.UnescapeString(string(out)))
	if err != nil || json.Unmarshal([]byte(report), &all) != nil {
		t.Fatalf("%v: %.500s", err, out)
	}
	return all
}
