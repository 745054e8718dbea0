# That no work is lost must fall to the property that drives the whole thread core.
tests=(./fuzz -run Unattended)
thread=internal/thread attribution=translator/internal/attribution
mutate 'a failed wake has no plan' turns/retry/owed.go 'case len(done.Inputs) == 0 && len(done.Requeued) > 0:' 'case len(done.Inputs) == 0:'
mutate 'an interrupt ends the plan of a later turn' turns/retry/owed.go 'if last.Cancelled {' 'if last.Cancelled || last.Interrupted {'
mutate "a put-back is not seen at a hook's call" translator/aborts.go 't.endIfPutBack(t.tracker.WasPutBack())' ''
mutate 'a wake is never put back' $attribution/aborts.go 'return a.process.SentNow' 'return false'
mutate 'an erased prompt counts as delivered' $attribution/verdict.go ' || r.Erased' ''
mutate 'an erased wake is not reported' translator/result.go 't.reportErasedWake(r)' ''
mutate 'a hook that was replaced has blocked the prompt' dialect/result.go 'r.Unstarted && hookWasReplaced(r.Text)' 'false'
mutate 'nothing is carried' $thread/inputs.go 'line = withMissed' ''
mutate 'what is carried goes again' $thread/inputs.go 'carrier, t.missed.lost, nil' 'carrier, t.missed.lost, t.missed.lost'
mutate 'a retry repeats what it carries' $thread/missed.go 'return saysTheSame(said, lost)' 'return false'
mutate 'a withdrawn prompt takes with it what it carried' $thread/missed.go 'm.takeBack(inputs.open[b.Input])' ''
mutate 'a kill loses what is not saved' $thread/process.go 't.missed.exited(status, t.now)' ''
mutate 'a kill loses the reports in the queue' $thread/missed.go 'append(m.inputs, m.reports.all()...)' 'm.inputs'
mutate 'a snapshot forgets what was missed' $thread/snapshot.go 't.missed.lost = saved.Missed' ''
mutate 'the hook stays on for an abort' $thread/aborts.go 't.sendOwn(&Call{request: before})' '_ = before'
mutate 'the hook stays off after it' $thread/aborts.go 't.sendOwn(&Call{request: after})' '_ = after'
mutate 'the queue is dropped whole' $thread/aborts.go 'dialect.InterruptCall(false)' 'dialect.InterruptCall(dropQueue)'
mutate 'an input for later is never sent' $thread/step.go 't.sendDeferred()' ''
mutate 'an input for later does not wait' $thread/inputs.go 'in.Priority == dialect.PriorityLater &&' 'false &&'

tests=(./translator/bridge -run 'Abort|Erased|AnExit|Later|Silence|AWakeThat|Queue|CannotBeSent')
mutate 'an abort does not wait for the init' $thread/aborts.go 't.cli.abortRisk == exits && ' 'false && '
mutate 'an abort waits for ever' $thread/aborts.go ' || !now.Before(w.until)' ''
mutate 'a command carries what was missed' dialect/input.go '(in.Verbatim || !commandStart.MatchString(in.Text))' 'true'
mutate 'what was missed outlives a /clear' $thread/missed.go 'm.lost, m.inputs = nil, nil' ''
mutate 'a blocked prompt goes again after a kill' $thread/missed.go 'case isInTurn && end.Local && u.IsPrompt():' 'case false:'
mutate 'what SIGTERM has saved goes again' $thread/missed.go '(!isOrderly || !u.isTaken())' '(isOrderly || true)'
mutate 'a closing session strands an input for later' $thread/process.go 'if !t.config.IsStored {' 'if false {'
mutate "the CLI's own wait is silence" $thread/process.go ' || t.cli != nil && t.now.Before(t.cli.retriesAt)' ''
mutate 'a retry that is refused stays claimed' $thread/inputs.go 't.planner.Unclaim()' ''

tests=(./translator -run 'PutBack|Compact|Deferred')
mutate 'a cycle that has made its request is put back' translator/route.go 't.tracker.NoteCycleGoesOn()' ''
mutate 'any CLI puts back' $attribution/attribution.go ' && a.process.PutsBack' ''
mutate "/compact repeats a hook's note" dialect/system.go 'UUID: o.str("uuid"), PromptKept' 'PromptKept'
mutate 'an exit hides a deferred input' translator/host.go ', Requeued: t.tracker.Deferred()' ''
