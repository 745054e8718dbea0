package transcript

import (
	"io"

	"github.com/claudeturns/claudeturns/transcript/internal/redact"
	"github.com/claudeturns/claudeturns/translator/record"
	"github.com/claudeturns/claudeturns/turns"
)

// Redact writes the transcript as a recording with none of its words. That replays to the same
// turns, items, outcomes, categories of error and resets. A file of events stays events.
//
// It keeps only what is on a list: the protocol's structure with its times and counts, and the
// names and keys of the built-in tools. Other texts and names become such as "text 1", ids are
// renumbered, and other fields are left out.
func (s Source) Redact(w io.Writer) error {
	redactor, recording := redact.New(), record.NewWriter(w)
	return s.read(consumer{
		records: func(r record.Record) error {
			if r, known := redactor.Record(r); known {
				return recording.Write(r)
			}
			return nil
		},
		events: func(e turns.Event) error {
			line, err := redactor.Event(e)
			if err == nil {
				_, err = w.Write(append(line, '\n'))
			}
			return err
		},
	})
}
