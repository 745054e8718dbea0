thread=internal/thread
tests=(./host -run 'CutTurn|Outlives|AtTheCap|ToTheCap|OwnEnd|StaysStopped|StartsNothing|InTheOrder')
mutate 'an exit drops the queued inputs' $thread/process.go 't.keepPendingAtExit(gone)' ''
mutate 'a kill drops the queued inputs' $thread/cut_work.go 't.keepPending(t.cut.MayBlame)' ''
mutate 'an input may end any number of hosts' $thread/handover.go '&& !t.planner.Resend(id)' '&& false'
mutate 'a shutdown lets the queue run' $thread/handover.go 't.sendOwn(&Call{request: dialect.WithdrawCall(id)})' '_ = id'
mutate 'an agent that was cut is forgotten' $thread/cut_work.go 't.planner.NoteCutWork(t.stamp())' ''
mutate 'a large input is in each snapshot' $thread/snapshot.go 't.abridge(&saved)' ''

tests=(./host -run 'Remembers|Conversation|Mirror|TakenIn|Delete')
mutate 'the conversation is not put back' host/conversation.go 'return files.Restore(whole)' 'return nil'
mutate 'a prompt that was saved is sent again' $thread/mirror.go 't.planner.NoteSaved(id)' ''
mutate 'the last rows are not taken in' host/snapshot.go 't.TakeIn(part)' '_ = part'
mutate "the CLI's files outlive their thread" host/removal.go 'place.Remove(doomed, ' 'place.Remove(doomed[:0], '

tests=(./host -run Fork)
mutate 'a fork needs its source' host/conversation.go ', Copy: stored' ''
mutate 'a fork keeps its source for good' host/writer.go 'w.hasResume && !hasResume' 'false'
mutate "a fork's source is removed as it starts" host/removal.go 'isAwaited = true' ''
mutate 'a fork counts as made before its mirror' $thread/conversation.go ' && (mayBeSaved || !c.branches)' ''

tests=(./translator/bridge -run 'Budget|Cost')
mutate 'each CLI gets the whole budget' $thread/budget.go 't.budget()-t.tr.State().Cost' 't.budget()'
mutate 'a foreground subagent keeps to a budget' $thread/budget.go ' || b.Item.Kind == turns.KindDelegation' ''
mutate 'a cost that was read counts twice' translator/internal/usage/live.go '= growth.beyond(l.Ahead),' '= growth,'

tests=(./host -run 'Deploy[sH]|AWake|Branch|ForNow|ComeUp|LongQueue')
mutate 'a deploy uses an attempt' $thread/cut_work.go 't.planner.Forgive()' ''
mutate 'a wake that is cut is forgotten' $thread/cut_work.go 'stop.inWake || slices' 'slices'
mutate 'a branch is made again without its prompt' $thread/mirror.go 't.conversation.noteSaved()' ''
mutate 'cut work goes on after a prompt for now' $thread/deferred.go ' && !t.inputs.hasUrgent() && t.planner' ' && t.planner'
mutate 'a CLI that does not come up is tried each second' $thread/failed_starts.go 'shortestStartWait), longestStartWait))' 'shortestStartWait), shortestStartWait))'

tests=(./host -run 'Dying|Denial|FirstAttempt')
mutate 'a dying CLI writes beside the next' host/conversation.go 'lease.TakenFrom != h.opts.Name ||' 'true ||'
mutate 'a denial that stops a turn is retried' translator/agent_lines.go 't.tracker.NoteTurnStopped()' ''

tests=(./host/internal/sqlstore -run Silences)
mutate 'idle connections are closed twice at once' host/internal/sqlstore/pool.go 'true); isUnderWay {' 'true); isUnderWay && false {'
