package docs_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/claudeturns/claudeturns/transcript"
	"github.com/claudeturns/claudeturns/turns"
	"github.com/claudeturns/claudeturns/turns/retry"
)

var update = flag.Bool("update", false, "write the schemas anew")

// This file writes the two JSON Schemas from the Go types and their comments.

type schema = jsonschema.Schema

// generator has the source's comments, by such as "turns.Item" and "turns.Item.Kind".
type generator struct {
	comments  map[string]string
	constants map[string][]constant
	defs      map[string]*schema
}

type constant struct{ value, comment string }

func newGenerator(t *testing.T) *generator {
	g := &generator{comments: map[string]string{}, constants: map[string][]constant{}, defs: map[string]*schema{}}
	eachSource(t, func(dir, _ string, file *ast.File) {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.GenDecl); ok && !strings.Contains(dir, "internal") {
				g.read(path.Base(dir)+".", decl)
			}
		}
	})
	return g
}

var docLink = regexp.MustCompile(`\[\*?([A-Z][\w.]*)\]`)

func prose(groups ...*ast.CommentGroup) string {
	return docLink.ReplaceAllString(strings.Join(strings.Fields(cmp.Or(groups...).Text()), " "), "$1")
}

func (g *generator) read(prefix string, decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			g.comments[prefix+spec.Name.Name] = prose(spec.Doc, decl.Doc)
			if fields, ok := spec.Type.(*ast.StructType); ok {
				for _, field := range fields.Fields.List {
					for _, name := range field.Names {
						g.comments[prefix+spec.Name.Name+"."+name.Name] = prose(field.Doc, field.Comment)
					}
				}
			}
		case *ast.ValueSpec:
			if named, ok := spec.Type.(*ast.Ident); ok && len(spec.Values) == 1 {
				if literal, ok := spec.Values[0].(*ast.BasicLit); ok {
					value, _ := strconv.Unquote(literal.Value)
					g.constants[prefix+named.Name] = append(g.constants[prefix+named.Name], constant{value, prose(spec.Comment, spec.Doc)})
				}
			}
		}
	}
}

func exactly(value string) *schema { return &schema{Const: jsonschema.Ptr[any](value)} }

func instant(description string) *schema {
	return &schema{Type: "string", Format: "date-time", Description: description}
}

func (g *generator) define(name string, s *schema) *schema {
	s.Title, g.defs[name] = name, s
	return &schema{Ref: "#/$defs/" + name}
}

func (g *generator) of(t reflect.Type) *schema {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return instant("")
	case t == reflect.TypeFor[turns.Money]():
		return &schema{Type: "number"}
	case t == reflect.TypeFor[json.RawMessage]():
		return &schema{}
	case t.Kind() == reflect.Pointer:
		return g.of(t.Elem())
	case t.Kind() == reflect.Slice:
		return &schema{Type: "array", Items: g.of(t.Elem())}
	case t.Kind() == reflect.Map:
		return &schema{Type: "object", AdditionalProperties: g.of(t.Elem())}
	case t.Kind() == reflect.Struct:
		return g.define(t.Name(), g.withFields(&schema{Description: g.comments[t.String()]}, t))
	case t.Kind() == reflect.String && t.PkgPath() != "":
		return g.define(t.Name(), g.openSet(t.String()))
	}
	kinds := map[reflect.Kind]string{reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer", reflect.Float64: "number"}
	return &schema{Type: cmp.Or(kinds[t.Kind()], "no type for "+t.String())}
}

// openSet lists the known values, and allows any other.
func (g *generator) openSet(name string) *schema {
	s := &schema{Type: "string", Description: g.comments[name] + " Later releases may add values."}
	for _, c := range g.constants[name] {
		s.Description += strings.TrimSuffix(fmt.Sprintf("\n- `%s`: %s", c.value, c.comment), ": ")
		s.Examples = append(s.Examples, c.value)
	}
	return s
}

func addField(object *schema, key string, required bool, field *schema) {
	if object.Properties == nil {
		object.Type, object.Properties = "object", map[string]*schema{}
	}
	object.Properties[key], object.PropertyOrder = field, append(object.PropertyOrder, key)
	if required {
		object.Required = append(object.Required, key)
	}
}

