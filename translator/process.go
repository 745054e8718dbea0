package translator

import "github.com/claudeturns/claudeturns/dialect"

// process is what the running CLI has shown of itself.
type process struct {
	printsLifecycle bool
	// echoes says that it prints each prompt again as it takes it up.
	echoes     bool
	marksWakes bool
	// restartsTotals says that it counts from zero in a resumed session.
	restartsTotals bool
	queueing       queueing
	// hasUntrackedInput says that it may run an input which would look like a wake: one with
	// no uuid, or one that is no longer in the ledger.
	hasUntrackedInput bool
	// owesStructuredOutput says that a prompt's turn ended without it, and left it to a wake.
	owesStructuredOutput bool
	// unfinished holds the host's inputs that it has started, until their last lifecycle line.
	unfinished map[string]bool
}

// maxUnfinished is far more inputs than a CLI gives to one cycle.
const maxUnfinished = 256

// queueing is which of its queued inputs a CLI gives to one cycle.
type queueing string

const (
	// unknownQueueing is for a stream that names no version.
	unknownQueueing queueing = ""
	oneAtATime      queueing = "one_at_a_time"
	allAtOnce       queueing = "all_at_once"
	byKind          queueing = "by_kind"
)

func (p *process) readInit(init *dialect.Session) {
	p.marksWakes, p.restartsTotals = init.MarksWakes, init.RestartsTotals
	switch {
	case init.OneInputPerCycle:
		p.queueing = oneAtATime
	case init.BatchesByKind:
		p.queueing = byKind
	case init.ProviderVersion != "":
		p.queueing = allAtOnce
	default:
		p.queueing = unknownQueueing
	}
}

func (p *process) readLifecycle(b *dialect.Lifecycle, isHosts bool) {
	p.printsLifecycle = true
	switch {
	case b.Stage == dialect.Finished || b.Stage == dialect.Cancelled:
		delete(p.unfinished, b.Input)
	case b.Stage != dialect.Started || !isHosts:
	case len(p.unfinished) >= maxUnfinished:
		p.hasUntrackedInput = true
	case p.unfinished == nil:
		p.unfinished = map[string]bool{b.Input: true}
	default:
		p.unfinished[b.Input] = true
	}
}

// echoesAll reports that a prompt which has had no echo has not been taken up. That
// is known only of the CLIs that also mark their wakes.
func (p process) echoesAll() bool { return p.echoes && p.marksWakes }
