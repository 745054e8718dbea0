package web

import (
	"encoding/json"
	"math"
	"strings"

	"github.com/claudeturns/claudeturns/host"
	"github.com/claudeturns/claudeturns/turns"
)

const (
	defaultTurns, mostTurns = 20, 1000
	mostCards               = 500
)

func (c *call) wantsStream() bool {
	return strings.Contains(c.r.Header.Get("Accept"), "text/event-stream")
}

func (c *call) list() error {
	limit, err := c.number("limit", 0, mostCards)
	if err != nil {
		return err
	}
	q := host.ListQuery{Group: c.access.Group, Keep: c.access.May, After: c.r.URL.Query().Get("after"), Limit: int(limit)}
	if c.wantsStream() {
		return c.streamList(q)
	}
	page, err := c.host.List(c.r.Context(), q)
	return reply(c, c.shownPage(page), err)
}

func (c *call) shownPage(page host.Page) host.Page {
	for i, card := range page.Cards {
		page.Cards[i] = c.access.shown(card)
	}
	return page
}

type shownThread struct {
	host.View
	Settings host.Settings `json:"settings"`
}

func (c *call) view() error {
	count, err := c.number("turns", defaultTurns, mostTurns)
	if err != nil {
		return err
	}
	var shown shownThread
	if shown.View, err = c.thread.View(c.r.Context(), int(count)); err != nil {
		return err
	}
	shown.Card = c.access.shown(shown.Card)
	if shown.Settings, err = c.settings(); err == nil && c.wantsStream() {
		return c.streamView(shown)
	}
	return reply(c, shown, err)
}

func (c *call) settings() (host.Settings, error) {
	settings, err := c.thread.Settings(c.r.Context())
	if !c.access.Trusted {
		settings.Data = nil
	}
	return settings, err
}

func (c *call) earlierTurns() error {
	count, err := c.number("turns", defaultTurns, mostTurns)
	if err != nil {
		return err
	}
	before, err := c.number("before", math.MaxInt64, math.MaxInt64)
	if err != nil {
		return err
	}
	page, err := c.thread.TurnsBefore(c.r.Context(), before, int(count))
	return reply(c, page, err)
}

// choice has the settings that a caller names. The others stay as they are.
type choice struct {
	Title  *string         `json:"title"`
	Model  *string         `json:"model"`
	Mode   *string         `json:"mode"`
	Dir    *string         `json:"dir"`
	Budget *turns.Money    `json:"budget_usd"`
	Data   json.RawMessage `json:"data"`
}

func (c *call) set() error {
	var chosen choice
	if len(c.body) > 0 {
		if err := decode(c, &chosen); err != nil {
			return err
		}
	}
	if err := chosen.check(c.access); err != nil {
		return err
	}
	if err := c.thread.UpdateSettings(c.r.Context(), chosen.apply); err != nil {
		return err
	}
	settings, err := c.settings()
	return reply(c, settings, err)
}

// check also resolves the links in the folder.
func (ch *choice) check(access Access) (err error) {
	if (ch.Budget != nil || ch.Data != nil) && !access.Trusted {
		return forbidden("you may not set the budget or the data")
	}
	if ch.Mode != nil {
		err = access.checkMode(*ch.Mode)
	}
	if ch.Dir != nil && err == nil {
		*ch.Dir, err = access.folder(*ch.Dir)
	}
	return err
}

func (ch *choice) apply(s *host.Settings) {
	replace(&s.Title, ch.Title)
	replace(&s.Model, ch.Model)
	replace(&s.Mode, ch.Mode)
	replace(&s.Dir, ch.Dir)
	replace(&s.Budget, ch.Budget)
	if ch.Data != nil {
		s.Data = ch.Data
	}
}

func replace[T string | turns.Money](setting, chosen *T) {
	if chosen != nil {
		*setting = *chosen
	}
}

func (c *call) delete() error { return c.done(c.thread.Delete(c.r.Context())) }
