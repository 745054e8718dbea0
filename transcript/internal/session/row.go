package session

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/transcript/internal/recent"
	"github.com/claudeturns/claudeturns/turns"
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

	sessionID, cwd, version, agentID, requestID string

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
	if !isValidObject(text) {
		return nil
	}
	if bytes.IndexByte(text, '\n') >= 0 { // parts of it go into lines
		var oneLine bytes.Buffer
		_ = json.Compact(&oneLine, text) // it is valid
		text = oneLine.Bytes()
	}
	return splitRow(validText(text), number)
}

func validText(text []byte) string {
	if utf8.Valid(text) {
		return string(text)
	}
	return strings.ToValidUTF8(string(text), "\uFFFD")
}

// isValidObject leaves to the dialect what may be too deep for gjson, or too large.
func isValidObject(text []byte) bool {
	const fewBytes, fewBrackets = 1 << 20, 1000
	if !bytes.HasPrefix(text, []byte("{")) {
		return false
	}
	if len(text) < fewBytes && bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) < fewBrackets {
		return gjson.ValidBytes(text)
	}
	bad, _ := dialect.Decode(text, 0).Body.(*dialect.Invalid)
	return bad == nil || bad.Code == turns.CodeUnknownMessage
}

func splitRow(text string, number int) *Row {
	r := &Row{text: text, number: number}
	gjson.Parse(text).ForEach(func(key, value gjson.Result) bool {
		r.set(key.Str, &value)
		return true
	})
	if r.kind == "" {
		return nil
	}
	if at, err := time.Parse(time.RFC3339, r.stamp); err == nil {
		r.at = at.UTC()
	}
	return r
}

func (r *Row) set(key string, value *gjson.Result) {
	switch key {
	case "type":
		r.kind = value.Str
	case "uuid":
		r.uuid, r.rawUUID, r.key = value.Str, value.Raw, keyOfID(value.Str)
	case "parentUuid":
		r.parent, r.saysParent = keyOfID(value.Str), true
	case "timestamp":
		r.stamp = value.Str
	case "sessionId":
		r.sessionID = value.Str
	case "cwd":
		r.cwd = value.Str
	case "version":
		r.version = value.Str
	case "agentId":
		r.agentID = value.Str
	case "requestId":
		r.requestID = value.Str
	case "isSidechain":
		r.sidechain, r.saysSidechain = value.Bool(), true
	case "isMeta":
		r.meta = value.Bool()
	case "toolEndsTurn":
		r.endsTurn = value.Bool()
	case "isAbortedMidStream":
		r.aborted = value.Bool()
		r.carried = append(r.carried, dialect.Field{Key: "aborted", JSON: value.Raw})
	case "message":
		r.message = value.Raw
	case "toolUseResult":
		r.detail = value.Raw
	default:
		if name := streamName(key); name != "" {
			r.carried = append(r.carried, dialect.Field{Key: name, JSON: value.Raw})
		}
	}
}

func keyOfID(id string) recent.Key {
	if id == "" {
		return 0
	}
	return recent.KeyOf(id)
}

// IsTelling reports whether the row alone shows that its file is a session file. Recent rows
// have a session_id too, as every line of the stream has.
func (r *Row) IsTelling() bool {
	return r.saysParent || r.get("sessionId").Exists() && !r.get("session_id").Exists() ||
		r.kind == "file-history-snapshot" || r.kind == "summary" && r.get("leafUuid").Exists()
}

// get reads a field that few rows have.
func (r *Row) get(path string) gjson.Result { return gjson.Get(r.text, path) }

func (r *Row) content() gjson.Result { return gjson.Get(r.message, "content") }

// isRoot reports that the row says that none comes before it.
func (r *Row) isRoot() bool { return r.saysParent && r.parent == 0 }
