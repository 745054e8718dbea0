package docs_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	harmless = strings.Fields("bufio bytes cmp encoding/base64 encoding/json errors fmt hash/crc32 io iter maps math math/bits path regexp regexp/syntax slices strconv " +
		"strings time unicode unicode/utf8 github.com/tidwall/gjson")
	impureNames = regexp.MustCompile(`^(time\.(Now|Since|Until|Sleep|After.*|Tick|New.*|Local|LoadLocation)|fmt\.(Print|Scan).*)$`)
)

// isPure holds for every folder that architecture.md does not call impure, so a
// new package is checked until the page says that it need not be.
func isPure(page, dir string) bool {
	owner, _, _ := strings.Cut(dir, "/internal/")
	return !regexp.MustCompile("(?m)^\\| `" + regexp.QuoteMeta(owner) + "` \\|[^|]*\\| no \\|").MatchString(page)
}

// impurities lists what a file of a pure package must not do.
func impurities(page string, file *ast.File) (found []string) {
	imports := map[string]string{}
	for _, spec := range file.Imports {
		imported := strings.Trim(spec.Path.Value, `"`)
		ours, isOurs := strings.CutPrefix(imported, module)
		if isOurs && !isPure(page, ours) || !isOurs && !slices.Contains(harmless, imported) {
			found = append(found, "imports "+imported)
		}
		imports[path.Base(imported)] = imported
		if spec.Name != nil {
			found = append(found, "renames "+imported)
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.GoStmt:
			found = append(found, "starts a goroutine")
		case *ast.SelectorExpr:
			if pkg, ok := n.X.(*ast.Ident); ok && impureNames.MatchString(imports[pkg.Name]+"."+n.Sel.Name) {
				found = append(found, "uses "+pkg.Name+"."+n.Sel.Name)
			}
		}
		return true
	})
	return found
}

func TestThePurePackagesArePure(t *testing.T) {
	page := read(t, "architecture.md")
	eachSource(t, func(dir, name string, file *ast.File) {
		if !isPure(page, dir) {
			return
		}
		for _, problem := range impurities(page, file) {
			t.Errorf("%s %s", name, problem)
		}
		if dir == "dialect" && regexp.MustCompile(`\bturns\.Event\b`).MatchString(read(t, "../"+name)) {
			t.Errorf("%s sees events", name)
		}
	})
}

func TestThePurityCheckCanFail(t *testing.T) {
	page := read(t, "architecture.md")
	for dir, want := range map[string]bool{
		"translator": true, "translator/internal/ledger": true, "turns/unlisted": true,
		"translator/bridge": false, "transcript/internal/frame": false,
	} {
		if got := isPure(page, dir); got != want {
			t.Errorf("%s is pure: %t, want %t", dir, got, want)
		}
	}
	const source = `package p; import ("os"; "time"; clock "time"; "` + module + `translator/bridge"); func f() { go time.Now() }`
	file, err := parser.ParseFile(token.NewFileSet(), "", source, 0)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"imports os", "renames time", "imports " + module + "translator/bridge", "starts a goroutine", "uses time.Now"}
	if got := impurities(page, file); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
