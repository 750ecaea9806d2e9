package config

// Auditing holds the top-level keys for the audit log and retention.
type Auditing struct{}
