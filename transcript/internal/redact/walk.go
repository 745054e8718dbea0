package redact

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// draft is redacted JSON in pieces, so that one string can be exchanged.
type draft struct {
	pieces []string
	// slots has the strings whose wording may matter.
	slots []slot
}

type slot struct {
	piece    int
	original string
}

func (d *draft) add(pieces ...string) { d.pieces = append(d.pieces, pieces...) }

func (d *draft) bytes() []byte { return []byte(strings.Join(d.pieces, "")) }

func quoted(s string) string {
	var out strings.Builder
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(s) // a string always encodes
	return strings.TrimSuffix(out.String(), "\n")
}

// walker copies what is on a list into a draft.
type walker struct {
	*Redactor
	*draft
	fields map[string]rule
	// instead can give a string's stand-in, where that depends on more than its key.
	instead func(key string, object gjson.Result, s string) (standIn string, ok bool)
}

func (w walker) value(key string, how rule, object, v gjson.Result) {
	// The input of an event is an id, and that of its tool an object. A form's content is one too.
	if how == asPayload || key == "input" && v.Type == gjson.JSON || key == "content" && v.IsObject() && !v.Get("type").Exists() {
		w.fields, w.instead, how = toolFields, nil, asText
	}
	switch {
	case v.IsObject():
		w.object(how, v)
	case v.IsArray():
		w.add("[")
		for i, element := range v.Array() {
			w.add(strings.Repeat(",", min(i, 1)))
			w.value(key, how, object, element)
		}
		w.add("]")
	case v.Type == gjson.String:
		w.string(key, how, object, v.Str)
	case v.Type == gjson.Number && how != asCount:
		w.add("0")
	default:
		w.add(v.Raw)
	}
}

func (w walker) object(how rule, object gjson.Result) {
	w.add("{")
	separator := ""
	object.ForEach(func(name, v gjson.Result) bool {
		key, inner := name.Str, w.fields[name.Str]
		if how == byModel || how == byWindow {
			key, inner = w.standIn(how, key), asText
		}
		if inner != unlisted {
			w.add(separator, quoted(key), ":")
			w.value(key, inner, object, v)
			separator = ","
		}
		return true
	})
	w.add("}")
}

func (w walker) string(key string, how rule, object gjson.Result, s string) {
	if w.instead != nil {
		if standIn, ok := w.instead(key, object, s); ok {
			w.add(quoted(standIn))
			return
		}
	}
	if how == asWording && s != "" {
		w.slots = append(w.slots, slot{len(w.pieces), s})
	}
	w.add(quoted(w.standIn(how, s)))
}
