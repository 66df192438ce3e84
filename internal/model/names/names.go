// Package names spells users' names and text in paths and in SQL, so that text stays text.
package names

import (
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

// MaxSegment is the longest name, in bytes, that tools expect in a path.
const MaxSegment = 255

// ViewSuffix ends the name of a view's file.
const ViewSuffix = ".view.sql"

// HiveNull is how Hive, Spark, Arrow and DuckDB spell NULL in a folder's name.
const HiveNull = "__HIVE_DEFAULT_PARTITION__"

// Escape spells a name as one segment of a path.
func Escape(name string) string {
	var out strings.Builder
	for i := range len(name) {
		c := name[i]
		isControl := c < ' ' || c == 0x7f
		isSpecial := strings.IndexByte(`%/\=:*?[]{}`, c) >= 0 // to URLs, paths, Hive's folders or globs
		isMark := c == '@' || c == '.'                        // which begin the tree's own names, and hidden files
		looksReserved := i == 0 && isMark
		if isControl || isSpecial || looksReserved {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}

// Unescape undoes Escape. It refuses any other spelling, so that one thing has one path.
func Unescape(segment string) (string, bool) {
	name, err := url.PathUnescape(segment)
	return name, err == nil && Escape(name) == segment
}

// Check refuses a name that could not be shown in a path, with the suffix after it, or used in SQL.
func Check(what, name, suffix string) error {
	length := len(Escape(name)) + len(suffix)
	switch {
	case name == "":
		return fault.Invalid.Errorf("a %s needs a name", what)
	case !utf8.ValidString(name) || strings.ContainsRune(name, 0):
		return fault.Invalid.Errorf("the %s name %q is not UTF-8 text without NUL", what, name)
	case length > MaxSegment:
		return fault.Invalid.Errorf("the %s name %q takes %d bytes in a path, over the limit of %d; shorten it", what, Abbreviate(name), length, MaxSegment)
	}
	return nil
}

// Abbreviate shortens a text for a message.
func Abbreviate(text string) string {
	const most = 60
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

// Fold is equal for names that clash. Like DuckDB, it ignores the case of ASCII letters only.
func Fold(name string) string {
	folded := []byte(name)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c + 'a' - 'A'
		}
	}
	return string(folded)
}

// Distinct numbers each name that repeats an earlier one: a, a_1, a_2.
func Distinct(given []string) []string {
	distinct := make([]string, len(given))
	taken := map[string]bool{}
	for i, name := range given {
		distinct[i] = name
		for n := 1; taken[distinct[i]]; n++ {
			distinct[i] = fmt.Sprint(name, "_", n)
		}
		taken[distinct[i]] = true
	}
	return distinct
}
