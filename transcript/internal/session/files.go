package session

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/internal/jsonwalk"
	"github.com/claudeturns/claudeturns/transcript/internal/frame"
	"github.com/claudeturns/claudeturns/transcript/internal/recent"
)

// Place is where a session file is. The zero value is for a stream, which has no files beside it.
type Place struct {
	FS   fs.FS
	Name string
}

// files is the ledger of the files that a session's subagents have to themselves.
type files struct {
	place  Place
	listed bool
	list   []*agentFile
	// byAgent has nil for an agent that has been looked for, and has no file.
	byAgent, byCall map[string]*agentFile
	active          []*agentFile
}

var agentFileName = regexp.MustCompile(`^agent-([\w.@-]+?)\.jsonl(?:\.gz)?$`)

// all lists SESSION/subagents, the first time.
func (l *files) all() []*agentFile {
	if l.listed || l.place.FS == nil {
		return l.list
	}
	l.listed, l.byAgent, l.byCall = true, map[string]*agentFile{}, map[string]*agentFile{}
	folder := path.Join(strings.TrimSuffix(strings.TrimSuffix(l.place.Name, ".gz"), ".jsonl"), "subagents")
	// Most sessions have no such folder. An agent whose file cannot be found makes the totals partial.
	_ = fs.WalkDir(l.place.FS, folder, func(name string, _ fs.DirEntry, err error) error {
		if found := agentFileName.FindStringSubmatch(path.Base(name)); err == nil && found != nil && isRegular(l.place.FS, name) {
			l.add(name, found[1])
		}
		return nil
	})
	return l.list
}

func (l *files) add(name, agent string) {
	if l.byAgent[agent] != nil {
		return
	}
	f := &agentFile{fsys: l.place.FS, name: name, agent: agent}
	l.list, l.byAgent[agent] = append(l.list, f), f
	if name := path.Join(path.Dir(name), "agent-"+agent+".meta.json"); isRegular(l.place.FS, name) { // older CLIs write none
		meta, _ := fs.ReadFile(l.place.FS, name)
		f.call = jsonwalk.Find(meta, "toolUseId")
	}
	if f.call != "" {
		l.byCall[f.call] = f
	}
}

// isRegular is false for a pipe or a device, which could be read for ever.
func isRegular(fsys fs.FS, name string) bool {
	info, err := fs.Stat(fsys, name)
	return err == nil && info.Mode().IsRegular()
}

// ofAgent also looks where older CLIs put the file: beside the session's.
func (l *files) ofAgent(agent string) *agentFile {
	if l.all(); agent == "" || l.place.FS == nil {
		return nil
	}
	if base := "agent-" + agent + ".jsonl"; l.byAgent[agent] == nil && agentFileName.MatchString(base) {
		name := path.Join(path.Dir(l.place.Name), base)
		if name != l.place.Name && isRegular(l.place.FS, name) {
			l.add(name, agent)
		}
	}
	return l.byAgent[agent]
}

func (l *files) ofCall(call string) *agentFile {
	l.all()
	return l.byCall[call]
}

// unclaimed lists the files that no call is known for, by the time of their first row.
func (l *files) unclaimed() (found []*agentFile) {
	for _, f := range l.all() {
		if f.call == "" && path.Base(path.Dir(f.name)) == "subagents" {
			f.readOpening()
			found = append(found, f)
		}
	}
	slices.SortStableFunc(found, func(a, b *agentFile) int { return a.opening.at.Compare(b.opening.at) })
	return found
}

func (l *files) withPrompt(prompt recent.Key) *agentFile {
	for _, f := range l.unclaimed() {
		if f.opening.prompt == prompt {
			return f
		}
	}
	return nil
}

// lastStartedBy passes over the CLI's own helpers, whose ids say what they are for.
func (l *files) lastStartedBy(at time.Time) *agentFile {
	for _, f := range slices.Backward(l.unclaimed()) {
		if !f.opening.at.After(at) && !strings.Contains(f.agent, "-") {
			return f
		}
	}
	return nil
}

// start makes a file active, so that its rows are read as their times come. f may be nil.
func (l *files) start(f *agentFile, call string) {
	if f == nil {
		return
	}
	f.call = strings.Clone(call)
	l.byCall[f.call] = f
	if !f.active {
		f.active, l.active = true, append(l.active, f)
	}
}

func (l *files) pause(f *agentFile) {
	f.active, l.active = false, slices.DeleteFunc(l.active, func(other *agentFile) bool { return other == f })
}

func (l *files) pauseAll() {
	for len(l.active) > 0 {
		l.pause(l.active[0])
	}
}

