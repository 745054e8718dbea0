// Package decoded lets this module's packages hand a translator or a player what they have
// decoded already, with no public method for it.
package decoded

import (
	"time"

	"github.com/claudeturns/claudeturns/dialect"
	"github.com/claudeturns/claudeturns/turns"
)

// Translator is what a translator.Translator offers.
type Translator struct {
	// Receive is its Received. The events take over the message's parts.
	Receive func(m dialect.Message) []turns.Event
	// AmendCall gives an open call the input that a hook's answer lets it run with.
	AmendCall func(callID string, answer *dialect.Response)
}

// Player is what a record.Player offers: its Apply, for a line that the CLI printed.
type Player func(at time.Time, m dialect.Message) []turns.Event

// Offer is embedded, under an unexported alias, in the type that offers T. Its one method
// is unexported too, so only [Of] can reach it.
type Offer[T Translator | Player] struct{ offered T }

// NewOffer wraps what is offered.
func NewOffer[T Translator | Player](offered T) Offer[T] { return Offer[T]{offered} }

func (o Offer[T]) unwrap() T { return o.offered }

// Of returns what a translator or a player offers.
func Of[T Translator | Player](owner interface{ unwrap() T }) T { return owner.unwrap() }
