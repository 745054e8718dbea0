package dialect

import (
	"cmp"
	"strings"

	"github.com/claudeturns/claudeturns/turns"
)

// This file reads results that are not text: those of the tools that run inside the
// API, and the references that a search for tools gives.

// readContent puts a result into words, one block to a line. The content itself can be
// an error, as the API's own tools have no is_error.
func (r *ToolResult) readContent() {
	if r.content.IsObject() {
		block := r.content.object()
		r.Output, r.Failed = blockText(block), strings.HasSuffix(block.peek("type"), "_error") || block.count("return_code") != 0
		return
	}
	if !r.content.IsArray() {
		r.Output = r.content.OwnText()
		return
	}
	var lines []string
	for element := range r.content.elements {
		block := element.object()
		if isAttachment(block) {
			r.attachments = append(r.attachments, describeAttachment(block))
		} else if line := blockText(block); line != "" || block.peek("type") == "text" {
			lines = append(lines, line)
		}
	}
	r.Output = strings.Join(lines, "\n")
}

func blockText(block object) string {
	switch kind := block.peek("type"); {
	case kind == "text" || kind == "advisor_result":
		return block.str("text")
	case kind == "tool_reference":
		return block.str("tool_name")
	case kind == "tool_search_tool_search_result":
		var names []string
		for reference := range block.get("tool_references").elements {
			names = append(names, reference.object().str("tool_name"))
		}
		return strings.Join(names, "\n")
	case kind == "web_search_result":
		return strings.TrimSpace(block.peek("title") + " " + block.peek("url"))
	case kind == "web_fetch_result":
		source := block.object("content").object("source")
		if source.peek("type") == "text" {
			return source.str("data")
		}
		return block.str("url")
	case strings.HasSuffix(kind, "code_execution_result"):
		return block.str("stdout") + block.str("stderr")
	case strings.HasSuffix(kind, "_error"):
		return cmp.Or(block.str("error_message"), block.str("error_code"))
	}
	return ""
}

// links finds the pages of a web search. The API's tool lists them as its content,
// and the CLI's in its details.
func (r ToolResult) links() []turns.Link {
	var links []turns.Link
	add := func(pages value) {
		for element := range pages.elements {
			if page := element.object(); page.peek("url") != "" {
				links = append(links, turns.Link{Title: page.str("title"), URL: page.str("url")})
			}
		}
	}
	add(r.content)
	for search := range r.detail.object().get("results").elements {
		add(search.object().get("content"))
	}
	return links
}