// earliest returns the active file whose next row is the earliest, or nil.
func (l *files) earliest() (first *agentFile) {
	for _, f := range l.active {
		if f.hasNext() && (first == nil || f.nextTime().Before(first.nextTime())) {
			first = f
		}
	}
	return first
}

func (l *files) closeAll() {
	for _, f := range l.list {
		f.close()
	}
}

// agentFile is open only from its first row that is needed to its last.
type agentFile struct {
	fsys              fs.FS
	name, agent, call string
	active            bool
	opening           *opening

	pull    func() (fileLine, bool)
	stop    func()
	next    *fileLine
	taken   int
	drained bool
	// answered says that the last message to be taken was the agent's, and no call.
	answered bool
}

// opening is what the first row says.
type opening struct {
	at     time.Time
	prompt recent.Key
}

// fileLine is a row, or else a text that is none, or a problem in reading.
type fileLine struct {
	row     *Row
	text    []byte
	number  int
	problem string
}

func (l fileLine) where(f *agentFile) string {
	if l.number == 0 {
		return path.Base(f.name) + ": "
	}
	return fmt.Sprintf("%s, line %d: ", path.Base(f.name), l.number)
}

func (f *agentFile) readOpening() {
	if f.opening != nil {
		return
	}
	f.opening = &opening{}
	for first := range f.lines {
		if first.row != nil {
			*f.opening = opening{first.row.at, recent.KeyOf(queuedText(first.row.content()))}
			return
		}
	}
}

func (f *agentFile) hasNext() bool {
	if f.next != nil || f.drained {
		return f.next != nil
	}
	if f.pull == nil {
		f.pull, f.stop = iter.Pull(f.lines)
	}
	if next, more := f.pull(); more {
		f.next = &next
	} else {
		f.close()
	}
	return f.next != nil
}

// nextTime, resumesAfter and take need hasNext to be true.
func (f *agentFile) nextTime() time.Time {
	if f.next.row == nil {
		return time.Time{}
	}
	return f.next.row.at
}

// resumesAfter reports that the next row is the prompt of a later run.
func (f *agentFile) resumesAfter(at time.Time) bool {
	r := f.next.row
	return f.taken > 0 && r != nil && r.kind == "user" && r.at.After(at) && !r.hasBlock("tool_result")
}

func (f *agentFile) take() fileLine {
	next := *f.next
	f.next, f.taken = nil, f.taken+1
	if r := next.row; r != nil && r.message.Exists() {
		f.answered = r.endsTurn || r.kind == "assistant" && !r.hasBlock("tool_use")
	}
	return next
}

func (f *agentFile) close() {
	if f.stop != nil {
		f.stop()
	}
	f.pull, f.stop, f.drained = nil, nil, true
}

var errEnough = errors.New("no more lines are wanted")

// lines ranges over the file, with its rows in their true order and each once.
func (f *agentFile) lines(yield func(fileLine) bool) {
	in, err := f.fsys.Open(f.name)
	if err == nil {
		defer func() { _ = in.Close() }() // it was only read
		r := &fileReader{yield: yield, read: recent.Set{Map: recent.Map[struct{}]{Keep: 5000}}}
		if err = frame.Split(in, dialect.MaxLineBytes, r); !errors.Is(err, errEnough) && r.flush(noMoreRows) != nil {
			return
		}
	}
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) {
		err = pathErr.Err // the file is named anyway
	}
	if err != nil && !errors.Is(err, errEnough) {
		yield(fileLine{text: []byte("(unreadable)"), problem: err.Error()})
	}
}

type fileReader struct {
	yield func(fileLine) bool
	order order
	read  recent.Set
}

// TryLine is for [frame.Consumer].
func (r *fileReader) TryLine(p frame.Piece) (bool, error) {
	var row Row
	if !row.parse(jsonwalk.ParseObject, p.Text, p.Line) {
		return false, nil
	}
	r.order.add(&row)
	return true, r.flush(mayWait)
}

// Take is for [frame.Consumer].
func (r *fileReader) Take(p frame.Piece) error {
	if taken, err := r.TryLine(p); taken {
		return err
	}
	if !r.yield(fileLine{text: slices.Clone(p.Text), number: p.Line}) {
		return errEnough
	}
	return nil
}

func (r *fileReader) flush(p patience) error {
	for row := r.order.next(r.read.Has, p); row != nil; row = r.order.next(r.read.Has, p) {
		if kept := *row; (row.key == 0 || r.read.Add(row.key)) && !r.yield(fileLine{row: &kept}) {
			return errEnough
		}
	}
	return nil
}
