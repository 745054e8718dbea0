package turns

// SessionUpdated fires when one of its fields changes, not for every cycle.
// It carries all that is known.
type SessionUpdated struct {
	SessionID       string `json:"session_id,omitempty"`
	Model           string `json:"model,omitempty"`
	CWD             string `json:"cwd,omitempty"`
	ProviderVersion string `json:"provider_version,omitempty"`
	// PermissionMode is the provider's word, such as "default", "acceptEdits" or "plan".
	PermissionMode string `json:"permission_mode,omitempty"`
	// ForkedFrom is the id of the session that this one was copied from. Only a saved session has it.
	ForkedFrom string `json:"forked_from,omitempty"`
	// Catalog is nil until the provider has listed what it offers.
	Catalog *Catalog `json:"catalog,omitempty"`
}

// Catalog is what a session offers.
type Catalog struct {
	// Commands lists the slash commands, without their slash.
	Commands []string `json:"commands,omitempty"`
	// Skills lists the skills, which a slash command or the model can run.
	Skills []string `json:"skills,omitempty"`
	Tools  []string `json:"tools,omitempty"`
	// Servers lists the MCP servers.
	Servers []Server `json:"servers,omitempty"`
}

// Server is an MCP server.
type Server struct {
	Name string `json:"name"`
	// Status is the provider's word, such as "connected", "pending" or "failed".
	Status string `json:"status,omitempty"`
}
