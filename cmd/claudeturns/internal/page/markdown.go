package page

import (
	"bytes"
	"html/template"
	"regexp"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/page/markdown"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
)

// webAddress matches all that a page links to.
var webAddress = regexp.MustCompile(`(?i)^https?://`)

// prose is a Markdown text as the template shows it. It is never cut.
type prose struct {
	HTML template.HTML
	// IsPlain says that it has no markup, so that its spaces and lines are to be shown as they are.
	IsPlain bool
	// Source is the text as it was written, or empty if HTML shows every character of that.
	Source string
}

func proseOf(words string) (prose, error) {
	var out bytes.Buffer
	safe := text.SafeCode(words)
	hasMarkup, err := markdown.Render(&out, []byte(safe), webAddress.Match)
	shown := prose{HTML: template.HTML(out.String())}
	if !hasMarkup {
		shown = prose{HTML: template.HTML("<p>" + template.HTMLEscapeString(safe) + "</p>"), IsPlain: true}
	}
	if source := text.Verbatim(words); hasMarkup || source != safe {
		shown.Source = source
	}
	return shown, err
}
