package config

import (
	"net"
	"strings"
	"time"
)

// File is the whole of yesonce.yaml, with defaults filled in.
type File struct {
	Place
	// Path names the file as it was given; empty when there is no file.
	Path string
	// Hash is the SHA-256 of the file's bytes, for the audit log.
	Hash string
	// Dir is the absolute directory at which relative paths start.
	Dir string
	// Variables lists each ${NAME} that stays by name in the data. Their values are never shown.
	Variables []string

	PublicURL   string            `yaml:"public_url,env"`
	Listen      string            `yaml:"listen,env"`
	DatabaseURL string            `yaml:"database_url"` // may hold ${NAME}
	DataDir     string            `yaml:"data_dir,env,path"`
	Lease       time.Duration     `yaml:"lease,positive" default:"15s"`
	TwinWindow  time.Duration     `yaml:"twin_window" default:"24h"`
	MaxApproved int               `yaml:"max_approved,positive" default:"50000"`
	MaxOpen     int               `yaml:"max_open,positive" default:"1000"`
	Secrets     map[string]Secret `yaml:"secrets"`
	Tools       map[string]Tool   `yaml:"tools"`
	OIDC        *OIDC             `yaml:"oidc"`

	Policies   []Policy             `yaml:"policies"`
	Rules      Rules                `yaml:"rules"`
	MCPWait    time.Duration        `yaml:"mcp_wait" default:"45s"`
	MCPServers map[string]MCPServer `yaml:"mcpServers"`
	Notify     []Channel            `yaml:"notify"`
	Retain     time.Duration        `yaml:"retain,positive"` // how long an ended action keeps its content; zero for ever
	Audit      Audit                `yaml:"audit"`

	TLS            *TLS      `yaml:"tls"`
	TrustedProxies []Network `yaml:"trusted_proxies"`
	MaxRequests    int       `yaml:"max_requests,positive" default:"2000"`
	MaxWaits       int       `yaml:"max_waits,positive" default:"20000"`
	LogLevel       LogLevel  `yaml:"log_level"`
	LogFormat      LogFormat `yaml:"log_format"`
}

func (f *File) validate(errs *Errors) {
	if f.PublicURL != "" {
		errs.Add(f.At("public_url").Wrap(CheckPublicURL(f.PublicURL)))
		f.PublicURL = strings.TrimRight(f.PublicURL, "/")
	}
	if _, _, err := net.SplitHostPort(f.Listen); f.Listen != "" && err != nil {
		errs.Add(f.At("listen").Errorf("%q is not an address; write host and port, such as 127.0.0.1:8080", f.Listen))
	}
	for name, secret := range f.Secrets {
		if !variableName().MatchString(name) {
			errs.Add(secret.Errorf("%q cannot be used in ${…}; a name has letters, digits and _, and starts with no digit", name))
		}
	}
}

// Secret says where the value of a ${NAME} comes from.
type Secret struct {
	Place
	Command []string `yaml:"command"`
	File    string   `yaml:"file,path"`
	// TTL is how long a value is used again. With none, it is read each time.
	TTL time.Duration `yaml:"ttl"`
}

func (s *Secret) validate(errs *Errors) {
	if (len(s.Command) == 0) == (s.File == "") {
		errs.Add(s.Errorf("a secret needs either command or file, and not both"))
	}
}
