package doctor

import (
	"os"
	"runtime"

	"github.com/yesonce/yesonce/internal/audit"
)

// auditKey checks that a serve with these settings could sign the log. signer is empty if nothing was signed yet.
func auditKey(signer, dataDir string) Finding {
	const check = "audit key"
	keys, err := audit.NewKeyring(dataDir, os.Getenv)
	var key *audit.Key
	if err == nil {
		key, err = keys.Current()
	}
	if err != nil {
		return failure(check, err)
	}
	if signer != "" {
		held := key
		if key, err = keys.Find(signer); err != nil && held == nil {
			// This may be a machine that only looks at the database, and rightly has no key.
			return Finding{Status: Warn, Check: check, Detail: err.Error()}
		} else if err != nil {
			return failure(check, err)
		}
	}
	switch {
	case key == nil:
		return ok(check, "none yet; the first start makes one in %s", dataDir)
	case key.Source == audit.NextKeyVariable:
		return Finding{Warn, check, "the log was handed over to the key in " + key.Source, "Move it to " + audit.KeyVariable + "."}
	case key.Source != audit.KeyVariable && readableByOthers(key.Source):
		return Finding{Warn, check, "other users can read " + key.Source + ", and sign with it", "Run chmod 600 on it, or `yesonce audit rotate` if they may have."}
	}
	return ok(check, "%s, in %s", key.Public, key.Source)
}

func readableByOthers(path string) bool {
	info, err := os.Stat(path)
	return err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o004 != 0
}
