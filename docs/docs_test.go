// Package docs_test holds the code to what the docs say of it.
package docs_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/claudeturns/claudeturns/"

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// blocks returns a page's code in one language. There must be some.
func blocks(t *testing.T, page, language string) []string {
	t.Helper()
	var found []string
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(read(t, page), -1) {
		found = append(found, block[1])
	}
	if len(found) == 0 {
		t.Fatalf("%s has no block of %s", page, language)
	}
	return found
}

// layout is the table of packages in architecture.md: what each may import.
func layout(t *testing.T) map[string][]string {
	t.Helper()
	allowed := map[string][]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z/]+)` \\|.*\\|(.*)\\|$").FindAllStringSubmatch(read(t, "architecture.md"), -1) {
		allowed[row[1]] = strings.Fields(strings.NewReplacer("`", "", ",", "").Replace(row[2]))
	}
	if len(allowed) != 22 {
		t.Fatalf("the table has %d packages", len(allowed))
	}
	return allowed
}

// eachSource visits every Go file but the tests.
func eachSource(t *testing.T, visit func(dir, name string, file *ast.File)) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(".."), ".", func(name string, _ fs.DirEntry, err error) error {
		if path.Base(name) == "node_modules" {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../"+name, nil, parser.ParseComments)
		if err == nil {
			visit(path.Dir(name), name, file)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// mayUse reads the table of dependencies in architecture.md.
func mayUse(page, owner, imported string) bool {
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+\\.\\w+/[^`]+)` \\|([^|]*)\\|").FindAllStringSubmatch(page, -1) {
		if strings.HasPrefix(imported+"/", row[1]+"/") {
			return strings.Contains(row[2], "`"+owner+"`")
		}
	}
	return false
}

func TestImportsFollowTheLayout(t *testing.T) {
	allowed, page := layout(t), read(t, "architecture.md")
	eachSource(t, func(dir, name string, file *ast.File) {
		owner, _, _ := strings.Cut(dir, "/internal/")
		if _, listed := allowed[owner]; !listed && name != "fuzz/doc.go" {
			t.Errorf("%s is in no package of the layout", name)
		}
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			host, _, _ := strings.Cut(imported, "/")
			ok := !strings.Contains(host, ".") && host != "testing" && host != "unsafe"
			if ours, found := strings.CutPrefix(imported, module); found {
				ok = slices.Contains(allowed[owner], ours) || strings.HasPrefix(ours, owner+"/internal/")
			} else if !ok {
				ok = mayUse(page, owner, imported)
			}
			if !ok {
				t.Errorf("%s imports %s", name, imported)
			}
		}
	})
}

// Each program of the README is an Example, which go test runs, as a main.
func TestTheReadmeProgramsAreExamples(t *testing.T) {
	readme := read(t, "../README.md")
	for _, name := range []string{"../translator/example_test.go", "../translator/bridge/example_test.go"} {
		parts := regexp.MustCompile(`(?s)(import \(.*?\n\)\n).*?func Example\(\) \{\n(.*?)\t// Output:\n(.*?)\}\n`).FindStringSubmatch(read(t, name))
		want := "```go\npackage main\n\n" + parts[1] + "\nfunc main() {\n" + parts[2] + "}\n```\n\n```text\n" + strings.ReplaceAll(parts[3], "\t// ", "") + "```\n"
		if !strings.Contains(readme, want) {
			t.Errorf("the README should hold:\n%s", want)
		}
	}
}

// The live tests run the recipes.
func TestEachRecipeIsTestedCode(t *testing.T) {
	recipes := read(t, "../translator/bridge/recipes_test.go")
	shown := "\n" + strings.Join(append(blocks(t, "adapter.md", "go"), blocks(t, "transport.md", "go")...), "\n")
	if !strings.HasSuffix(recipes, "against the real CLI.\n"+shown) {
		t.Error("recipes_test.go should end with the recipes of the two pages, in their order")
	}
}

func TestTheTypeScriptExampleIsShownAsItIs(t *testing.T) {
	if want := "```ts\n" + read(t, "../examples/typescript/host.ts") + "```\n"; !strings.Contains(read(t, "languages.md"), want) {
		t.Errorf("languages.md should hold:\n%s", want)
	}
}

// Each of these files is run by go test, but for the last, which the live tests compile and lint.
func TestTheGuidesShowCheckedCode(t *testing.T) {
	for _, guide := range []struct{ page, language, source string }{
		{"events.md", "json", "../turns/example_test.go"},
		{"host.md", "go", "../host/example_test.go"},
		{"view.md", "go", "../turns/view/example_test.go"},
		{"web.md", "go", "../host/web/example_test.go"},
		{"chat.md", "ts", "../examples/chat/src/usePlainChat.ts"},
	} {
		for _, block := range blocks(t, guide.page, guide.language) {
			if !strings.Contains(read(t, guide.source), strings.TrimSpace(block)) {
				t.Errorf("%s should hold:\n%s", guide.source, block)
			}
		}
	}
}

func TestTheReadmeShowsTheDemo(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "run", "../cmd/claudeturns", "demo").Output()
	if want := "$ go run ./cmd/claudeturns demo\n" + string(out) + "```\n"; err != nil || !strings.Contains(read(t, "../README.md"), want) {
		t.Errorf("the README should hold (%v):\n%s", err, want)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("*.md")
	for _, page := range append(pages, "../README.md", "../CHANGELOG.md", "../CONTRIBUTING.md") {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+)#?([\w-]*)\)`).FindAllStringSubmatch(read(t, page), -1) {
			target := strings.NewReplacer(",", "", ":", "").Replace(strings.ToLower(read(t, filepath.Join(filepath.Dir(page), link[1]))))
			if !strings.Contains(target, "# "+strings.ReplaceAll(link[2], "-", " ")) && link[2] != "" {
				t.Errorf("%s links to %s#%s, which has no such heading", page, link[1], link[2])
			}
		}
	}
}
