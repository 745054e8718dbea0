tests=(./host -run 'Thawed')
mutate 'a line is written without the lease' translator/bridge/link.go 's.opts.MayWrite != nil && !s.opts.MayWrite()' 'false'
mutate 'the host leaves the lease unchecked before a line' host/owner.go 'o.writer.store, o.writer.holdsLease,' 'o.writer.store, nil,'
mutate 'an owner with no lease answers a call' host/thread.go 'o.writer.holdsLease() && ' ''
mutate 'the lease is checked only by the watchdog' host/writer.go ' && time.Now().Before(w.lease.Deadline())' ''

tests=(./host -run 'Lapse|Outage|BeforeItIsStored|Taken|LeaseLater|Configure')
mutate 'a write that hangs keeps the CLI' host/writer.go 'w.watchdog.Reset(time.Until(w.lease.Deadline()))' 'w.watchdog.Stop()'
mutate 'a lease is renewed too late' host/leases.go 'renewalsPerLease = 15' 'renewalsPerLease = 1'
mutate 'a failed write is not tried again' host/writer.go 'pause(w.life, retryPause)' 'w.kill()'
mutate 'a call returns before it is stored' host/thread.go 'o.session.AwaitStored(ctx), callErr' 'nil, callErr'
mutate 'a thread that cannot be opened is tried at once' host/sweeper.go 'time.Now().Add(s.host.opts.Lease)' 'time.Now()'
mutate 'a take-over waits for Configure' host/sweeper.go 'case <-o.reopened:' 'case <-o.ready:'
mutate 'a Configure that hangs takes room for ever' host/admission.go 'time.Since(o.lastUsed) >= patience' 'false'
mutate 'any number of them hang' host/admission.go ' && stuck < mostStuck' ''

tests=(./host -run 'Idle|Drain|Room|Shutdown|Resume|CountsAs')
mutate 'a shell does not keep its CLI' host/idle.go '(shuttingDown || !s.progress.BackgroundRuns)' 'true'
mutate 'a shutdown waits for a shell' host/idle.go '(shuttingDown || !s.progress.BackgroundRuns)' '!s.progress.BackgroundRuns'
mutate 'a call does not keep its CLI' host/idle.go 'Quiet && s.users == 0' 'Quiet'
mutate 'idleness counts from the last call' host/idle.go 'if s.progress.LastBusy.After(s.lastUsed) {' 'if false {'
mutate 'the latest idle makes room' host/idle.go 'a.idleSince().Compare(b.idleSince())' 'b.idleSince().Compare(a.idleSince())'
mutate 'a CLI that is stopping makes no room' host/idle.go 'slotsWanted--' ''
mutate 'due retries are taken with no room' host/sweeper.go 'needsRoom && !s.host.hasRoom()' 'false'
mutate "Configure's Resume counts each time" host/owner.go 'opts.Resume = bridge.Resume{}' ''
mutate "Configure's Resume beats the stored one" host/owner.go ' || t.HasResume()' ''

tests=(./host -run 'Crowd|MayChange|WhenTheStoreFails')
mutate 'each follower looks its thread up' host/follow.go 'f.lastLookup > tooEarly' 'f.lastLookup < -tooEarly'
mutate 'followers share a delta' host/feed.go 'return copyOfDelta(*stored.delta), nil' 'return *stored.delta, nil'
mutate 'each follower reads the tail' host/feed.go 'at.id == f.at.id && at.seq >= f.tailAfter && i < len(f.tail)' 'false'
