package timeline

import (
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/turns"
)

// wordRoom is how near the right edge a space ends a streamed line. The next
// word has not arrived, so its length is a guess.
const wordRoom = 14

// liveText is the message that is printed as it streams.
type liveText struct {
	item    string
	printed int // bytes of it
	open    bool
	column  int
}

func (p *Printer) followStream(e turns.Event) {
	switch b := e.Body.(type) {
	case *turns.ItemStarted:
		if b.Item.Kind == turns.KindMessage && b.Item.Parent == "" && e.Turn != "" {
			p.live.item, p.live.printed = b.Item.ID, 0
		}
	case *turns.ItemDelta:
		if p.opts.Live && b.ItemID == p.live.item {
			p.live.printed += len(b.Text)
			p.stream(b.Text)
		}
	}
}

func (p *Printer) stream(words string) {
	var out []byte
	room := p.room("") - 1 // a cursor cannot return to past the last column
	for _, c := range text.Safe(words) {
		columns := text.Columns(string(c))
		if p.live.open && p.live.column+columns > room && c != ' ' {
			out, p.live.open = append(out, '\n'), false
		}
		if !p.live.open {
			out = append(out, p.margin("")...)
			p.live.open, p.live.column, p.above = true, 0, nil
		}
		if p.live.column += columns; c == '\n' || c == ' ' && p.live.column > room-wordRoom {
			c, p.live.open = '\n', false
		}
		out = append(out, string(c)...)
	}
	p.write(string(out))
}

// finishLive prints what streaming left out, and reports whether it had begun.
func (p *Printer) finishLive(item *turns.Item) bool {
	if item.ID != p.live.item || p.live.printed == 0 {
		return false
	}
	p.stream(item.Text[min(p.live.printed, len(item.Text)):])
	p.EndLine()
	p.live = liveText{}
	return true
}

// EndLine ends a line of streamed text, so that something else can be printed.
func (p *Printer) EndLine() {
	if p.live.open {
		p.live.open = false
		p.write("\n")
	}
}
