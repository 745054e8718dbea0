package thread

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
	hostsLatest *Call
	// holdGrants says that one of them had grants in it. An answer alone cannot take those back.
	holdGrants bool
}

// noteCall takes each call of the host's, and whether grants were added to it.
func (p *sentPermissions) noteCall(c *Call, withGrants bool) {
	if c.request.Permissions() != nil {
		p.hostsLatest, p.holdGrants = c, withGrants
	}
}

func (t *Thread) hostsPermissions() json.RawMessage {
	if latest := t.cli.permissions.hostsLatest; latest != nil && latest.Err == nil {
		return latest.request.Permissions()
	}
	return t.settings.permissions()
}

// sendGrants is for a new process, and for one whose calls hold grants that an answer has changed.
func (t *Thread) sendGrants() {
	merged, hasGrants := dialect.PermissionsCall(t.hostsPermissions()).WithGrants(t.settings.grants)
	t.cli.permissions.holdGrants = hasGrants
	if hasGrants {
		t.sendAgain(&Call{request: merged, restoresGrants: true, limitsTools: t.settings.grantsRuleOut()})
	}
}
