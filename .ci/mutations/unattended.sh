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
mutate 'what is carried goes again' $thread/missed.go 'm.lost = nil' ''
mutate 'a retry repeats what it carries' $thread/missed.go '!one.isSaidBy(in) && ' ''
mutate 'a withdrawn prompt takes with it what it carried' $thread/missed.go 'm.lost = slices.Concat(a.carried, m.lost)' ''
mutate 'a kill loses what is not saved' $thread/process.go 't.missed.exited(status, t.now)' ''
mutate 'a kill loses the reports in the queue' $thread/missed.go 'slices.Concat(m.inputs, m.reports.all())' 'm.inputs'
mutate 'a snapshot forgets what was missed' $thread/snapshot.go 't.missed.lost = saved.Missed' ''
mutate 'the hook stays on for an abort' $thread/abort_timing.go 't.sendOwn(&Call{request: before})' '_ = before'
mutate 'the hook stays off after it' $thread/abort_timing.go 't.sendOwn(&Call{request: after})' '_ = after'
mutate 'the queue is dropped whole' $thread/aborts.go 'dialect.InterruptCall(false)' 'dialect.InterruptCall(dropQueue)'
mutate 'an input for later is never sent' $thread/deferred.go 'case first == nil && !t.laterMustWait():' 'case false:'

tests=(./translator/bridge -run 'Abort|Erased|AnExit|Later|Silence|AWakeThat|Queue|CannotBeSent|Carrie|GivenUp|WouldLose|Share|EachProcess')
mutate 'an abort does not wait for the init' $thread/abort_timing.go 't.cli.abortRisk == exits && ' 'false && '
mutate 'an abort waits for ever' $thread/abort_timing.go 'case !t.now.Before(t.abortDeadline()):' 'case false:'
mutate 'an abort cuts inputs off as they join' $thread/abort_timing.go 't.waitIfInputsJoin()' ''
mutate 'a command carries what was missed' dialect/input.go '(in.Verbatim || !commandStart.MatchString(in.Text))' 'true'
mutate 'what was missed outlives a /clear' $thread/missed.go 'm.lost, m.inputs = nil, nil' ''
mutate 'a blocked prompt goes again after a kill' $thread/missed.go 'case isInTurn && end.Local && u.IsPrompt():' 'case false:'
mutate 'what SIGTERM has saved goes again' $thread/missed.go '(!isOrderly || !u.isTaken() || m.awaitsMirror)' '(isOrderly || true)'
mutate 'a closing session strands an input for later' $thread/process.go 'if !t.config.IsStored {' 'if false {'
mutate "the CLI's own wait is silence" $thread/process.go ' || t.cli != nil && t.now.Before(t.cli.retriesAt)' ''
mutate "an abort passes over a project's hook" $thread/abort_timing.go 'if t.cli == nil || t.cli.abortRisk == survives {' 'if t.cli == nil || t.cli.abortRisk == survives || !t.config.Setup.HasPromptHook() {'
mutate 'what kills each CLI is carried for ever' $thread/missed.go 'return l.Setbacks >= maxSetbacks' 'return false'
mutate 'a refused prompt takes the news with it' $thread/missed.go 'left = append(left, one)' ''
mutate 'a snapshot lacks what a queued prompt carries' $thread/missed.go 'all = append(all, carriedBy(id, a.carried)...)' ''
mutate 'a conversation with no file is resumed' $thread/process.go 't.conversation.neverSaved()' ''
mutate 'an input for later does not wait' $thread/deferred.go 'in.Priority == dialect.PriorityLater &&' 'false &&'
mutate 'inputs for later go all at once' $thread/deferred.go 'state.Turn != "" || len(state.Pending) > 0 || ' 'state.Turn != "" || '
mutate 'only one of the inputs that failed gets the retry' $thread/account.go 'a.alsoFor[other.Input] = other.Attempt' 'continue'
mutate 'a retry that is refused stays claimed' $thread/inputs.go 't.planner.Unclaim()' ''

tests=(./turns/retry)
mutate 'a prompt for now that is withdrawn ends the plan' turns/retry/state.go 's.Turn.Pushed = true' ''
mutate 'a note starts the count again' turns/retry/owed.go 'func(in input) bool { return in.ContextOnly })' 'func(input) bool { return false })'

tests=(./host -run Later)
mutate 'a stored input for later is never due' $thread/due.go ' || !laterWaitsForRetry {' ' || false && laterWaitsForRetry {'

tests=(./translator -run 'PutBack|Compact|Deferred')
mutate 'a cycle that has made its request is put back' translator/route.go 't.tracker.NoteCycleGoesOn()' ''
mutate 'any CLI puts back' $attribution/attribution.go ' && a.process.PutsBack' ''
mutate "/compact repeats a hook's note" dialect/system.go 'UUID: o.str("uuid"), PromptKept' 'PromptKept'
mutate 'an exit hides a deferred input' translator/host.go ', Requeued: t.tracker.Deferred()' ''
