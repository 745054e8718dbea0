package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/turns"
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
			`class="bar bad" href="#t1"`, `<b>task 1</b><div><a class="bar action" href="#task.1"`, "7 events, no turn", `<details class="drain" id="drain.1" open>`,
			"The limit resets at 2026-12-25 09:49:59 UTC.", "$0.0012 ($0.0008 in drain)",
		},
		"live/hooks":                    {`<em class="warning">denied</em>`},
		"cli-2.1.358/tools_files":       {`<span class="bad">-two</span><span class="good">&#43;three</span>`, `<span class="base">new.txt</span>`},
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
	if !strings.Contains(pageOf(t, write, "-"), "… 5 lines left out") || strings.Contains(pageOf(t, write, "-", "--full"), "lines left out") {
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
	for _, bar := range regexp.MustCompile(`href="#([a-z.]+\d)" style="left:(.*?)%;width:(.*?)%`).FindAllStringSubmatch(pageOf(t, events, "-"), -1) {
		got = append(got, strings.Join(bar[1:], " "))
	}
	if want := "t1 0 40, t2 80 20, task.1 10 90, drain.1 40 10"; strings.Join(got, ", ") != want {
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
      LostBars: bars.filter(bar => !isSeen(bar.getBoundingClientRect()) || !page.getElementById(bar.hash.slice(1))).length,
      Active: page.querySelectorAll("script, img, iframe, form, [onerror], a:not([href^='#'], [href^='http'])").length,
      Paper: +view.getComputedStyle(page.body).backgroundColor.match(/\d+/)[0],
    };
  });
  document.body.textContent = JSON.stringify(all);
});
</script>`

func TestThePageInChromium(t *testing.T) {
	needChromium(t)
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
		var flags []string
		if dark {
			flags = append(flags, "--force-dark-mode")
		}
		all := reportOf[measurement](t, server.URL, flags...)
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

func TestACutKeepsBothEndsWhole(t *testing.T) {
	line := "first" + strings.Repeat("語", 20_000) + "last"
	for name, call := range map[string]turns.Item{"output": commandCall(line, 0), "diff": editCall("/a", line)} {
		page := oneTurn().call(call).page(t)
		if !strings.Contains(page, "first語") || !strings.Contains(page, "語last") || !strings.Contains(page, " bytes left out") || strings.Contains(page, "\uFFFD") {
			t.Errorf("%s: %.300s", name, strings.Split(page, "<main>")[1])
		}
	}
}

func TestManyFailuresAreAllListed(t *testing.T) {
	thread := new(madeUp)
	for i := range 30 {
		thread.start(fmt.Sprint("t", i), "Go.").end(turns.StatusFailed)
	}
	list, _, _ := strings.Cut(thread.page(t), "</nav>")
	if strings.Count(list, "<li ") != 30 || !strings.Contains(list, "<summary>18 more</summary>") {
		t.Errorf("the list is %s", strings.Split(list, "<body>")[1])
	}
	if page := oneTurn().call(commandCall("no", 1)).end(turns.StatusCompleted).page(t); strings.Contains(page, "<nav") {
		t.Error("a run that went well has a list")
	}
}
