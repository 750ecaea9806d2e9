package config

// Notifying holds the top-level keys for notifications.
type Notifying struct{}
