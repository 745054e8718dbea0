package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/claudeturns/claudeturns/turns"
)

func expectReport(t *testing.T, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%.2000s", diff)
	}
}

func TestMessagesKeepTheirCharactersInChromium(t *testing.T) {
	thread, want := oneTurn(), []string(nil)
	for _, c := range []struct{ words, shown string }{
		{"**共** 3~5分钟，共10~20个", "共 3~5分钟，共10~20个"},
		{"**重要：**这是", "重要：这是"},
		{`**In** C:\Users\me\.claude &amp; src/*.ts and lib/*.ts, **/*.go, __init__.py, a*b*c`, `In C:\Users\me\.claude &amp; src/*.ts and lib/*.ts, **/*.go, __init__.py, a*b*c`},
		{"a|b\n-|-\n`x|y`|z|extra", "a\tb\t\nx|y\tz\textra"},
		{"```make file=Makefile\nall:\n\tgo build\n```", "make file=Makefile\n\nall:\n\tgo build"},
		{`![alt](https://a.test/ "title")`, `alt (https://a.test/ "title")`},
		{"a\n  b\t c", "a\n  b\t c"},
	} {
		thread.say(c.words)
		want = append(want, c.shown)
	}
	expectReport(t, visit{page: thread.page(t), width: desk}.ask(t, `layOutAll(); return all(".message").map(m => m.innerText.trim())`), want...)
}

func TestTheSourceIsAtHandInChromium(t *testing.T) {
	marked := []string{"\n# a\n\n3. b\n3. c\t`  d  `  \n", "[a](<https://b.test/c d> 'e')", strings.Repeat("**long** text\n\n", 5000) + "end"}
	thread := oneTurn().say("Plain words have none.\n\nNor has src/*.ts.").say("\x1b[31mred")
	for _, words := range marked {
		thread.say(words)
	}
	got := visit{page: thread.page(t), width: desk}.ask(t, `layOutAll(); unfold(); return all(".source pre").map(source => source.innerText)`)
	expectReport(t, got, append([]string{`\x1b[31mred`}, marked...)...)
}

func TestAFailureAmongAThousandTurnsInChromium(t *testing.T) {
	thread := new(madeUp)
	for i := 1; i <= 1000; i++ {
		switch thread.start(fmt.Sprint("t", i), "Go.").say("Done."); i {
		case 5:
			thread.end(turns.StatusInterrupted)
		case 612:
			thread.end(turns.StatusFailed)
		case 700:
			thread.runTask("Build", turns.StatusFailed).end(turns.StatusCompleted).add(&turns.Notice{Kind: turns.NoticeLateFailure, Text: "Too late."})
		default:
			thread.end(turns.StatusCompleted)
		}
	}
	got := visit{page: thread.page(t), width: phone}.ask(t, `
		const links = all(".failures a").filter(link => { const box = link.getBoundingClientRect(); return box.bottom < 700 && box.height >= 24 && box.width >= 24 });
		return links.map(link => {
			link.click();
			const target = page.querySelector(":target"), top = target.getBoundingClientRect().top;
			return link.innerText + " → " + (top >= 0 && top < 700 ? target.id : "out of sight");
		})`)
	expectReport(t, got, "t612 failed → t612", "task 1 failed → task.1", "late failure → failure.1", "t5 interrupted → t5")
}

func TestATurnLinksToItselfInChromium(t *testing.T) {
	thread := new(madeUp)
	for _, id := range []string{"t1", "t12", "t12", `"><b id=x> %41#`, "turn.3", "task.1", "回"} {
		thread.start(id, "Go.").runTask("Build", turns.StatusCompleted).end(turns.StatusCompleted)
	}
	got := visit{page: thread.page(t), fragment: "t12", width: desk}.ask(t, `
		const opened = all(".turn").indexOf(page.querySelector(":target"));
		return ["opened at " + opened, ...all(".turn").map(turn => { turn.querySelector("h2 a").click(); return turn.matches(":target") ? turn.id : "astray" })]`)
	expectReport(t, got, "opened at 1", "t1", "t12", "turn.3", "turn.4", "turn.5", "turn.6", "turn.7")
}

func TestALongOutputShowsItsEndInChromium(t *testing.T) {
	thread := oneTurn().call(commandCall(numberedLines(5000, "FAIL: two\n"), 1))
	got := visit{page: thread.page(t), width: phone}.ask(t, `layOutAll(); unfold();
		return unseen(page.body, "line 0001", "… 3001 lines (30010 bytes) left out", "FAIL: two")`)
	expectReport(t, got)
}

func TestEveryTaskIsInTheChartInChromium(t *testing.T) {
	thread := oneTurn()
	for i := range 40 {
		thread.runTask(fmt.Sprint("Job ", i), turns.StatusCompleted)
	}
	got := visit{page: thread.page(t), width: phone}.ask(t, `
		const bars = all(".tasks .bar").filter(bar => isUnclipped(bar, bar.getBoundingClientRect()));
		return [bars.length + " bars", ...unseen(page.querySelector(".chart"), "task 10", "task 40")]`)
	expectReport(t, got, "40 bars")
}

func TestAFoldedSubagentSaysWhatItDidInChromium(t *testing.T) {
	refused := editCall("/src/never.go", "a\n")
	refused.Status, refused.Tool.Denied = turns.StatusFailed, true
	calls := []turns.Item{editCall("/src/a.go", "a\nb\n"), editCall(`C:\src\b.go`, "c\n"), commandCall("no", 2), refused}
	thread := oneTurn().call(agentCall(), calls...).runTask("Mend the docs", turns.StatusCompleted, calls...)
	got := visit{page: thread.page(t), width: phone}.ask(t, `layOutAll();
		return all(".turn > details").map(box => unseen(box, "1 call failed", "1 call denied", "2 edits (+3 -0): a.go, b.go").join())`)
	expectReport(t, got, "", "")
}

func TestAPhoneShowsTheNameOfAFileInChromium(t *testing.T) {
	const folders = "/home/someone/projects/a-service/packages/server/src/handlers/"
	longName := strings.Repeat("VeryLong", 9) + "Test.java"
	search := turns.Item{Kind: turns.KindSearch, Tool: &turns.Tool{Name: "Grep", Query: "TODO", Path: folders + "searched.go"}}
	thread := oneTurn().call(editCall(folders+"authentication_test.go", "a\n")).call(editCall(folders+longName, "a\n")).
		call(editCall(strings.ReplaceAll(folders, "/", `\`)+"Windows.cs", "a\n")).call(search)
	got := visit{page: thread.page(t), width: phone}.ask(t, `layOutAll();
		return unseen(page.body, "authentication_test.go", "`+longName+`", "Windows.cs", "searched.go")`)
	expectReport(t, got)
}

func TestASummaryAndAnImageLeaveATraceInChromium(t *testing.T) {
	thread := oneTurn().call(imageCall("")).add(&turns.Notice{Kind: turns.NoticeSummary, Text: "## Goals\n\n" + numberedLines(60, "The last goal.")})
	got := visit{page: thread.page(t), width: phone}.ask(t, `layOutAll();
		const folded = unseen(page.body, "image (image/png, 12.3 kB)", "Summary");
		unfold();
		return [...folded, ...unseen(page.querySelector(".summary .message"), "The last goal."), page.querySelector(".summary h2").innerText]`)
	expectReport(t, got, "Goals")
}
