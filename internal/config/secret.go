package config

import "time"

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
