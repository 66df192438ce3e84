package rows

import (
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/model/scalar"
)

// asciiMarks turns the spaces and the apostrophe that typesetters put between thousands into ', and their minus into -.
var asciiMarks = strings.NewReplacer("\u00a0", "'", "\u202f", "'", "\u2009", "'", "’", "'", "−", "-")

// plainNumber rewrites a numeral that has the given decimal mark, and perhaps marks between thousands.
// With no mark given, it takes only a numeral that is plain already.
func plainNumber(text string, decimal byte) (string, bool) {
	_, isPlain := scalar.ParseNumber(text)
	pointIsThousands := decimal == ',' && strings.Contains(text, ".")
	if isPlain && !pointIsThousands {
		return text, true
	}
	if isSpecialNumber(text) {
		return text, true
	}
	if decimal == 0 {
		return "", false
	}

	whole, fraction, hasFraction := strings.Cut(asciiMarks.Replace(text), string(decimal))
	digits := strings.TrimLeft(whole, "+-")
	groups := strings.Split(strings.ReplaceAll(digits, thousandsMark(decimal), "'"), "'")
	if !areThousands(groups) {
		return "", false
	}

	sign := whole[:len(whole)-len(digits)]
	plain := sign + strings.Join(groups, "")
	if hasFraction {
		plain += "." + fraction
	}
	_, ok := scalar.ParseNumber(plain)
	return plain, ok && !strings.Contains(fraction, ".")
}

func isNumeral(text string) bool {
	_, ok := plainNumber(strings.TrimSpace(text), 0)
	return ok
}

func isSpecialNumber(text string) bool {
	word := strings.TrimLeft(text, "+-")
	return strings.EqualFold(word, "nan") || strings.EqualFold(word, "inf") || strings.EqualFold(word, "infinity")
}

func thousandsMark(decimal byte) string {
	if decimal == ',' {
		return "."
	}
	return ","
}

// areThousands reports whether digits are not grouped, or are grouped as in 12'345'678.
func areThousands(groups []string) bool {
	if len(groups) == 1 {
		return true
	}
	first := groups[0]
	if first == "" || len(first) > 3 || first[0] == '0' {
		return false
	}
	return !slices.ContainsFunc(groups[1:], func(group string) bool { return len(group) != 3 })
}
