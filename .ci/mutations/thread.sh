tests=(./translator/bridge -run 'Scheduler|WaitCovers|Snapshot|InTheGroup')
mutate 'the shared scheduler is ignored' translator/bridge/retry.go 'if scheduler == nil {' 'if true {'
mutate 'no zone is loaded' translator/bridge/retry.go 'planner.Options.LoadZone = time.LoadLocation' ''
mutate 'a restored plan is not timed' translator/bridge/retry.go 's.retries.Refresh()' ''
mutate 'the group outlives the CLI' translator/bridge/process_unix.go 'syscall.Kill(-p.Pid, syscall.SIGKILL)' 'syscall.Kill(p.Pid, syscall.SIGKILL)'

tests=(./translator/bridge -run 'Grant|Refuses|Hook|Guard|Repeated|OnlyAResume|TheWatchdog')
bridge=translator/bridge
mutate 'a failing prompt hook passes for a denial' $bridge/hooks.go 's.thread.cli.setup.reply' 'nil'
mutate 'a request opens before its hooks' $bridge/hooks_first.go ' || len(g.hookCalls) > 0' ''
mutate 'a denied request opens' $bridge/hooks_first.go 'case g.denied:' 'case false:'
mutate 'a prompt goes before the version' $bridge/control.go 't.cli.awaitsSetup = t.setup.AwaitsReply()' ''
mutate "grants erase the host's rules" $bridge/permissions.go 'return t.settings.permissions()' 'return nil'
mutate 'refused rules count' $bridge/permissions.go ' && latest.err == nil' ''
mutate "a grant in the host's call cannot be taken back" $bridge/permissions.go 'p.hostsLatest, p.holdGrants = c, withGrants' 'p.hostsLatest = c'
mutate 'the oldest rules count' $bridge/settings.go 'slices.Backward(s.calls)' 'slices.All(s.calls)'
mutate 'an ask rule may be refused' $bridge/settings.go 'grant.Behavior != "" && grant.Behavior != "allow"' 'grant.Behavior == "deny"'
mutate 'a completed command is kept' $bridge/inputs.go ' && b.Status != turns.StatusCompleted' ''
mutate 'a merged command is repeated' $bridge/inputs.go ' && len(b.Inputs) == 1' ''
mutate '--continue keeps the old system prompt' $bridge/conversation.go ' || chosen.latest' ''
mutate "the watchdog is in its host's group" $bridge/watchdog_linux.go 'Setpgid: true' ''
