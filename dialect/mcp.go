package dialect

import (
	"encoding/json"
	"errors"
	"fmt"
)

// This file carries JSON-RPC between the CLI and an MCP server of the host's.

// MCPRequest is a message of the CLI's for one of the host's MCP servers. The CLI waits
// for an answer to each, even to a notification.
type MCPRequest struct {
	// Request is the id to answer.
	Request, Server string
	// Message is the JSON-RPC, on one line.
	Message json.RawMessage
}

// EncodeMCPAnswer returns the reply to an [MCPRequest], ending in a newline. The response
// is the server's JSON-RPC, or nil for a message that has none. It fails if that is no object.
func EncodeMCPAnswer(requestID string, response json.RawMessage) ([]byte, error) {
	if len(response) == 0 {
		response = json.RawMessage(`{"jsonrpc":"2.0","id":0,"result":{}}`)
	}
	if checkObject(response) != nil {
		return nil, errors.New("the server's response is not a JSON object")
	}
	return encodeSuccess(requestID, fmt.Appendf(nil, `{"mcp_response":%s}`, response))
}

// ServerMessageCall passes on a notification or a request that one of the host's servers sends by itself.
func ServerMessageCall(server string, message json.RawMessage) Call {
	return Call{"mcp_message", fmt.Appendf(nil, `{"server_name":%s,"message":%s}`, quote(server), message)}
}
