tests=(./turns)
mutate 'the checker forgets a failure at a local turn' turns/checker.go ' || b.Local && c.gateClosed' ''
mutate 'the checker forgets a requeued input' turns/checker.go 'c.pending[input]++' '_ = input'
mutate 'an exit may requeue any input' turns/checker.go 'if unlisted[input] == 0 {' 'if false {'

tests=(./turns/retry)
mutate 'a cleared conversation keeps its plan' turns/retry/owed.go 'case end.seen.Replaces || ' 'case '
mutate 'a plan never expires' turns/retry/planner.go 'o.LongestOverdue >= 0 &&' 'false &&'
mutate 'a claim ignores whose plan it is' turns/retry/planner.go 'plan.RetryOf != latest.RetryOf || ' ''
mutate 'a command is continued' turns/retry/owed.go 'len(e.inputs) == 1 && e.inputs[0].isCommand()' 'false'
mutate 'a merged command is repeated' turns/retry/owed.go 'len(e.inputs) == 1 && e.inputs[0].isCommand()' 'slices.ContainsFunc(e.inputs, input.isCommand)'
mutate "/compact takes a prompt's plan" turns/retry/owed.go 'return end.Status == turns.StatusCompleted || p.stands(end.failure.At)' 'return false'
mutate 'a plan goes before a later reset' turns/retry/owed.go 'if p.stands(f.At) && f.Reset.After(s.Work.Failure.Reset) {' 'if false {'
mutate 'a claim counts no attempt' turns/retry/state.go 'case w.Claimed || b.RetryOf' 'case b.RetryOf'
mutate 'a retry by hand uses an attempt' turns/retry/state.go 'w.ID, w.Manual, w.tries' 'w.ID, w.Manual, w.nextTry()'
mutate 'a retry by hand ends the plan' turns/retry/owed.go 'case stillWaits && byHand &&' 'case false &&'
mutate 'an early kill is continued' turns/retry/owed.go 'e.failure.Category == turns.CategoryExited' 'false'
mutate 'an interrupt spares the open turn' turns/retry/state.go 's.Turn.Stopped = why' ''
mutate 'a reset with no seconds is used up' turns/retry/owed.go 'f.Reset = f.Reset.Add(time.Minute)' '_ = time.Minute'

tests=(./turns/retry/schedule)
mutate 'a timer is trusted through a suspend' turns/retry/schedule/scheduler.go 'min(wait, maxSleep)' 'wait'
