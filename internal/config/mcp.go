package config

// Gateway holds the top-level keys for MCP.
type Gateway struct{}
