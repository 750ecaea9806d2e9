package main

import (
	"os"
	"runtime/debug"
)

// Together these let the heap grow by about 24 MiB plus 30% between collections. By Go's default, a small heap
// is collected all the time and a large one doubles.
const (
	ballastBytes = 80 << 20 // never touched, so it takes no memory
	gcPercent    = 30
)

// paceCollector returns the ballast, which the caller keeps alive. An operator's own settings come first.
func paceCollector() []byte {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	debug.SetGCPercent(gcPercent)
	return make([]byte, ballastBytes)
}