func (g *generator) withFields(object *schema, t reflect.Type) *schema {
	for i := range t.NumField() {
		field := t.Field(i)
		if field.Anonymous {
			g.withFields(object, field.Type)
			continue
		}
		key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		s := g.of(field.Type)
		s.Description = g.comments[t.String()+"."+field.Name]
		addField(object, key, options == "", s)
	}
	return object
}

func (g *generator) envelope(description string, eventType *schema) *schema {
	s := &schema{Description: description}
	addField(s, "seq", true, &schema{Type: "integer", Minimum: jsonschema.Ptr(1.0), Description: g.comments["turns.Event.Seq"]})
	addField(s, "type", true, eventType)
	addField(s, "at", false, instant(g.comments["turns.Event.At"]))
	addField(s, "turn", false, &schema{Type: "string", Description: g.comments["turns.Event.Turn"]})
	addField(s, "task", false, &schema{Type: "string", Description: g.comments["turns.Event.Task"]})
	return s
}

func (g *generator) root(title, description string, s *schema) *schema {
	s.Schema, s.Title, s.Description, s.Defs = "https://json-schema.org/draft/2020-12/schema", title, description, g.defs
	return s
}

func eventSchema(t *testing.T) *schema {
	g, known, knownTypes := newGenerator(t), &schema{Description: "An event of a type that this release knows."}, &schema{}
	for _, c := range g.constants["turns.Type"] {
		var e turns.Event
		if err := json.Unmarshal(fmt.Appendf(nil, `{"seq":1,"type":%q}`, c.value), &e); err != nil {
			t.Fatal(err)
		}
		body := reflect.TypeOf(e.Body).Elem()
		known.OneOf = append(known.OneOf, g.define(body.Name(), g.withFields(g.envelope(g.comments[body.String()], exactly(c.value)), body)))
		knownTypes.Enum = append(knownTypes.Enum, c.value)
	}
	plan, none := &schema{Description: "A retry is planned, or is to be sent now."}, &schema{Description: "No retry is planned, or no longer."}
	addField(plan, "type", true, &schema{Enum: []any{"retry.planned", "retry.due"}})
	addField(none, "type", true, exactly("retry.none"))
	addField(none, "reason", true, g.of(reflect.TypeFor[retry.Reason]()))
	note := g.define("RetryNote", &schema{
		Description: `A line that "claudeturns replay --retry" prints between the events. It is no event, and has no seq.`,
		OneOf:       []*schema{g.withFields(plan, reflect.TypeFor[retry.Plan]()), none},
	})
	g.define("Line", &schema{Description: "A known event, or a note of a retry.", OneOf: []*schema{g.define("KnownEvent", known), note}})
	later := g.envelope("An event of a later release. Pass over it.", &schema{Type: "string", Not: knownTypes})
	return g.root("Event", "One event, format 1. Later releases may add types, fields and values. Amounts are in US dollars. "+
		"A description names fields as Go does, so RetryOf is retry_of, and what it calls nil, zero or empty may be left out.",
		&schema{AnyOf: []*schema{g.define("KnownEvent", known), g.define("LaterEvent", later)}})
}

