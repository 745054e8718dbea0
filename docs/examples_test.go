package docs_test

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
	"testing"
)

// documentation is a package as pkg.go.dev reads it.
func documentation(t *testing.T, dir string) *doc.Package {
	t.Helper()
	names, err := filepath.Glob("../" + dir + "/*.go")
	if err != nil {
		t.Fatal(err)
	}
	positions := token.NewFileSet()
	var files []*ast.File
	for _, name := range names {
		file, err := parser.ParseFile(positions, name, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	pkg, err := doc.NewFromFiles(positions, files, module+dir)
	if err != nil {
		t.Fatal(err)
	}
	return pkg
}

// shownExamples leaves out any whose name fits nothing that the package exports.
func shownExamples(pkg *doc.Package) []*doc.Example {
	examples, functions := pkg.Examples, pkg.Funcs
	for _, typ := range pkg.Types {
		examples = append(examples, typ.Examples...)
		functions = append(append(functions, typ.Funcs...), typ.Methods...)
	}
	for _, function := range functions {
		examples = append(examples, function.Examples...)
	}
	return examples
}

func TestEachPublicPackageShowsAWholeExample(t *testing.T) {
	for dir := range layout(t) {
		pkg := documentation(t, dir)
		if pkg.Name == "main" || strings.HasPrefix(dir, "internal/") {
			continue
		}
		examples := shownExamples(pkg)
		if len(examples) == 0 {
			t.Errorf("%s shows no example", dir)
		}
		for _, example := range examples {
			if example.Output == "" {
				t.Errorf("Example%s of %s has no output, so no test runs it", example.Name, dir)
			}
			if example.Play == nil {
				t.Errorf("Example%s of %s cannot be shown as a whole program", example.Name, dir)
			}
		}
	}
}
