package timeline

import "github.com/claudeturns/claudeturns/turns"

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

func (l *liveText) begin(item string) { l.item, l.printed = item, 0 }

func (p *Printer) delta(b *turns.ItemDelta) {
	if p.opts.Live && b.ItemID == p.live.item {
		p.live.printed += len(b.Text)
		p.stream(b.Text)
	}
}

func (p *Printer) stream(text string) {
	var out []byte
	for _, c := range Safe(text) {
		if !p.live.open {
			out = append(out, p.margin("")...)
			p.live.open, p.live.column, p.lastCall = true, 0, ""
		}
		if p.live.column++; c == '\n' || c == ' ' && p.live.column > p.room("")-wordRoom {
			c, p.live.open = '\n', false
		}
		out = append(out, string(c)...)
	}
	p.write(string(out))
}

// finishLive prints what streaming left out, and reports whether it had begun.
func (p *Printer) finishLive(item turns.Item) bool {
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
