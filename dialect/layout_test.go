package dialect_test

import (
	"reflect"
	"testing"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/jsonwalk"
)

// A space after the first brace sends a line down the general path.
func TestAFixedLayoutReadsAsAnyOtherLine(t *testing.T) {
	const (
		delta = `{"type":"stream_event","event":{"type":"content_block_delta","index":10,"delta":`
		end   = `,"session_id":"s","parent_tool_use_id":null,"uuid":"u"}`
	)
	decode := func(line string) dialect.Message {
		m := dialect.Decode([]byte(line), 0)
		if bad, ok := m.Body.(*dialect.Invalid); ok {
			bad.Excerpt = ""
		}
		return m
	}
	for _, line := range []string{
		delta + `{"type":"text_delta","text":"plain"}}` + end,
		delta + `{"type":"thinking_delta","thinking":"é\n\"\u00e9\ud83d\ude00"}}` + end,
		delta + `{"type":"input_json_delta","partial_json":"{\"a"}}` + end,
		`{"type":"stream_event","event":{"type":"content_block_stop","index":0}` + end,
		`{"type":"stream_event","event":{"type":"message_stop"}` + end,
		`{"type":"system","subtype":"thinking_tokens","estimated_tokens":5` + end,
	} {
		for i := 1; i <= len(line); i++ {
			rest := line[min(i+1, len(line)):]
			for _, change := range []string{"", `"`, `\`, "0", "}", " ", "\x00", "\xff"} {
				for _, changed := range []string{line[1:i] + change + line[i:], line[1:i] + change + rest, line[1:i]} {
					if fixed, general := decode("{"+changed), decode("{ "+changed); !reflect.DeepEqual(fixed, general) {
						t.Fatalf("{%q: got %+v, want %+v", changed, fixed, general)
					}
				}
			}
		}
	}
}

func TestFieldsDecodeAsTheirLineDoes(t *testing.T) {
	for _, line := range []string{
		`{"type":"assistant","uuid":"u","parent_tool_use_id":"c","message":{"id":"m","content":[{"type":"text","text":"a\nb"}]}}`,
		`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"c","content":"ok"}]},"tool_use_result":"x"}`,
	} {
		var fields []jsonwalk.Field
		for key, value := range jsonwalk.Of(line).Fields {
			fields = append(fields, jsonwalk.Field{Key: key, Value: value})
		}
		if got, want := dialect.DecodeFields(fields), dialect.Decode([]byte(line), 0); want.Body == nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", line, got, want)
		}
	}
}
