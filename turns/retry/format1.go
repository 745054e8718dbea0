package retry

import (
	"encoding/json"
	"time"

	"github.com/claudeturns/claudeturns/turns"
)

// This file reads a planner's JSON of format 1, which had a plan for each of the latest inputs.

type stateFormat1 struct {
	Seq          int64 `json:"seq"`
	TurnReplaces bool  `json:"turn_replaces"`
	candidateFormat1
	Earlier []candidateFormat1 `json:"earlier"`
}

type candidateFormat1 struct {
	Latest requestFormat1 `json:"latest"`
	// Retried is what Latest retries, until Latest is in a turn.
	Retried requestFormat1 `json:"retried"`
}

type requestFormat1 struct {
	ID       string `json:"id"`
	Text     string `json:"text"`
	Verbatim bool   `json:"verbatim"`
	tries
	// Status is empty while it is pending.
	Status  turns.Status `json:"status"`
	Failure struct {
		failure
		Undelivered bool `json:"undelivered"`
		Merged      bool `json:"merged"`
	} `json:"failure"`
	Dropped bool      `json:"dropped"`
	Drops   int       `json:"drops"`
	Stopped Reason    `json:"stopped"`
	Manual  time.Time `json:"manual"`
}

func upgradeFormat1(data []byte) (state, error) {
	var old stateFormat1
	if err := json.Unmarshal(data, &old); err != nil {
		return state{}, err
	}
	s := state{Seq: old.Seq, Turn: turn{Replaces: old.TurnReplaces}}
	for _, c := range append(old.Earlier, old.candidateFormat1) {
		if c.Retried.ID != "" {
			s.Work = c.Retried.work()
			s.Work.Claimed, s.Work.Manual, s.Work.Stopped = false, time.Time{}, c.Latest.Stopped
		}
		switch r := c.Latest; {
		case r.ID == "":
		case r.Dropped:
			s.Lost = true
		case r.Status == "" || r.Status == turns.StatusRunning:
			in := r.input()
			in.Of = c.Retried.ID
			if !c.Retried.Manual.IsZero() {
				in.Sender, in.AskedAt = manualRetry, c.Retried.Manual
			}
			s.Open = append(s.Open, in)
			if r.Status == turns.StatusRunning {
				s.Turn.Open, s.Turn.Stopped = true, r.Stopped
			}
		default:
			s.Work = r.work()
		}
	}
	return s, nil
}

func (r requestFormat1) input() input {
	in := input{
		ID: r.ID, Text: r.Text, Verbatim: r.Verbatim, tries: r.tries,
		InTurn: r.Status == turns.StatusRunning, Cancelled: r.Stopped == Cancelled, Interrupted: r.Stopped == Interrupted,
	}
	if r.Attempt > 1 {
		in.Sender = timedRetry
	}
	return in
}

func (r requestFormat1) work() work {
	w := work{
		ID: r.ID, Status: r.Status, Failure: r.Failure.failure, tries: r.tries, Aside: r.input().isCommand() && !r.Failure.Merged,
		Stopped: r.Stopped, Manual: r.Manual, Drops: r.Drops,
	}
	if r.Stopped == Claimed {
		w.Stopped, w.Claimed = "", true
	}
	if r.Failure.Undelivered || w.Aside {
		w.sendAgain([]input{r.input()})
	}
	return w
}
