package host

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"unicode/utf8"

	"github.com/claudeturns/claudeturns/host/internal/sqlstore"
	"github.com/claudeturns/claudeturns/internal/thread"
	"github.com/claudeturns/claudeturns/turns"
)

// Settings are stored with a thread, and overrule what [Options.Configure] says. An empty one leaves that to it.
type Settings struct {
	// Dir is the working folder, from the next CLI on. It is set when the thread first runs, so the thread stays
	// there wherever a later server is started. A Transport of your own has to use it by itself.
	Dir string `json:"dir,omitempty"`
	// Model and Mode follow [Thread.SetModel] and [Thread.SetMode] too, and a plan that is approved.
	Model string `json:"model,omitempty"`
	Mode  string `json:"mode,omitempty"`
	// Budget is the most that the thread may spend in all. A --max-budget-usd in the arguments means the same.
	Budget turns.Money `json:"budget_usd,omitempty"`
	// Title and Data are yours. Data is any JSON value. Together they may have 64 KiB.
	Title string          `json:"title,omitempty"`
	Data  json.RawMessage `json:"data,omitempty"`
}

// ErrBadSettings means that [Thread.UpdateSettings] has refused them, and changed nothing.
var ErrBadSettings = errors.New("the settings are not valid")

const maxOwnSettings = 64 << 10

// Settings returns the thread's stored settings. It starts nothing, and works whichever host runs the thread.
func (t *Thread) Settings(ctx context.Context) (Settings, error) {
	if _, err := t.mustExist(ctx, t.host.readers); err != nil {
		return Settings{}, err
	}
	core, err := t.host.restoreToRead(ctx, t.name)
	if err != nil {
		return Settings{}, err
	}
	stored, err := readSettings(ctx, t.host.readers, t.name)
	return stored.with(core.Settings()), err
}

// UpdateSettings calls change with the thread's settings, and stores the result. It creates the thread, and starts no CLI.
// One that runs is told of a new model or mode, and may refuse it: the other changes then hold. Do not call the thread from change.
func (t *Thread) UpdateSettings(ctx context.Context, change func(*Settings)) error {
	if err := t.updateSettingsIfUnused(ctx, change); !errors.Is(err, errInUse) {
		return err
	}
	return t.withOwner(ctx, func(o *owner) error { return o.updateSettings(ctx, change) })
}

// updateSettingsIfUnused lets the thread go, so that Configure sees them at its next call.
func (t *Thread) updateSettingsIfUnused(ctx context.Context, change func(*Settings)) error {
	return t.host.whileStopped(ctx, t.name, onlyUnused, func(lease *sqlstore.Lease) error {
		r, err := t.host.reopen(ctx, t.name, lease, t.host.writerOnce(ctx, t.name, lease))
		if err != nil {
			return err
		}
		before := r.settings.with(r.thread.Settings())
		after, err := before.changedBy(change)
		switch {
		case err != nil && r.isNew:
			return errors.Join(err, lease.Delete(ctx))
		case err != nil:
			return errors.Join(err, lease.Release(ctx))
		}
		_, _ = r.thread.Set(after.ofCore()) // they have been checked, and no CLI runs
		r.settings.update(before, after)
		batch := t.host.batchOf(r.thread, nil)
		batch.Settings = r.settings.encode()
		if err := lease.Append(ctx, r.cards.complete(batch)); err != nil {
			return err
		}
		return lease.Release(ctx)
	})
}

func (o *owner) updateSettings(ctx context.Context, change func(*Settings)) error {
	unlock, err := o.updating.lockUnlessDone(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	var before Settings
	_ = o.changeSettings(func(s *storedSettings) { before = s.with(thread.Settings(o.session.Settings())) }) // that stores nothing
	after, err := before.changedBy(change)
	if err != nil {
		return err
	}
	o.hasSettings.Store(true)
	if err := o.changeSettings(func(s *storedSettings) { s.update(before, after) }); err != nil {
		return err
	}
	next := o.session.Settings() // a call or the CLI may have changed the model or the mode meanwhile
	if after.Model != before.Model {
		next.Model = after.Model
	}
	if after.Mode != before.Mode {
		next.Mode = after.Mode
	}
	next.Budget = after.Budget
	return o.session.Set(ctx, next)
}

// changeSettings stores them if they have changed.
func (o *owner) changeSettings(change func(*storedSettings)) error {
	defer o.writer.lock()()
	before := o.settings.encode()
	change(&o.settings)
	if after := o.settings.encode(); !bytes.Equal(before, after) {
		return o.writer.append(sqlstore.Batch{Settings: after})
	}
	return nil
}

type settingsKey struct{}

// SettingsFrom returns the settings of the thread that [Options.Configure] is called for, from that call's context.
func SettingsFrom(ctx context.Context) Settings {
	settings, _ := ctx.Value(settingsKey{}).(Settings)
	return settings
}

func (s Settings) ofCore() thread.Settings {
	return thread.Settings{Model: s.Model, Mode: s.Mode, Budget: s.Budget}
}

func (s Settings) changedBy(change func(*Settings)) (Settings, error) {
	before := s.ofCore()
	change(&s)
	err := s.ofCore().Check(before)
	switch {
	case s.Dir != "" && (!filepath.IsAbs(s.Dir) || !utf8.ValidString(s.Dir)):
		err = fmt.Errorf("the folder %.200q is no absolute path", s.Dir)
	case len(s.Title)+len(s.Data) > maxOwnSettings:
		err = fmt.Errorf("the title and the data have over %d bytes", maxOwnSettings)
	case !utf8.ValidString(s.Title):
		err = errors.New("the title is not UTF-8")
	case len(s.Data) > 0 && !json.Valid(s.Data):
		err = errors.New("the data is no JSON")
	}
	if err != nil {
		return s, fmt.Errorf("%w: %w", ErrBadSettings, err)
	}
	return s, nil
}
