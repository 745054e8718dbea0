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
	root   jsonwalk.Value
	number int

	kind, uuid string
	// key and parent stand for the uuids of the row and of the one before it, or are zero.
	key, parent recent.Key
	saysParent  bool // even if it is null
	at          time.Time
	stamp       string // at, as it is written

	sessionID, cwd, version, agentID, requestID, promptID, forkedFrom string

	sidechain, saysSidechain bool
	meta, endsTurn, aborted  bool

	// detail is what a tool returned beyond its text.
	message, detail jsonwalk.Value
	// carried has more fields of the row, under the names that the stream gives them.
	carried []jsonwalk.Field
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

// parse reports whether text is a valid JSON object with a type, within the limits of a
// line. If so, r is now that row, for as long as the values of parseObject last.
func (r *Row) parse(parseObject func([]byte) (jsonwalk.Value, error), text []byte, number int) bool {
	if len(text) > dialect.MaxLineBytes {
		return false
	}
	root, err := parseObject(text)
	return err == nil && r.split(root, number)
}

func (r *Row) split(root jsonwalk.Value, number int) (isRow bool) {
	*r = Row{root: root, number: number}
	for key, value := range root.Fields {
		r.set(key, value)
	}
	if r.stamp != "" {
		at, _ := time.Parse(time.RFC3339, r.stamp) // what is no time gives zero
		r.at = at.UTC()
	}
	return r.kind != ""
}

func (r *Row) set(key string, value jsonwalk.Value) {
	switch key {
	case "type":
		r.kind = value.Text()
	case "uuid":
		r.uuid = value.Text()
		r.key = keyOfID(r.uuid)
	case "parentUuid":
		r.parent, r.saysParent = keyOfID(value.Text()), true
	case "timestamp":
		r.stamp = value.Text()
	case "sessionId":
		r.sessionID = value.Text()
	case "cwd":
		r.cwd = value.Text()
	case "version":
		r.version = value.Text()
	case "agentId":
		r.agentID = value.Text()
	case "requestId":
		r.requestID = value.Text()
	case "promptId":
		r.promptID = value.Text()
	case "forkedFrom":
		r.forkedFrom = value.Get("sessionId").Text()
	case "isSidechain":
		r.sidechain, r.saysSidechain = value.AsBool(), true
	case "isMeta":
		r.meta = value.AsBool()
	case "toolEndsTurn":
		r.endsTurn = value.AsBool()
	case "isAbortedMidStream":
		r.aborted = value.AsBool()
		r.carried = append(r.carried, jsonwalk.Field{Key: "aborted", Value: value})
	case "message":
		r.message = value
	case "toolUseResult":
		r.detail = value
	case "permissionDecision":
		if !strings.Contains(value.JSON(), `"accept"`) {
			r.carried = append(r.carried, jsonwalk.Field{Key: "tool_result_meta", Value: jsonwalk.Of(`[{"permission_decision":` + value.JSON() + `}]`)})
		}
	default:
		if name := streamName(key); name != "" {
			r.carried = append(r.carried, jsonwalk.Field{Key: name, Value: value})
		}
	}
}

func keyOfID(id string) recent.Key {
	if id == "" {
		return 0
	}
	return recent.KeyOf(id)
}

// IsProof reports whether a line alone shows that its file is a session file. Recent
// rows have a session_id too, as every line of the stream has.
func IsProof(text []byte) bool {
	var r Row
	return r.parse(jsonwalk.ParseObject, text, 0) && (r.saysParent || r.get("sessionId").Exists() && !r.get("session_id").Exists() ||
		r.kind == "file-history-snapshot" || r.kind == "summary" && r.get("leafUuid").Exists())
}

// get reads a field that few rows have.
func (r *Row) get(path string) jsonwalk.Value { return r.root.Get(path) }

func (r *Row) content() jsonwalk.Value { return r.message.Field("content") }

func (r *Row) stopReason() string { return r.message.Field("stop_reason").Text() }

// hasBlock reports that the message has a block of a type.
func (r *Row) hasBlock(kind string) bool {
	for block := range r.content().Elements {
		if block.Field("type").Text() == kind {
			return true
		}
	}
	return false
}

func (r *Row) isBoundary() bool {
	return r.kind == "system" && r.get("subtype").Text() == "compact_boundary"
}

func (r *Row) size() int { return len(r.root.JSON()) }

// isRoot reports that the row says that none comes before it.
func (r *Row) isRoot() bool { return r.saysParent && r.parent == 0 }
