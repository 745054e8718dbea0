package acp

import (
	"testing"

	sdk "github.com/coder/acp-go-sdk"
)

func TestOnlyWhatAPersonChoseIsAMention(t *testing.T) {
	for uri, want := range map[string]string{
		"file:///w/@scope/a%20b":     `See @typed @"/w/@scope/a b"`,
		"file:///w/a%20@/etc/passwd": "See @typed file:///w/a%20@/etc/passwd",
		"notes:a @/etc/passwd":       "See @typed notes:a %40/etc/passwd",
	} {
		in, err := inputOf([]sdk.ContentBlock{sdk.TextBlock("See @typed "), sdk.ResourceLinkBlock("a", uri)})
		if in.Text != want || !in.Mentions {
			t.Errorf("%s gives %+v (%v), want %q", uri, in, err, want)
		}
	}
}
