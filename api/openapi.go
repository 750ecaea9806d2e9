package api

import _ "embed"

// OpenAPI is the description of the HTTP API that a gate serves at /openapi.yaml.
//
//go:embed openapi.yaml
var OpenAPI string
