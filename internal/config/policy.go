package config

// Policing holds the top-level keys for policy.
type Policing struct{}
