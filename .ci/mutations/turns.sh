tests=(./turns)
mutate 'the checker forgets a failure at a local turn' turns/checker.go ' || b.Local && c.gateClosed' ''

tests=(./turns/retry)
mutate 'a cleared conversation keeps its plan' turns/retry/state.go ' && !s.TurnReplaces' ''
mutate 'a plan never expires' turns/retry/planner.go 'o.LongestOverdue >= 0 &&' 'false &&'
mutate 'a claim ignores whose plan it is' turns/retry/planner.go 'plan.RetryOf != r.ID || ' ''
mutate 'a command is continued' turns/retry/plan.go 'input.Command() != ""' 'input.Command() == "?"'

tests=(./turns/retry/schedule)
mutate 'a timer is trusted through a suspend' turns/retry/schedule/scheduler.go 'min(wait, maxSleep)' 'wait'
