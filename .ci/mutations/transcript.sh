tests=(./transcript -run 'Evidence|Words|Rewinds|Once|Runs|Invents')
session=transcript/internal/session
mutate 'a missing result proves a death' $session/assistant.go 'c.cycle.markEndedInOrder() //' '//'
mutate 'a removed prompt is lost' $session/assistant.go 'c.joinRemoved(c.queue.takeRemovedBy(c.now))' 'c.queue.takeRemovedBy(c.now)'
mutate 'a copy of the history is new' $session/history.go 'h.copying || r.at.Before(h.latest) || r.isRoot()' 'h.copying'
mutate 'a request id is ignored' $session/usage.go 'case earlier.request != 0 && later.request != 0:' 'case false:'
mutate "a subagent's two sources both count" $session/chains.go 'first.from != from || ' ''
mutate "the first result is every cycle's" transcript/infer.go 'in.wakes[earlier]' 'in.wakes[0]'

tests=(./transcript -run 'Marker|NoNumber')
mutate 'redaction keeps an unlisted field' transcript/internal/redact/walk.go 'if inner != unlisted {' 'if true {'
mutate 'redaction keeps every number' transcript/internal/redact/walk.go ' && how != asCount' ' && false'

tests=(./transcript -run 'Terminal|Queued|Budget|Kept')
mutate "the terminal's retry is drain" $session/words.go ' || origin == autoContinuation' ''
mutate 'a scheduled prompt mends a failure' $session/user.go 'c.wake(r, s, "scheduled")' ''
mutate "a task's note is a prompt" $session/words.go 'if isTaskNote(s.text, cli) {' 'if false {'
mutate "a command takes an image's entry" $session/queue.go 'if i < 0 || how == removed || q.entries[i].state == removed {' 'if true {'
mutate "an earlier process's cost spends the budget" $session/budget.go 'spent -= b.saved' 'spent -= 0'
mutate 'a kept message follows its compaction' $session/compaction.go 'if begins || isSummary {' 'if begins && isSummary {'
