package sqlstore

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/claudeturns/claudeturns/dialect"
)

type inputRow struct {
	id   string
	json []byte
}

func encodeInputs(inputs []dialect.Input) (rows []inputRow) {
	for _, in := range inputs {
		data, _ := json.Marshal(in) // it holds only strings, bytes and flags
		rows = append(rows, inputRow{in.ID, data})
	}
	return rows
}

func insertInputs(ctx context.Context, c connection, thread int64, rows []inputRow) error {
	for _, row := range rows {
		err := c.exec(ctx, `INSERT INTO claudeturns_inputs (thread, id, input) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, thread, row.id, row.json)
		if err != nil {
			return err
		}
	}
	return nil
}

// HasInput reports whether a thread has accepted an input with the id.
func (s *Store) HasInput(ctx context.Context, thread, id string) (bool, error) {
	if err := cmp.Or(checkName(thread), checkName(id)); err != nil {
		return false, err
	}
	var count int
	err := s.query(ctx, into(&count), `SELECT count(*) FROM claudeturns_inputs WHERE thread = `+idOfThread+` AND id = $2`, thread, id)
	return count > 0, failedTo("look for an input of thread", thread, err)
}

// Input returns one as it was accepted. Version 1 of the schema kept only the ids, so those are not found.
func (s *Store) Input(ctx context.Context, thread, id string) (in dialect.Input, found bool, err error) {
	if err := cmp.Or(checkName(thread), checkName(id)); err != nil {
		return in, false, err
	}
	var data []byte
	err = s.forLargeRows().query(ctx, into(&data), `SELECT input FROM claudeturns_inputs WHERE thread = `+idOfThread+` AND id = $2`, thread, id)
	if err == nil && len(data) > 0 {
		err, found = json.Unmarshal(data, &in), true
	}
	return in, found, failedTo("read an input of thread", thread, err)
}
