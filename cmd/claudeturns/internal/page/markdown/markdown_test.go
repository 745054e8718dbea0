package markdown

import (
	"bytes"
	"html"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func isWeb(address []byte) bool { return bytes.HasPrefix(address, []byte("https://")) }

func rendered(t rapid.TB, words string) (shown string, hasMarkup bool) {
	t.Helper()
	var out strings.Builder
	hasMarkup, err := Render(&out, []byte(words), isWeb)
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), hasMarkup
}

var tag = regexp.MustCompile(`<[^>]*>`)

func textOf(shown string) string { return html.UnescapeString(tag.ReplaceAllString(shown, "")) }

func TestWhatOnlyLooksLikeMarkupStaysText(t *testing.T) {
	for _, words := range []string{
		"3~5分钟，共10~20个", "~/a and ~/b~", "3~~5 or 10~~20", `C:\Users\me\.claude`, `\\server\share\_a\*.txt`, "C:\\dir\\\nnext", `\d+\.\d+\(`,
		"src/*.ts and lib/*.ts", "*.ts and *.js", "**/*.go and **/*.ts", "**/node_modules/**", "src/**/a and lib/**/b", "**/a.go, src/**/*.ts",
		"test_*.py and *_test.go", "__init__.py", "__name__ == __main__", "_a_.py", "snake_case_name", "a*b*c", "2 * 3 * 4", "长*宽*高", "(a+b)*c*(d)",
		"x**2 + y**2", "f(*args, **kwargs)", "COUNT(*) or SUM(*)", "/* a */", "/** a **/", ".* or .*", "key-***...***", "&amp; &#65; &copy;",
		"handlers[name](event)", `![alt](a.png "title")`, "vector<std::string>", "<me@a.test>", "[a]: https://a.test/ \"title\"", ">= 5", ">>> f()",
	} {
		if shown, hasMarkup := rendered(t, words); hasMarkup || textOf(shown) != words+"\n" {
			t.Errorf("%q gives %q", words, shown)
		}
	}
}

func TestMarkupIsRendered(t *testing.T) {
	const header = "|a|b|\n|-|-:|\n"
	for words, want := range map[string]string{
		"*a* _b_ **c** ~~d~~":        "<em>a</em> <em>b</em> <strong>c</strong> <del>d</del>",
		"***a*** **b *c***":          "<em><strong>a</strong></em> <strong>b <em>c</em></strong>",
		"**重要：**这是":                  "<strong>重要：</strong>这是",
		"これは**「大事」**です":              "これは<strong>「大事」</strong>です",
		"**A**和**B**，**(참고)**를":      "<strong>A</strong>和<strong>B</strong>，<strong>(참고)</strong>를",
		"**src/** **.env** **/a/b**": "<strong>src/</strong> <strong>.env</strong> <strong>/a/b</strong>",
		"**a**/**b** **`c`**: (*d*)": "<strong>a</strong>/<strong>b</strong> <strong><code>c</code></strong>: (<em>d</em>)",
		"**all src/*.ts files**":     "<strong>all src/*.ts files</strong>",
		"> a":                        "<blockquote>",
		"```make\na:\n\tb\n```":      "a:\n\tb\n</code>",
		"```go title=a.go\n```":      `<p class="info">go title=a.go</p>`,
		"1. a\n7. b":                 `<li value="7">b`,
		"2024) a":                    `<li value="2024" style="list-style-type:'2024) ';margin-left:2ch;">`,
		"+ a":                        `list-style-type:'+ '`,
		`[a](https://a.test/ "b")`:   `https://a.test/</a> &quot;b&quot;)`,
		"![a *b*](https://a.test/)":  `<p>a <em>b</em> (<a href="https://a.test/"`,
		header + "|`x|y`|z|":         "<td><code>x|y</code></td>\n<td style=\"text-align:right\">z</td>",
		header + "|`x\\|y` \\| w|z|": "<td><code>x|y</code> | w</td>",
		header + "|`|`|":             "<td>`</td>",
		header + "|x|y|z|":           "<td>z</td>",
		"above\n" + header:           "<p>above</p>\n<table>",
	} {
		if shown, hasMarkup := rendered(t, words); !hasMarkup || !strings.Contains(shown, want) {
			t.Errorf("%q gives %q, without %q", words, shown, want)
		}
	}
}

func TestALongTextIsRenderedInPieces(t *testing.T) {
	const blocks = 3000
	shown, _ := rendered(t, strings.Repeat("**a**\n\n````\nb\n\n```\n\n**c**\n````\n\n", blocks))
	if bold, code := strings.Count(shown, "<strong>"), strings.Count(shown, "<pre>"); bold != blocks || code != blocks {
		t.Errorf("%d bold words and %d blocks of code, want %d of each", bold, code, blocks)
	}
}

func TestACostlyPieceIsNotParsed(t *testing.T) {
	for _, words := range []string{
		strings.Repeat("*a* ", maxPieceBytes),
		strings.Repeat("a|", 300) + "\n" + strings.Repeat("-|", 300) + strings.Repeat("\nb", 300),
	} {
		if shown, _ := rendered(t, words); shown != "<pre><code>"+words+"</code></pre>\n" {
			t.Errorf("%.20q gives %.80q", words, shown)
		}
	}
}

func TestNoLetterIsLost(t *testing.T) {
	parts := []string{
		"é", "é", "é", " ", "\t", "\n", "\n\n", "*", "**", "_", "~~", "`", "```", "|", "\n-|-\n", `\`, "[", "![", "](", ")", ` "é")`, "<", ">", "> ", "- ", "1. ", "# ", "]: ", "&", ";",
	}
	rapid.Check(t, func(t *rapid.T) {
		words := strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 40).Draw(t, "parts"), "")
		if shown, _ := rendered(t, words); strings.Count(textOf(shown), "é") != strings.Count(words, "é") {
			t.Fatalf("%q gives %q", words, shown)
		}
	})
}

func TestBlocksKeepTheirBounds(t *testing.T) {
	for words, want := range map[string]string{
		"> Quoted.\n>= 3":                "&gt;= 3",
		strings.Repeat("- ", 7000) + "x": "<pre><code>- - -", // it is too deep to parse
		"- " + strings.Repeat("a", 10_000) + "\n\n  Still the item.": "Still the item.</p>\n</li>",
		"```c": ">c</p>",
	} {
		if shown, _ := rendered(t, words); !strings.Contains(shown, want) {
			t.Errorf("%.20q gives no %q in %.200q", words, want, shown)
		}
	}
}
