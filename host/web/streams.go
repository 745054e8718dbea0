package web

import (
	"cmp"
	"errors"
	"reflect"

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/turns"
)

// This file pushes a thread's events, the changes of its view, and those of the list.

func (c *call) streamEvents() error {
	after, err := c.cursor()
	if err != nil {
		return err
	}
	s := c.newStream()
	defer s.close()
	s.begin()
	for next, err := range c.thread.FollowFrom(s.ctx, after) {
		var data []byte
		if err == nil {
			data, err = next.Event.MarshalJSON()
		}
		if err = cmp.Or(err, s.ctx.Err()); err != nil {
			return s.end(err)
		}
		s.send("id: "+next.Cursor.String()+"\n", data)
	}
	return nil
}

// cursor prefers the header, which an EventSource sends with the same query when it reconnects.
func (c *call) cursor() (after host.Cursor, err error) {
	text := cmp.Or(c.r.Header.Get("Last-Event-ID"), c.r.URL.Query().Get("after"), "0")
	if err := after.UnmarshalText([]byte(text)); err != nil || after.Seq == 0 {
		return after, err
	}
	end, err := c.thread.End(c.r.Context())
	if errors.Is(err, host.ErrNoThread) || err == nil && (after.Seq > end.Seq || after.ID != 0 && after.ID != end.ID) {
		return after, errStaleCursor
	}
	after.ID = end.ID
	return after, err
}

// streamView has no ids, so a client that reconnects gets the whole view again.
func (c *call) streamView(shown shownThread) error {
	s := c.newStream()
	defer s.close()
	sendJSON(s, "event: view\n", shown)
	thread, card := shown.Thread, shown.Card
	for next, err := range c.thread.FollowFrom(s.ctx, shown.Cursor) {
		if err = cmp.Or(err, s.ctx.Err()); err != nil {
			return s.end(err)
		}
		sendJSON(s, "event: change\n", thread.Apply(next.Event))
		thread.KeepLast(1) // the client has the rest
		if !changesCard(next.Event.Type()) {
			continue
		}
		now, err := c.thread.Card(s.ctx)
		if err != nil {
			return s.end(err)
		}
		if now = c.access.shown(now); !reflect.DeepEqual(now, card) {
			card = now
			sendJSON(s, "event: card\n", card)
		}
	}
	return nil
}

func changesCard(t turns.Type) bool {
	switch t {
	case turns.TypeItemStarted, turns.TypeItemDelta, turns.TypeItemCompleted, turns.TypeTaskUpdated, turns.TypeDrainSuppressed:
		return false
	}
	return true
}

func (c *call) streamList(q host.ListQuery) error {
	s := c.newStream()
	defer s.close()
	q.Keep = func(name string) bool {
		may := s.access.Load().May
		return may == nil || may(name)
	}
	for page, err := range c.host.Watch(s.ctx, q) {
		if err = cmp.Or(err, s.ctx.Err()); err != nil {
			return s.end(err)
		}
		if page = c.shownPage(page); !s.hasBegun {
			sendJSON(s, "event: list\n", page)
			continue
		}
		for _, card := range page.Cards {
			sendJSON(s, "event: card\n", card)
		}
	}
	return nil
}
