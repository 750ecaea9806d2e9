package config

// Library holds the top-level keys for the rule library.
type Library struct{}
