package rules

import "time"

// signature says on whose word a change is made. In a preview, nobody has accepted yet.
type signature struct {
	action     string
	agent      string
	acceptedBy []string
	at         time.Time
}
