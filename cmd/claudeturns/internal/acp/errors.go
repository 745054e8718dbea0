package acp

import (
	"encoding/json"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/show"
	"github.com/claudeturns/claudeturns/cmd/claudeturns/internal/text"
	"github.com/claudeturns/claudeturns/turns"
)

// The codes of JSON-RPC and of the protocol.
const (
	codeParse    = -32700
	codeInvalid  = -32600
	codeParams   = -32602
	codeInternal = -32603
	codeAuth     = -32000
	codeNotFound = -32002
)

const (
	howToLogIn   = "Run claude in a terminal and type /login, or set ANTHROPIC_API_KEY for this agent."
	howToInstall = `If it is not installed, run "npm install -g @anthropic-ai/claude-code". If it is not on this agent's PATH, give --claude PATH.`
)

func badParams(why string) error {
	return &sdk.RequestError{Code: codeParams, Message: why}
}

// answer is how a prompt ends: with a reason or with an error.
type answer struct {
	reason sdk.StopReason
	err    error
}

// answerTo ends the message with why no retry follows, if it is told.
func answerTo(failure *turns.Error, noRetry string) answer {
	code, advice := codeInternal, show.Reset(failure, time.Local)
	switch failure.Category {
	case turns.CategoryMaxTurns:
		return answer{reason: sdk.StopReasonMaxTurnRequests}
	case turns.CategoryMaxOutputTokens:
		return answer{reason: sdk.StopReasonMaxTokens}
	case turns.CategoryAuth:
		code, advice = codeAuth, howToLogIn
	case turns.CategoryExited:
		advice = "The next prompt resumes the session."
	}
	data, _ := json.Marshal(failure) // the dialect lets in no time that JSON cannot hold
	return answer{err: &sdk.RequestError{Code: code, Message: text.Join("\n", text.Safe(failure.Message), advice, noRetry), Data: data}}
}
