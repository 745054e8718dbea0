tests=(./turns/view)
mutate 'a call in drain outlives its task' turns/view/work.go 's.closeSuppressed(isOfTask(s.event.Task))' ''
mutate 'a result in drain comes apart from its call' turns/view/drain.go '} else if !s.joinResult(b) {' '} else {'
mutate 'a view of what is open grows' turns/view/apply.go '; !s.OpenOnly {' '; true {'

tests=(./dialect ./translator -run 'ItsFile|Denials|IsDenied')
mutate 'an overwrite is a new file' dialect/tool_result.go '!isNew && !detail.hasString("originalFile")' '!isNew && false'
mutate "the host's denial is forgotten" dialect/control.go 'call.Denied = r.Outcome == turns.OutcomeDenied' ''

tests=(./host -run 'ACard|TheList|AWatcher|AView|ACursorDoes')
mutate 'a running retry keeps the error' host/card_keeper.go ' && t.OpenTurn() == nil' ''
mutate 'a view may mix a thread with its namesake' host/view.go 'err == nil && now.ID != row.ID' 'err == nil && now.ID < 0'
mutate 'an earlier page leaves a task running' host/view.go 'return stored.finish(ctx, thread, earlier)' 'return nil'
mutate 'a watcher misses a slow commit' host/watch.go 'versions, err := h.readers.CardVersions(ctx, all.polledAt.Add(-h.opts.Lease))' 'versions, err := h.readers.CardVersions(ctx, all.polledAt)'

tests=(./host/internal/sqlstore -run 'FillingIn')
mutate 'a fill-in overwrites a newer card' host/internal/sqlstore/cards.go ' AND card IS NULL AND active_at > 0' ''

tests=(./host/web -run 'Nobody|ACaller|CallersAccess|Cookie|Forwarded|StaysText')
mutate 'the zero access has every thread' host/web/access.go 'case access.Group == "" && !access.All:' 'case false:'
mutate "the list has other groups' threads" host/web/threads.go 'Group: c.access.Group, ' ''
mutate "the list's stream keeps an old access" host/web/sse.go 's.access.Store(&access)' ''
mutate 'any slash command runs' host/web/access.go 'in.Verbatim = true' ''
mutate 'a call is forwarded again' host/web/forward.go ' || c.r.Header.Get(forwardedHeader) != ""' ''
mutate 'a streamed card has the group in its name' host/web/streams.go 'now = c.access.shown(now); ' ''

tests=(./host/web -run 'AReplay|AMessage|ACursor')
mutate 'the chat view never goes back' host/web/chat.go 'v.Earlier == 0 || chat' 'true || chat'
mutate 'a changed file is no edit' host/web/chat.go 'return slices.Equal(a.Data, b.Data)' 'return true'
mutate "a namesake's cursor is taken" host/web/streams.go ' || after.ID != 0 && after.ID != end.ID' ''

tests=(./host/web/internal/chat)
chat=host/web/internal/chat
mutate 'a live stream sends no subagent' $chat/stream.go ' && !s.entries[entry.In]' ''
mutate 'a requeued prompt is answered by its first turn' $chat/stream.go ' && !s.mayCome() })' ' })'
mutate 'a failure before the answer came is not sent' $chat/stream.go 'return s.current.turn.EndSeq > s.since' 'return false'
mutate 'a replay ends before a queued prompt' $chat/stream.go '(!s.goesOn || !s.thread.HasPromptToStart())' 'true'
mutate 'a prompt behind a request waits for ever' $chat/stream.go '!s.mayCome() || IsBlocked(s.thread)' '!s.mayCome()'
mutate 'a background request blocks a prompt' $chat/reply.go ' && r.TaskID == ""' ''
mutate 'a requeued prompt is twice in the history' $chat/message.go ' && !h.shown[prompt.Input]' ''
mutate 'queued prompts bury an approval' $chat/message.go 'if asked == nil { // a client' 'if true { // a client'
mutate 'a denied call is an error' $chat/parts.go 'case tool.Denied:' 'case false:'
mutate 'one question takes no plain answer' $chat/post.go 'case len(questions) == 1 && given' 'case false && given'
