package redact

import (
	"encoding/json"
	"strings"

	"github.com/claudeturns/claudeturns/internal/jsonwalk"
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
	instead func(key string, object jsonwalk.Value, s string) (standIn string, ok bool)
}

func (w walker) value(key string, how rule, object, v jsonwalk.Value) {
	// The input of an event is an id, and that of its tool an object. A form's content is one too.
	if how == asPayload || key == "input" && (v.IsObject() || v.IsArray()) || key == "content" && v.IsObject() && !v.Get("type").Exists() {
		w.fields, w.instead, how = toolFields, nil, asText
	}
	switch {
	case v.IsObject():
		w.object(how, v)
	case v.IsArray():
		w.add("[")
		separator := ""
		for element := range v.Elements {
			w.add(separator)
			w.value(key, how, object, element)
			separator = ","
		}
		w.add("]")
	case v.IsString():
		w.string(key, how, object, v.Text())
	case v.IsNumber() && how != asCount:
		w.add("0")
	default:
		w.add(v.JSON())
	}
}

func (w walker) object(how rule, object jsonwalk.Value) {
	w.add("{")
	separator := ""
	for key, v := range object.Fields {
		inner := w.fields[key]
		if how == byModel || how == byWindow {
			key, inner = w.standIn(how, key), asText
		}
		if inner != unlisted {
			w.add(separator, quoted(key), ":")
			w.value(key, inner, object, v)
			separator = ","
		}
	}
	w.add("}")
}

func (w walker) string(key string, how rule, object jsonwalk.Value, s string) {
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
