tests=(./cmd/claudeturns -run 'Markdown|Fork')
mutate 'any link is a link' cmd/claudeturns/internal/page/markdown.go '^https?://' 'https?://'
mutate 'a fork counts twice' cmd/claudeturns/internal/summary/summary.go 'findInherited(rows)' ''

tests=(./cmd/claudeturns -run Pipe)
mutate 'a piped prompt has mentions' cmd/claudeturns/run_loop.go 'Mentions: c.terminal.in' 'Mentions: true'
mutate 'a late pipe breaks in silence' cmd/claudeturns/run_loop.go 'c.stop(p.err)' ''
mutate 'a late pipe hides a failure' cmd/claudeturns/run_loop.go 'if c.failed() || c.interrupted {' 'if false {'

tests=(./cmd/claudeturns/internal/acp -run Retry)
mutate 'a cancelled retry waits again' cmd/claudeturns/internal/acp/waits.go 'case p.cancelled:' 'case false:'
mutate 'a failed wake answers its prompt at once' cmd/claudeturns/internal/acp/waits.go ' && account.WakeError.Category == turns.CategoryExited:' ':'

tests=(./cmd/claudeturns -run 'Unattended|Timeout|Held')
mutate 'a failed wake passes' cmd/claudeturns/run_loop.go ' && work.WakeStatus == ""' ''
mutate 'a blocked prompt passes' cmd/claudeturns/run_loop.go ' && !work.Blocked' ''
mutate 'a later success hides a failure' cmd/claudeturns/run_loop.go 'if c.interactive && !account.Local {' 'if !account.Local {'
mutate 'a run waits for a reset past its timeout' cmd/claudeturns/run_retries.go 'c.timeout.endsBefore(progress.Retry.At)' 'false'
mutate 'work that was not done has an answer' cmd/claudeturns/answer.go 'case !isDone(work):' 'case false:'
mutate 'wakes run by default' cmd/claudeturns/run.go '"hold-wakes", true' '"hold-wakes", false'
