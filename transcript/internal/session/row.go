package session

import (
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/jsonwalk"
	"github.com/claudeturns/claudeturns/transcript/internal/recent"
)

// Row is a row of a session file, split once into the fields that most rows have.
type Row struct {
	text   string
	number int

	kind, uuid, rawUUID string
	// key and parent stand for the uuids of the row and of the one before it, or are zero.
	key, parent recent.Key
	saysParent  bool // even if it is null
	at          time.Time
	stamp       string // at, as it is written

	sessionID, cwd, version, agentID, requestID, promptID, forkedFrom string

	sidechain, saysSidechain bool
	meta, endsTurn, aborted  bool

	// message and detail are JSON. detail is what a tool returned beyond its text.
	message, detail string
	// carried has more fields of the row, under the names that the stream gives them.
	carried []dialect.Field
}

// streamName returns "" unless the field goes into a line as it is.
func streamName(key string) string {
	switch key {
	case "isApiErrorMessage":
		return "is_api_error_message"
	case "error":
		return "error"
	case "apiError":
		return "api_error"
	case "apiErrorType":
		return "api_error_type"
	case "apiErrorCode":
		return "api_error_code"
	case "apiErrorStatus":
		return "api_error_status"
	case "apiErrorParams":
		return "api_error_params"
	}
	return ""
}

// ParseRow returns nil unless text is a valid JSON object with a type, within the limits of a
// line. The row shares no memory with it.
func ParseRow(text []byte, number int) *Row {
	if len(text) > dialect.MaxLineBytes {
		return nil
	}
	root, err := jsonwalk.ParseObject(text)
	if err != nil {
		return nil
	}
	if strings.Contains(root.JSON, "\n") { // parts of it go into lines
		root.JSON = string(root.Compact())
	}
	return splitRow(root, number)
}

func splitRow(root jsonwalk.Value, number int) *Row {
	r := &Row{text: root.JSON, number: number}
	for key, value := range root.Fields {
		r.set(key, value)
	}
	if r.kind == "" {
		return nil
	}
	if at, err := time.Parse(time.RFC3339, r.stamp); err == nil {
		r.at = at.UTC()
	}
	return r
}

func (r *Row) set(key string, value jsonwalk.Value) {
	switch key {
	case "type":
		r.kind = value.Text
	case "uuid":
		r.uuid, r.rawUUID, r.key = value.Text, value.JSON, keyOfID(value.Text)
	case "parentUuid":
		r.parent, r.saysParent = keyOfID(value.Text), true
	case "timestamp":
		r.stamp = value.Text
	case "sessionId":
		r.sessionID = value.Text
	case "cwd":
		r.cwd = value.Text
	case "version":
		r.version = value.Text
	case "agentId":
		r.agentID = value.Text
	case "requestId":
		r.requestID = value.Text
	case "promptId":
		r.promptID = value.Text
	case "forkedFrom":
		r.forkedFrom = value.Get("sessionId").Text
	case "isSidechain":
		r.sidechain, r.saysSidechain = value.AsBool(), true
	case "isMeta":
		r.meta = value.AsBool()
	case "toolEndsTurn":
		r.endsTurn = value.AsBool()
	case "isAbortedMidStream":
		r.aborted = value.AsBool()
		r.carried = append(r.carried, dialect.Field{Key: "aborted", JSON: value.JSON})
	case "message":
		r.message = value.JSON
	case "toolUseResult":
		r.detail = value.JSON
	case "permissionDecision":
		if !strings.Contains(value.JSON, `"accept"`) {
			r.carried = append(r.carried, dialect.Field{Key: "tool_result_meta", JSON: `[{"permission_decision":` + value.JSON + `}]`})
		}
	default:
		if name := streamName(key); name != "" {
			r.carried = append(r.carried, dialect.Field{Key: name, JSON: value.JSON})
		}
	}
}

func keyOfID(id string) recent.Key {
	if id == "" {
		return 0
	}
	return recent.KeyOf(id)
}

// ProvesSessionFile reports whether the row alone shows that its file is a session file. Recent
// rows have a session_id too, as every line of the stream has.
func (r *Row) ProvesSessionFile() bool {
	return r.saysParent || r.get("sessionId").Exists() && !r.get("session_id").Exists() ||
		r.kind == "file-history-snapshot" || r.kind == "summary" && r.get("leafUuid").Exists()
}

// get reads a field that few rows have.
func (r *Row) get(path string) jsonwalk.Value { return jsonwalk.Get(r.text, path) }

func (r *Row) content() jsonwalk.Value { return jsonwalk.Get(r.message, "content") }

func (r *Row) stopReason() string { return jsonwalk.Get(r.message, "stop_reason").Text }

// isRoot reports that the row says that none comes before it.
func (r *Row) isRoot() bool { return r.saysParent && r.parent == 0 }