func recordingSchema(t *testing.T) *schema {
	g, row, start := newGenerator(t), &schema{}, &schema{}
	of := func(field string) string { return g.comments["record.Record."+field] }
	addField(row, "t_ms", false, &schema{Type: "number", Description: "Milliseconds since the first row."})
	addField(row, "dir", true, g.define("Dir", g.openSet("record.Dir")))
	addField(row, "line", false, &schema{Description: "What passed. Its type depends on dir."})
	addField(row, "bytes", false, &schema{Type: "string", ContentEncoding: "base64", Description: "In place of line, for one that is no valid JSON object."})
	addField(row, "retry_of", false, &schema{Type: "string", Description: of("RetryOf")})
	addField(row, "handled", false, &schema{Type: "boolean", Description: of("Handled")})
	addField(row, "at", false, instant("The time of the first row, if that is no start."))
	addField(start, "format", false, &schema{Type: "number", Description: "1"})
	addField(start, "at", false, instant(of("At")))
	addField(start, "cli", false, &schema{Type: "string", Description: "The CLI's version."})
	message := &schema{AnyOf: []*schema{{Type: "object"}, {Type: "array"}}, Description: of("Line")}
	words := &schema{Type: "string", Description: of("Text")}
	lines := map[string]*schema{
		"start": start, "in": message, "defer": message, "drop": words, "out": message, "stderr": words, "error": words,
		"keep": words, "budget": words, "stop": {Description: "It has none."},
		"exit": {Type: "integer", Description: of("Status")},
	}
	for _, dir := range g.constants["record.Dir"] {
		row.AllOf = append(row.AllOf, &schema{
			If: &schema{Properties: map[string]*schema{"dir": exactly(dir.value)}}, Then: &schema{Properties: map[string]*schema{"line": lines[dir.value]}},
		})
	}
	return g.root("Record", g.comments["record.Record"]+" It is one line of a recording, format 1. Later releases may add fields and values.", row)
}

func TestTheSchemasAreCurrent(t *testing.T) {
	for name, s := range map[string]*schema{"events.schema.json": eventSchema(t), "recording.schema.json": recordingSchema(t)} {
		want, err := json.MarshalIndent(s, "", "  ")
		if want = append(want, '\n'); err == nil && *update {
			err = os.WriteFile(name, want, 0o600)
		}
		if err != nil || read(t, name) != string(want) {
			t.Errorf("%s is out of date (%v): run go test ./docs -update", name, err)
		}
	}
}

func validator(t *testing.T, name string) func(line []byte) error {
	t.Helper()
	var s schema
	if err := json.Unmarshal([]byte(read(t, name)), &s); err != nil {
		t.Fatal(err)
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return func(line []byte) error {
		var value any // as the validator wants it
		return cmp.Or(json.Unmarshal(line, &value), resolved.Validate(value))
	}
}

func TestEveryRecordingAndItsEventsFitTheSchemas(t *testing.T) {
	event, row := validator(t, "events.schema.json"), validator(t, "recording.schema.json")
	paths, _ := filepath.Glob("../fixtures/testdata/*/*.jsonl")
	seen, rows := map[turns.Type]bool{}, 0
	for _, path := range paths {
		for e, err := range transcript.File(path).Events() {
			line, _ := e.MarshalJSON()
			if seen[e.Type()] = true; cmp.Or(err, event(line)) != nil {
				t.Fatalf("%s: %s: %v", path, line, cmp.Or(err, event(line)))
			}
		}
		for line := range bytes.Lines([]byte(read(t, path))) {
			if bytes.HasPrefix(line, []byte(`{"t_ms"`)) {
				if rows++; row(line) != nil {
					t.Fatalf("%s: %s: %v", path, line, row(line))
				}
			}
		}
	}
	if want := len(newGenerator(t).constants["turns.Type"]); len(seen) != want || rows < 1000 {
		t.Errorf("it saw %d of %d types of event, and %d rows", len(seen), want, rows)
	}
}

func TestTheSchemasAreOpenButNotBlind(t *testing.T) {
	for name, cases := range map[string]map[string]bool{
		"events.schema.json": {
			`{"seq":1,"type":"later.type","a":1}`: true,
			`{"seq":1,"type":"turn.completed","status":"later","a":1,"error":{"category":"later","message":"","b":2}}`: true,
			`{"seq":1,"type":"turn.completed"}`: false, `{"seq":1,"type":"turn.completed","status":"failed","error":"x"}`: false, `{"type":"later.type"}`: false,
		},
		"recording.schema.json": {`{"dir":"later","line":5,"a":1}`: true, `{"dir":"exit","line":"0"}`: false, `{"line":{}}`: false},
	} {
		validate := validator(t, name)
		for line, valid := range cases {
			if err := validate([]byte(line)); (err == nil) != valid {
				t.Errorf("%s: %v", line, err)
			}
		}
	}
}
