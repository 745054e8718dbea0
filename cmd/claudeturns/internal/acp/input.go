package acp

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/claudeturns/claudeturns/dialect"
)

// inputOf keeps what is attached out of the text, where the CLI would act on a "/" or an "@" in it.
func inputOf(blocks []sdk.ContentBlock) (in dialect.Input, err error) {
	var words []string
	in.Mentions = true // a person typed the text, and chose the links
	for _, block := range blocks {
		switch {
		case block.Text != nil:
			words = append(words, block.Text.Text)
		case block.ResourceLink != nil:
			words = append(words, mention(block.ResourceLink.Uri))
		case block.Image != nil:
			err = attach(&in, block.Image.Data, &block.Image.MimeType, "")
		case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
			file := block.Resource.Resource.TextResourceContents
			words = append(words, inert(file.Uri))
			if file.Text != "" {
				in.Files = append(in.Files, dialect.File{MediaType: "text/plain", Data: []byte(file.Text), Title: file.Uri})
			}
		case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
			file := block.Resource.Resource.BlobResourceContents
			err = attach(&in, file.Blob, file.MimeType, file.Uri)
		default:
			err = badParams("A prompt can hold text, images, links and attached files.")
		}
		if err != nil {
			return in, err
		}
	}
	if in.Text = joinWords(words); strings.TrimSpace(in.Text) == "" && in.Files == nil {
		return in, badParams("The prompt is empty.")
	}
	return in, nil
}

// joinWords puts a line break only between parts that have no space of their own.
func joinWords(words []string) string {
	var all strings.Builder
	for _, part := range words {
		if before := all.String(); before != "" && strings.TrimRight(before, " \n") == before && strings.TrimLeft(part, " \n") == part {
			all.WriteString("\n")
		}
		all.WriteString(part)
	}
	return all.String()
}

// mention names a local file so that the CLI reads it for the model.
func mention(uri string) string {
	link, err := url.Parse(uri)
	if err != nil || link.Scheme != "file" || link.Host != "" || link.Fragment != "" || strings.ContainsAny(link.Path, "\"\n") || strayAt.MatchString(link.Path) {
		return inert(uri)
	}
	return `@"` + link.Path + `"`
}

// strayAt matches an "@" where a valid URI has none, and where the CLI might take it for a mention.
var strayAt = regexp.MustCompile(`(^|[^!-~])@`)

// inert keeps a file's name, which nobody typed, from naming another file for the CLI to read.
func inert(uri string) string { return strayAt.ReplaceAllString(uri, "${1}%40") }

func attach(in *dialect.Input, encoded string, mediaType *string, title string) error {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return badParams("An attached file is not valid base64: " + err.Error())
	}
	in.Files = append(in.Files, dialect.File{MediaType: *cmp.Or(mediaType, sdk.Ptr(http.DetectContentType(data))), Data: data, Title: title})
	return nil
}
