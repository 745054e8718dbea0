package thread

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// The CLI's flags that pick a conversation.
const (
	flagResume     = "--resume"
	flagCheckpoint = "--resume-session-at"
	flagDropsTurn  = "--resume-drops-turn" // it is valid only beside a checkpoint
	flagFork       = "--fork-session"
	flagUnsaved    = "--no-session-persistence"
)

// Resume picks a conversation. bridge.Resume, which is the same, says what each field means.
type Resume struct {
	SessionID  string `json:"session_id,omitempty"`
	Checkpoint string `json:"checkpoint,omitempty"`
	Fork       bool   `json:"fork,omitempty"`
}

// conversation decides the arguments of each process, so that all of them serve one conversation.
type conversation struct {
	// otherArgs are the host's arguments that pick no conversation. firstArgs is the whole list
	// for each process until the CLI has saved something.
	otherArgs, firstArgs []string
	// branches says that firstArgs rewinds or forks. The CLI saves such a branch only with its
	// first message, so until then a plain resume would lose it.
	branches bool
	// unsaved says that the CLI saves nothing, so each process begins as the first did.
	unsaved bool

	// asked is the Resume that firstArgs stands for, if any.
	asked     Resume
	sessionID string
	// reported is the id that the translator has.
	reported string
	// resumes says that firstArgs has done its work, and sessionID is what to resume, if anything.
	resumes bool
}

// choice is the host's arguments that pick a conversation.
type choice struct {
	resume string
	// checkpoint holds the flags of a rewind, with their values.
	checkpoint []string
	fork       bool
	// latest asks for the folder's most recent conversation.
	latest bool
}

func (c choice) branches() bool { return c.fork || c.checkpoint != nil }

// newConversation goes by resume if that is set, or else by the id of a recovered thread, or else by args.
func newConversation(args []string, resume Resume, recovered string) (conversation, error) {
	others, chosen := splitArgs(args)
	// A process that keeps the recovered id gives no session.updated, since nothing has changed.
	c := conversation{otherArgs: others, unsaved: slices.Contains(args, flagUnsaved), sessionID: recovered, reported: recovered}
	switch {
	case resume != Resume{}:
		chosen = choice{resume: cmp.Or(resume.SessionID, recovered), fork: resume.Fork}
		if chosen.resume == "" {
			return c, errors.New("a checkpoint or a fork needs a SessionID, or a Translator that has one")
		}
		c.asked = Resume{SessionID: chosen.resume, Checkpoint: resume.Checkpoint, Fork: resume.Fork}
		if resume.Checkpoint != "" {
			chosen.checkpoint = []string{flagCheckpoint + "=" + resume.Checkpoint}
		}
	case recovered == "" || c.unsaved:
		c.firstArgs, c.branches = slices.Clone(args), chosen.branches()
		return c, nil
	case chosen.checkpoint != nil && cmp.Or(chosen.resume, recovered) == recovered:
		chosen.resume = recovered
	default: // whatever args chose has led to the recovered conversation
		chosen = choice{resume: recovered}
	}
	c.firstArgs, c.branches = slices.Concat(c.resuming(chosen.resume), chosen.checkpoint), chosen.branches()
	if chosen.fork {
		c.firstArgs = append(c.firstArgs, flagFork)
	}
	return c, nil
}

func splitArgs(args []string) (others []string, chosen choice) {
	for len(args) > 0 {
		name, value, joined := strings.Cut(args[0], "=")
		words := 1
		takesValue := slices.Contains([]string{flagResume, "-r", "--session-id", flagCheckpoint, flagDropsTurn}, name)
		wordFollows := len(args) > 1 && !strings.HasPrefix(args[1], "-")
		if takesValue && !joined && wordFollows {
			value, words = args[1], 2
		}
		switch name {
		case flagResume, "-r":
			chosen.resume = value
		case flagCheckpoint, flagDropsTurn:
			chosen.checkpoint = append(chosen.checkpoint, args[:words]...)
		case flagFork:
			chosen.fork = true
		case "--continue", "-c":
			if name == "-c" && wordFollows { // it is a launcher's, as in sh -c
				others = append(others, name)
			} else {
				chosen.latest = true
			}
		case "--session-id":
		default:
			others = append(others, args[0])
		}
		args = args[words:]
	}
	return others, chosen
}

// arguments returns all those of the next process, and whether it goes on with a saved conversation. more overrules the host's.
func (c *conversation) arguments(more []string) (args []string, resumes bool) {
	switch {
	case !c.resumes:
		args = c.firstArgs
	case c.sessionID == "" || c.unsaved:
		args = c.otherArgs
	default:
		args = c.resuming(c.sessionID)
	}
	_, chosen := splitArgs(args)
	return dialect.Flags(slices.Concat(args, more)...), chosen.resume != "" || chosen.latest
}

// resuming writes the flag as one word, so that an id cannot pass for a flag.
func (c *conversation) resuming(id string) []string {
	return slices.Concat(c.otherArgs, []string{flagResume + "=" + id})
}

// observe takes an event as a sign that the CLI has saved a branch only if mayBeSaved.
func (c *conversation) observe(e turns.Event, mayBeSaved bool) {
	var isSaved bool
	switch b := e.Body.(type) {
	case *turns.SessionUpdated:
		if b.SessionID != c.reported { // or else it is about the model or the mode, and the id may be an earlier CLI's
			c.sessionID, c.reported, isSaved = b.SessionID, b.SessionID, !c.branches
		}
	case *turns.ItemCompleted:
		isSaved = true
	case *turns.TurnCompleted:
		if isNotFound(b) {
			c.startAfresh() // the failure says so
		}
		isSaved = b.Checkpoint != "" || b.Status == turns.StatusCompleted
	}
	if isSaved && (mayBeSaved || !c.branches) {
		c.noteSaved()
	}
}

func (c *conversation) noteSaved() { c.resumes = c.resumes || c.sessionID != "" && !c.unsaved }

// startAfresh makes the next process resume nothing.
func (c *conversation) startAfresh() { c.sessionID, c.resumes = "", true }

// neverSaved is for a conversation that may have no file, and has nothing in it that the next prompt will not carry.
func (c *conversation) neverSaved() {
	if c.resumes {
		c.startAfresh()
	}
}

// unsavedResume is what a restored thread must ask for again, or the CLI would never have heard of it.
func (c *conversation) unsavedResume() Resume {
	if c.resumes {
		return Resume{}
	}
	return c.asked
}

// ResumeFrom makes the next CLI go on with a conversation, which it must name, and ends a pending retry.
func (t *Thread) ResumeFrom(from Resume) {
	t.conversation, _ = newConversation(t.config.Args, from, t.tr.State().SessionID) // it fails only with no name
	t.missed = missed{}
	t.CancelRetry()
	t.dropDeferredRetries()
}

// HasResume reports that the thread has been told to resume a conversation, and no CLI has saved that yet.
func (t *Thread) HasResume() bool { return t.conversation.unsavedResume() != Resume{} }

// IsToResume is [Thread.HasResume] for one session.
func (t *Thread) IsToResume(session string) bool {
	return t.conversation.unsavedResume().SessionID == session
}

func (c *conversation) isGone() bool { return c.resumes && c.sessionID == "" }

func isNotFound(done *turns.TurnCompleted) bool {
	return done.Error != nil && done.Error.Code == dialect.CodeSessionNotFound
}

// ResumeIn reads the conversation that a CLI's arguments name, if any.
func ResumeIn(args []string) Resume {
	_, chosen := splitArgs(args)
	return Resume{SessionID: chosen.resume, Fork: chosen.fork}
}
