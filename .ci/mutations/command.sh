tests=(./cmd/claudeturns -run 'Markdown|Fork')
mutate 'any link is a link' cmd/claudeturns/internal/page/markdown.go '^https?://' 'https?://'
mutate 'a fork counts twice' cmd/claudeturns/internal/summary/summary.go 'findInherited(rows)' ''

tests=(./cmd/claudeturns -run Pipe)
mutate 'a piped prompt has mentions' cmd/claudeturns/run.go 'Mentions: c.terminal.in' 'Mentions: true'
mutate 'a late pipe breaks in silence' cmd/claudeturns/run.go 'c.stop(p.err)' ''
mutate 'a late pipe hides a failure' cmd/claudeturns/run.go 'if c.failed() || c.interrupted {' 'if false {'

tests=(./cmd/claudeturns/internal/acp -run Retry)
mutate 'a cancelled retry waits again' cmd/claudeturns/internal/acp/waits.go 'case p.cancelled:' 'case false:'
