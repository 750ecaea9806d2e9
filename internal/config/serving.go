package config

// Serving holds the top-level keys for the HTTP server.
type Serving struct{}
