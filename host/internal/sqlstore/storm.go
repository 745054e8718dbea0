package sqlstore

import (
	"context"
	"time"

	"github.com/claudeturns/claudeturns/turns/retry"
)

const stormPatience = 5 * time.Second

// MergeStorm adds what a process has seen of an account's 429s, and returns what all have seen.
// It writes only if there is news. The account's name may be empty.
func (s *Store) MergeStorm(ctx context.Context, account string, seen retry.Storm) (retry.Storm, error) {
	var (
		stored string
		merged retry.Storm
	)
	// merge reports whether there is news.
	merge := func() (bool, error) {
		if stored != "" {
			if err := merged.UnmarshalJSON([]byte(stored)); err != nil {
				return false, err
			}
		}
		before := encodeStorm(merged)
		merged.Merge(seen)
		return encodeStorm(merged) != before, nil
	}
	var hasNews bool
	err := s.query(ctx, into(&stored), `SELECT storm FROM claudeturns_storms WHERE account = $1`, account)
	if err == nil {
		hasNews, err = merge()
	}
	if err == nil && hasNews {
		err = s.write(ctx, stormPatience, func(ctx context.Context, c connection) error {
			// It reads again, by a write, since another process may have had news meanwhile.
			err := c.eachRow(ctx, into(&stored), `
				INSERT INTO claudeturns_storms (account, storm) VALUES ($1, '')
				ON CONFLICT (account) DO UPDATE SET account = $1 RETURNING storm`, account)
			if err == nil {
				_, err = merge()
			}
			if err != nil {
				return err
			}
			return c.exec(ctx, `UPDATE claudeturns_storms SET storm = $2 WHERE account = $1`, account, encodeStorm(merged))
		})
	}
	if err != nil {
		return seen, failedTo("merge the storm of account", account, err)
	}
	return merged, nil
}

func encodeStorm(storm retry.Storm) string {
	data, _ := storm.MarshalJSON() // its times are those of events, which JSON can hold
	return string(data)
}
