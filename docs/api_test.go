package docs_test

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "add new names to api.txt")

// api.txt has a line for each promise. A line may be added, and never removed.
func TestTheAPIOnlyGrows(t *testing.T) {
	var current []string
	source := importer.ForCompiler(token.NewFileSet(), "source", nil)
	for dir := range layout(t) {
		if strings.HasPrefix(dir, "cmd/") || strings.HasPrefix(dir, "examples/") {
			continue
		}
		pkg, err := source.Import(module + dir)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				current = append(current, promises(dir+"."+name, object)...)
			}
		}
	}
	listed := strings.FieldsFunc(read(t, "api.txt"), func(c rune) bool { return c == '\n' })
	for _, line := range listed {
		if !slices.Contains(current, line) {
			t.Errorf("removed or changed: %s", line)
		}
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(listed, current))))
	if *update {
		if err := os.WriteFile("api.txt", []byte(strings.Join(all, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if len(all) > len(listed) {
		t.Errorf("%d new lines; if they are meant for good, run go test ./docs -update", len(all)-len(listed))
	}
}

func promises(name string, object types.Object) []string {
	switch o := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("%s const %s = %s", name, spell(o.Type()), o.Val().ExactString())}
	case *types.TypeName:
		return typePromises(name, o.Type())
	}
	return []string{name + " " + spell(object.Type())}
}

func typePromises(name string, t types.Type) []string {
	kind := spell(t.Underlying())
	var lines []string
	if s, ok := t.Underlying().(*types.Struct); ok {
		kind = "struct"
		for i := range s.NumFields() {
			if field := s.Field(i); field.Exported() {
				embedded := map[bool]string{true: "embedded "}[field.Embedded()]
				lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s.%s %s%s %s", name, field.Name(), embedded, spell(field.Type()), s.Tag(i))))
			}
		}
	}
	onValue := types.NewMethodSet(t)
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if m := method.Obj(); m.Exported() {
			receiver := map[bool]string{true: "pointer ", false: "value "}[onValue.Lookup(m.Pkg(), m.Name()) == nil]
			lines = append(lines, name+"."+m.Name()+" "+receiver+spell(m.Type()))
		}
	}
	return append(lines, name+" type "+kind)
}

// spell leaves out the names of parameters, which are no promise.
func spell(t types.Type) string {
	signature, ok := t.(*types.Signature)
	if !ok {
		return types.TypeString(t, (*types.Package).Name)
	}
	list := func(tuple *types.Tuple) string {
		var parts []string
		for v := range tuple.Variables() {
			parts = append(parts, spell(v.Type()))
		}
		return strings.Join(parts, ", ")
	}
	variadic := map[bool]string{true: "..."}[signature.Variadic()]
	return strings.TrimSuffix(fmt.Sprintf("func(%s%s) (%s)", list(signature.Params()), variadic, list(signature.Results())), " ()")
}
