package transcript_test

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/claudeturns/claudeturns/transcript"
	"github.com/claudeturns/claudeturns/translator"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns"
)

// This file builds session files, and reads them as short traces.

var uuidField = regexp.MustCompile(`"uuid":("[^"]*")`)

// chained joins rows into a file. Unless a row says otherwise, its parent is the row before it
// and its time is its place, in seconds.
func chained(rows ...string) string {
	var file strings.Builder
	parent := "null"
	for i, text := range rows {
		if !strings.Contains(text, `"timestamp"`) {
			text = with(text, at(i))
		}
		if id := uuidField.FindStringSubmatch(text); id != nil {
			if !strings.Contains(text, `"parentUuid"`) {
				text = with(text, `"parentUuid":`+parent)
			}
			parent = id[1]
		}
		file.WriteString(text + "\n")
	}
	return file.String()
}

func with(text string, fields ...string) string {
	return strings.TrimSuffix(text, "}") + "," + strings.Join(fields, ",") + "}"
}

func at(second int) string {
	return fmt.Sprintf(`"timestamp":%q`, time.Date(2026, 12, 25, 9, 0, second, 0, time.UTC).Format(time.RFC3339))
}

func childOf(id string) string { return fmt.Sprintf(`"parentUuid":%q`, id) }

const newRoot = `"parentUuid":null`

func toolRow(id, name, input string, fields ...string) string {
	return blockRow(id, id, fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":%s}`, id, name, input), 1, fields...)
}

func bashRow(id string, fields ...string) string {
	return toolRow(id, "Bash", `{"command":"ls"}`, fields...)
}

func queueRow(operation, text string, fields ...string) string {
	if text != "" {
		fields = append(fields, fmt.Sprintf(`"content":%q`, text))
	}
	return with(fmt.Sprintf(`{"type":"queue-operation","operation":%q}`, operation), append(fields, `"sessionId":"s"`)...)
}

func systemRow(id, subtype, content string, fields ...string) string {
	return row("system", id, strings.Join(append(fields, fmt.Sprintf(`"subtype":%q,"content":%q`, subtype, content)), ","))
}

const report = "<task-notification><task-id>k</task-id><status>completed</status></task-notification>"

// folder holds the session "s.jsonl", and more files by their names.
func folder(session string, more map[string]string) transcript.Source {
	files := fstest.MapFS{"p/s.jsonl": {Data: []byte(session)}}
	for name, text := range more {
		files["p/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	return transcript.FS(files, "p/s.jsonl")
}

// checked returns the events of a source. They must keep the grammar, and its records must give the same.
func checked(t *testing.T, source transcript.Source) []turns.Event {
	t.Helper()
	events, err := replay(source)
	var checker turns.Checker
	for _, e := range events {
		err = errors.Join(err, checker.Check(e))
	}
	var played []turns.Event
	player := record.NewPlayer(translator.New(translator.Options{}))
	for r, readErr := range source.Records() {
		played, err = append(played, player.Apply(r)...), errors.Join(err, readErr)
	}
	if err != nil {
		t.Fatal(err)
	}
	want, _ := essence(events)
	if got, _ := essence(played); !gocmp.Equal(want, got) {
		t.Errorf("the records give other events:\n%s", gocmp.Diff(want, got))
	}
	return events
}

// trace has each turn as "prompts: outcome", with what else a person would see between.
func trace(events []turns.Event) string {
	var parts []string
	words := map[string]string{}
	for _, e := range events {
		switch b := e.Body.(type) {
		case *turns.InputAccepted:
			words[b.Input] = cmp.Or(b.Text, "?")
		case *turns.TurnCompleted:
			var prompts []string
			for _, id := range b.Inputs {
				prompts = append(prompts, words[id])
			}
			parts = append(parts, cmp.Or(strings.Join(prompts, " + "), "wake")+": "+outcome(b))
		case *turns.InputDropped:
			parts = append(parts, "dropped "+words[b.Input])
		case *turns.TaskCompleted:
			parts = append(parts, "task "+b.Description+" "+string(b.Status))
		case *turns.Notice:
			if b.Kind == turns.NoticeRewound {
				parts = append(parts, fmt.Sprint("rewound ", b.Turns))
			}
			if b.Kind == turns.NoticeTaskEnded && strings.HasPrefix(b.TaskID, "__") {
				parts = append(parts, "no task "+b.TaskID)
			}
			if len(b.Restored) > 0 {
				parts = append(parts, fmt.Sprint("restored ", b.Restored))
			}
		case *turns.Diagnostic:
			parts = append(parts, "skipped "+b.Message)
		}
	}
	return strings.Join(parts, " | ")
}

func outcome(b *turns.TurnCompleted) string {
	switch {
	case b.Error != nil:
		return string(b.Error.Category)
	case b.Local:
		return "local"
	}
	return string(b.Status)
}

// spent gives the final input and output tokens, the cost if there is one, and whether they are partial.
func spent(events []turns.Event) string {
	text := "nothing"
	for _, e := range events {
		b, ok := e.Body.(*turns.UsageUpdated)
		if !ok {
			continue
		}
		var in, out int64
		for _, used := range b.Models {
			in, out = in+used.Input, out+used.Output
		}
		text = fmt.Sprint(in, "/", out)
		if b.TotalCost != nil {
			text += fmt.Sprint(" $", float64(*b.TotalCost)/float64(turns.Dollar))
		}
		if b.Partial {
			text += " partial"
		}
	}
	return text
}

// scenario is the rows of a session file, and what they should give.
type scenario struct {
	rows []string
	want string
}

func rows(all ...string) []string { return all }

func runScenarios(t *testing.T, view func([]turns.Event) string, all map[string]scenario) {
	t.Helper()
	for name, c := range all {
		t.Run(name, func(t *testing.T) {
			if got := view(checked(t, folder(chained(c.rows...), nil))); got != c.want {
				t.Errorf("\n got %s\nwant %s", got, c.want)
			}
		})
	}
}
