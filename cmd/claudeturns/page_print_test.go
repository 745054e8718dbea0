package main

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/claudeturns/claudeturns/turns"
)

// devTools speaks Chromium's own protocol, since its flag for printing always prints backgrounds and a person's dialog does not.
type devTools struct {
	t        *testing.T
	requests io.Writer
	replies  *bufio.Reader
	session  string
}

// devToolsResult has the fields of every result that is read here.
type devToolsResult struct {
	TargetID, SessionID string
	Data                []byte
}

func openDevTools(t *testing.T) *devTools {
	t.Helper()
	needChromium(t)
	theirIn, requests := pipeForTest(t)
	replies, theirOut := pipeForTest(t)
	browser := chromium(t, "--remote-debugging-pipe")
	browser.ExtraFiles = []*os.File{theirIn, theirOut}
	browser.Cancel = requests.Close // on which it exits, and leaves its folder alone
	if err := browser.Start(); err != nil {
		t.Fatal(err)
	}
	_ = theirOut.Close()
	t.Cleanup(func() { _ = browser.Wait() })
	return &devTools{t: t, requests: requests, replies: bufio.NewReader(replies)}
}

func pipeForTest(t *testing.T) (from, to *os.File) {
	t.Helper()
	from, to, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = from.Close(), to.Close() })
	return from, to
}

func (d *devTools) call(method, params string) devToolsResult {
	d.t.Helper()
	_, _ = fmt.Fprintf(d.requests, `{"id":1,"sessionId":%q,"method":%q,"params":%s}`+"\x00", d.session, method, params)
	for {
		var reply struct {
			ID     int
			Result devToolsResult
			Error  json.RawMessage
		}
		message, err := d.replies.ReadBytes(0)
		if err != nil || json.Unmarshal(message[:len(message)-1], &reply) != nil || reply.Error != nil {
			d.t.Fatalf("%s: %v: %.500s", method, err, message)
		}
		if reply.ID != 0 {
			return reply.Result
		}
	}
}

// drawnOnPaper returns what a printed page draws, in the operators of PDF.
func drawnOnPaper(t *testing.T, page string) (drawing []byte) {
	t.Helper()
	tools := openDevTools(t)
	tab := tools.call("Target.createTarget", `{"url":"about:blank"}`).TargetID
	tools.session = tools.call("Target.attachToTarget", fmt.Sprintf(`{"targetId":%q,"flatten":true}`, tab)).SessionID
	quoted, _ := json.Marshal(page) // a string always has a form in JSON
	tools.call("Page.setDocumentContent", fmt.Sprintf(`{"frameId":%q,"html":%s}`, tab, quoted))
	for stream := range bytes.SplitSeq(tools.call("Page.printToPDF", `{"printBackground":false}`).Data, []byte("stream\n")) {
		if inflated, err := zlib.NewReader(bytes.NewReader(stream)); err == nil {
			part, _ := io.ReadAll(inflated)
			drawing = append(drawing, part...)
		}
	}
	return drawing
}

func TestThePrintedChartHasBarsInChromium(t *testing.T) {
	// Only the chart is left, so that nothing else can have the colour of a task's bar.
	onlyChart := oneTurn().runTask("Build", turns.StatusCompleted).end(turns.StatusCompleted).page(t) + "<style>main, figcaption { display: none }</style>"
	fillsBlue := regexp.MustCompile(`\.082\d* \.376\d* \.768\d* rg`) // #1560c4
	if !fillsBlue.Match(drawnOnPaper(t, onlyChart)) {
		t.Error("the task's bar is not printed")
	}
}

func TestPrintClipsNothingInChromium(t *testing.T) {
	wideTable := strings.Repeat("|averylongheading", 12) + "|\n" + strings.Repeat("|-", 12) + "|\n" + strings.Repeat("|a", 11) + "|end-of-row|"
	thread := new(madeUp).start("t1", numberedLines(80, "end of prompt")).say("```\n"+numberedLines(80, "end of code")+"\n```").say(wideTable).
		call(agentCall(), editCall(strings.Repeat("folder/", 30)+"end-of-path/a.go", numberedLines(80, "end of diff")), commandCall(numberedLines(3000, "end of output"), 1)).
		add(&turns.Notice{Kind: turns.NoticeInfo, Text: numberedLines(40, "end of notice")}).end(turns.StatusCompleted)
	got := visit{page: thread.page(t), width: 700}.ask(t, `onPaper();
		return unseen(page.querySelector("main"), "end of prompt", "end of code", "end-of-row", "end-of-path", "end of diff", "line 0999", "line 2100", "end of output", "end of notice")`)
	expectReport(t, got)
}
