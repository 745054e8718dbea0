package bridge

import (
	"encoding/json"

	"github.com/claudeturns/claudeturns/dialect"
)

// This file keeps two kinds of permission from erasing each other: those that the host sets with a call,
// and the grants of its answers. A new process can get the grants only by that same call, and each such
// call replaces all that the one before it set. So every one of them carries both.

// sentPermissions is what a process has been told by such calls.
type sentPermissions struct {
	// hostsLatest is the host's latest one, which may have no reply yet.
	hostsLatest *call
	// holdGrants says that one of them had grants in it. An answer alone cannot take those back.
	holdGrants bool
}

// noteCall takes each call of the host's, and whether grants were added to it.
func (p *sentPermissions) noteCall(c *call, withGrants bool) {
	if c.Permissions() != nil {
		p.hostsLatest, p.holdGrants = c, withGrants
	}
}

func (t *thread) hostsPermissions() json.RawMessage {
	if latest := t.cli.permissions.hostsLatest; latest != nil && latest.err == nil {
		return latest.Permissions()
	}
	return t.settings.permissions()
}

// sendGrants is for a new process, and for one whose calls hold grants that an answer has changed.
func (t *thread) sendGrants() {
	merged, hasGrants := dialect.PermissionsCall(t.hostsPermissions()).WithGrants(t.settings.grants)
	t.cli.permissions.holdGrants = hasGrants
	if hasGrants {
		t.restore(&call{Call: merged, restoresGrants: true, limitsTools: t.settings.grantsRuleOut()})
	}
}
