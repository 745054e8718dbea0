package translator

// upgrade fills in what an earlier version of the snapshot said in another way. What it
// did not say at all keeps the value with which that release behaved.
func (s *savedState) upgrade(version int) {
	if version >= 2 {
		return
	}
	if s.Process.OneInputPerCycle {
		s.Process.Queueing = string(oneAtATime)
	}
	for i := range s.Inputs.Pending {
		s.Inputs.Pending[i].Due, s.Inputs.Pending[i].Skipped = true, true
	}
	if s.Turn != nil {
		s.Turn.upgrade()
	}
	if s.Usage.MayRestart {
		s.Usage.Baseline = string(afterExit)
	}
	switch {
	case s.Limits.Reset.IsZero():
	case s.Limits.Stands:
		s.Limits.Rejection = string(armed)
	default:
		s.Limits.Rejection = string(noted)
	}
}

func (s *savedTurn) upgrade() {
	for _, id := range s.Inputs {
		s.Holds = append(s.Holds, savedInput{ID: id})
	}
	// Version 1 kept a refused compaction as a rejection, and failed the turn for either.
	if s.Rejection != nil && !s.Answered {
		s.SideCall, s.SideCallError = string(sideCallFailed), s.Rejection
	}
}
