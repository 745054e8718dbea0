package dialect

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// This file writes a prompt that is more than text.

// Input is a user message to write to the CLI.
type Input struct {
	// ID should be a fresh uuid, as for [EncodePrompt].
	ID   string
	Text string
	// Files are images and documents for the model. With any, Text may be empty.
	Files []File
	// Priority says when the input is taken up, if it comes during a turn.
	Priority Priority
	// ContextOnly adds the input to the conversation, and asks the model nothing.
	ContextOnly bool
	// Verbatim keeps the CLI from running a slash command in Text, and from sending the
	// model a file that it names with "@". Set it for text that the user did not type.
	Verbatim bool
}

// File is an image or a document.
type File struct {
	// MediaType is image/png, image/jpeg, image/gif, image/webp, application/pdf, or any
	// text/ type in UTF-8. Parameters, such as a charset, are ignored.
	MediaType string
	Data      []byte
	// Title is a document's name, for the model. It is optional.
	Title string
}

type contentBlock struct {
	Type   string      `json:"type"`
	Text   string      `json:"text,omitempty"`
	Source blockSource `json:"source,omitzero"`
	Title  string      `json:"title,omitempty"`
}

type blockSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      string `json:"data"`
}

// EncodeInput returns a user message, ending in a newline. For text alone it is what
// [EncodePrompt] returns. It fails for an unknown priority, and for a file that is empty
// or of a type that the model does not read.
func EncodeInput(in Input) ([]byte, error) {
	content, err := encodeContent(in)
	if err != nil {
		return nil, err
	}
	var fields string
	switch in.Priority {
	case "":
	case PriorityNow, PriorityNext, PriorityLater:
		fields += `,"priority":` + quote(string(in.Priority))
	default:
		return nil, fmt.Errorf("the priority %q is none of now, next and later", in.Priority)
	}
	if in.ContextOnly {
		fields += `,"shouldQuery":false`
	}
	if in.Verbatim {
		fields += `,"client_composed":true`
	}
	return encodeUser(in.ID, content, fields), nil
}

func encodeUser(id string, content []byte, moreFields string) []byte {
	if id != "" {
		moreFields = `,"uuid":` + quote(id) + moreFields
	}
	return fmt.Appendf(nil, `{"type":"user","message":{"role":"user","content":%s},"parent_tool_use_id":null%s}`+"\n", content, moreFields)
}

// encodeContent puts the text last, which is where the CLI looks for a slash command.
func encodeContent(in Input) ([]byte, error) {
	if len(in.Files) == 0 {
		return json.Marshal(in.Text)
	}
	var blocks []contentBlock
	for i, file := range in.Files {
		block, err := file.block()
		if err != nil {
			return nil, fmt.Errorf("file %d of the input: %w", i+1, err)
		}
		blocks = append(blocks, block)
	}
	if strings.TrimSpace(in.Text) != "" { // the API refuses a blank block
		blocks = append(blocks, contentBlock{Type: "text", Text: in.Text})
	}
	return json.Marshal(blocks)
}

func (f File) block() (contentBlock, error) {
	mediaType, _, _ := strings.Cut(f.MediaType, ";")
	mediaType = strings.ToLower(strings.TrimSpace(mediaType))
	binary := func() blockSource { return blockSource{"base64", mediaType, base64.StdEncoding.EncodeToString(f.Data)} }
	switch {
	case len(f.Data) == 0:
		return contentBlock{}, errors.New("it is empty")
	case slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType):
		return contentBlock{Type: "image", Source: binary()}, nil
	case mediaType == "application/pdf":
		return contentBlock{Type: "document", Source: binary(), Title: f.Title}, nil
	case !strings.HasPrefix(mediaType, "text/"):
		return contentBlock{}, fmt.Errorf("its type is %q, and the model reads only PNG, JPEG, GIF, WebP, PDF and text", f.MediaType)
	case !utf8.Valid(f.Data):
		return contentBlock{}, errors.New("its text is not UTF-8")
	}
	return contentBlock{Type: "document", Source: blockSource{"text", "text/plain", string(f.Data)}, Title: f.Title}, nil
}
