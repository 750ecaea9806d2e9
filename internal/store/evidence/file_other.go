//go:build !unix

package evidence

import "errors"

func fileIdentity(string) (string, error) { return "", errors.ErrUnsupported }
