package exactjson

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// number is a valid JSON number taken apart.
type number struct {
	negative        bool
	whole, fraction []byte
	exponent        int // as written; held just past MaxExponent if it is larger
}

func splitNumber(raw []byte) number {
	var n number
	raw, n.negative = bytes.CutPrefix(raw, []byte("-"))
	if i := bytes.IndexAny(raw, "eE"); i >= 0 {
		for _, digit := range bytes.TrimLeft(raw[i+1:], "+-") {
			n.exponent = min(n.exponent*10+int(digit-'0'), MaxExponent+1)
		}
		if raw[i+1] == '-' {
			n.exponent = -n.exponent
		}
		raw = raw[:i]
	}
	n.whole, n.fraction, _ = bytes.Cut(raw, []byte("."))
	return n
}

// problem says which limit the number is past, if any.
func (n number) problem() string {
	switch {
	case n.exponent > MaxExponent || n.exponent < -MaxExponent:
		return fmt.Sprintf("its exponent is beyond ±%d", MaxExponent)
	case len(n.whole)+len(n.fraction) > MaxDigits:
		return fmt.Sprintf("it has more than %d digits", MaxDigits)
	}
	return ""
}

// significand returns digits with no zero at either end, and the power of ten that scales them. Zero has no digits.
func (n number) significand() (digits []byte, exponent int) {
	digits = n.whole
	if len(n.fraction) > 0 {
		digits = append(digits[:len(digits):len(digits)], n.fraction...)
	}
	trimmed := bytes.TrimRight(digits, "0")
	return bytes.TrimLeft(trimmed, "0"), n.exponent - len(n.fraction) + len(digits) - len(trimmed)
}

// appendCanonical writes the one spelling of the number's value. It is never much longer than the original.
func (n number) appendCanonical(out []byte) []byte {
	digits, exponent := n.significand()
	if len(digits) == 0 {
		return append(out, '0')
	}
	if n.negative {
		out = append(out, '-')
	}
	out = append(out, digits...)
	if exponent == 0 {
		return out
	}
	return strconv.AppendInt(append(out, 'e'), int64(exponent), 10)
}

// Int64 returns the value of a JSON number that is a whole number in range, however it is spelt (100, 100.0, 1e2).
func Int64(data []byte) (int64, bool) {
	data = bytes.TrimSpace(data)
	if Kind(data) != Number || Check(data) != nil {
		return 0, false
	}
	n := splitNumber(data)
	digits, exponent := n.significand()
	if len(digits) == 0 {
		return 0, true
	}
	const int64Digits = 19
	if exponent < 0 || len(digits)+exponent > int64Digits {
		return 0, false
	}
	text := string(digits) + strings.Repeat("0", exponent)
	if n.negative {
		text = "-" + text
	}
	if value, err := strconv.ParseInt(text, 10, 64); err == nil {
		return value, true
	}
	return 0, false
}
