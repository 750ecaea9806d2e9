package hook

import "io/fs"

// isOwn holds on Windows, where each user has a temporary directory of their own.
func isOwn(fs.FileInfo) bool { return true }
