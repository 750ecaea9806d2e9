package tool

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	"github.com/yesonce/yesonce/internal/exactjson"
	"github.com/yesonce/yesonce/internal/text/visible"
	"github.com/yesonce/yesonce/internal/tool/placeholder"
)

// MaxTargetBytes is the longest target that is stored.
const MaxTargetBytes = 512

// NormalTarget returns a target as it is stored, so that a query can find it: one visible line, which ends in a hash
// if it had to be cut. Applying it twice changes nothing.
func NormalTarget(target string) string {
	target = visible.Line(target)
	if len(target) <= MaxTargetBytes {
		return target
	}
	sum := sha256.Sum256([]byte(target))
	suffix := fmt.Sprintf("…%x", sum[:16])
	// The cut may leave a joiner at the end, which is hidden there; the margin is room for its escape.
	const margin = 32
	return visible.Line(strings.ToValidUTF8(target[:MaxTargetBytes-len(suffix)-margin], "") + suffix)
}

func (t *Tool) targetOf(scope *placeholder.Scope) (string, error) {
	template, args := t.target, scope.Args
	if template == nil {
		if template = t.profileTarget(args); template == nil {
			return "", nil
		}
		args = t.profile.CleanPaths(args)
	}
	target, err := template.Text(scope.With(plainIntegers(args)))
	return NormalTarget(target), err
}

// plainIntegers spells 7.0 and 7e0 as 7, so that equal arguments name one target.
func plainIntegers(args []byte) []byte {
	var out []byte
	copied := 0
	tokens := exactjson.NewReader(args)
	defer tokens.Close()
	for token := tokens.Token(); token != nil; token = tokens.Token() {
		if exactjson.Kind(token) != exactjson.Number || !bytes.ContainsAny(token, ".eE-") {
			continue
		}
		if number, ok := exactjson.Int64(token); ok {
			out = strconv.AppendInt(append(out, args[copied:tokens.Offset()-len(token)]...), number, 10)
			copied = tokens.Offset()
		}
	}
	if out == nil {
		return args
	}
	return append(out, args[copied:]...)
}
