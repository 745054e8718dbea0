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

// This file writes a prompt.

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
	// Mentions lets the CLI send the model each file that Text names with "@", without asking and
	// past every hook. Set it only for what a person typed who may read those files.
	Mentions bool `json:",omitempty"`
	// Verbatim keeps the CLI from running a slash command that Text begins with, and overrules
	// Mentions. Set it for text that the user did not type.
	Verbatim bool
	// Earlier holds what the model should have had before this input, and never got: an undelivered
	// prompt, or the news of an erased wake. Their text and files go in front of its own, where prompt
	// hooks see them too, and no command or "@path" in them counts. It needs [Input.IsPrompt].
	Earlier []Input `json:",omitempty"`
}

// EarlierMark is the text of the block between [Input.Earlier] and the input's own.
const EarlierMark = "[The above was meant to reach you earlier, and was cut off before it did. The latest message follows.]"

// IsPrompt reports that the model is asked about the input as it stands: it is neither a slash command nor only context.
func (in Input) IsPrompt() bool {
	return !in.ContextOnly && (in.Verbatim || !commandStart.MatchString(in.Text))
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

// IsBinary reports whether the file is an image or a PDF that the model reads. Any other must be text.
func (f File) IsBinary() bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"}, f.bareMediaType())
}

// SafeMediaType is the type to serve the file under. It is plain text for any text, so that none runs as a page or a script.
func (f File) SafeMediaType() string {
	if f.IsBinary() {
		return f.bareMediaType()
	}
	return "text/plain;charset=utf-8"
}

func (f File) bareMediaType() string {
	mediaType, _, _ := strings.Cut(f.MediaType, ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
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

// EncodeInput returns a user message, ending in a newline. It fails for an unknown priority, and for
// a file that is empty or of a type that the model does not read.
func EncodeInput(in Input) ([]byte, error) {
	content, err := encodeContent(in)
	if err != nil {
		return nil, err
	}
	var fields string
	if in.ID != "" {
		fields = `,"uuid":` + quote(in.ID)
	}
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
	return fmt.Appendf(nil, `{"type":"user","message":{"role":"user","content":%s},"parent_tool_use_id":null%s}`+"\n", content, fields), nil
}

// encodeContent puts the text after the files, since the CLI looks for a slash command in the last block.
func encodeContent(in Input) ([]byte, error) {
	text, needsEndBlock := textToSend(in)
	if len(in.Files)+len(in.Earlier) == 0 && !needsEndBlock {
		return json.Marshal(text)
	}
	blocks, err := earlierBlocks(in)
	if err == nil {
		blocks, err = appendBlocks(blocks, in.Files, text)
	}
	if err != nil {
		return nil, err
	}
	if needsEndBlock {
		blocks = append(blocks, contentBlock{Type: "text", Text: EndBlock})
	}
	return json.Marshal(blocks)
}

func earlierBlocks(in Input) (blocks []contentBlock, err error) {
	switch {
	case len(in.Earlier) == 0:
		return nil, nil
	case !in.IsPrompt():
		return nil, errors.New("only a prompt can carry earlier inputs")
	}
	for _, earlier := range in.Earlier {
		if blocks, err = appendBlocks(blocks, earlier.Files, earlier.Text); err != nil {
			return nil, err
		}
	}
	return append(blocks, contentBlock{Type: "text", Text: EarlierMark}), nil
}

func appendBlocks(blocks []contentBlock, files []File, text string) ([]contentBlock, error) {
	for i, file := range files {
		block, err := file.block()
		if err != nil {
			return nil, fmt.Errorf("file %d of the input: %w", i+1, err)
		}
		blocks = append(blocks, block)
	}
	if strings.TrimSpace(text) != "" { // the API refuses a blank block
		blocks = append(blocks, contentBlock{Type: "text", Text: text})
	}
	return blocks, nil
}

func (f File) block() (contentBlock, error) {
	mediaType := f.bareMediaType()
	binary := func() blockSource { return blockSource{"base64", mediaType, base64.StdEncoding.EncodeToString(f.Data)} }
	switch {
	case len(f.Data) == 0:
		return contentBlock{}, errors.New("it is empty")
	case f.IsBinary() && strings.HasPrefix(mediaType, "image/"):
		return contentBlock{Type: "image", Source: binary()}, nil
	case f.IsBinary():
		return contentBlock{Type: "document", Source: binary(), Title: f.Title}, nil
	case !strings.HasPrefix(mediaType, "text/"):
		return contentBlock{}, fmt.Errorf("its type is %q, and the model reads only PNG, JPEG, GIF, WebP, PDF and text", f.MediaType)
	case !utf8.Valid(f.Data):
		return contentBlock{}, errors.New("its text is not UTF-8")
	}
	return contentBlock{Type: "document", Source: blockSource{"text", "text/plain", string(f.Data)}, Title: f.Title}, nil
}
