// Package names spells users' names and text in paths and in SQL, so that text stays text.
package names

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"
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
		if c < ' ' || c == 0x7f || strings.IndexByte(`%/\=:*?[]{}`, c) >= 0 || i == 0 && (c == '@' || c == '.') {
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
	switch length := len(Escape(name)) + len(suffix); {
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

// Identifier quotes a name for SQL.
func Identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Literal quotes a text for SQL.
func Literal(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.ContainsRune(text, 0) {
		return "(" + strings.ReplaceAll(quoted, "\x00", "' || chr(0) || '") + ")"
	}
	return quoted
}

// Glob spells a path so that DuckDB takes none of it as a pattern.
func Glob(path string) string {
	return strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(path)
}

// Split reads a list of names between separators, any of which may be quoted as in SQL.
func Split(text string, separator byte) ([]string, error) {
	var parts []string
	for rest := text; ; rest = rest[1:] {
		var part string
		if trimmed := strings.TrimLeft(rest, " "); strings.HasPrefix(trimmed, `"`) {
			var closed bool
			part, rest, closed = CutQuoted(trimmed)
			if rest = strings.TrimLeft(rest, " "); !closed || rest != "" && rest[0] != separator {
				return nil, fault.Usage.Errorf(`%s: a quoted name must be whole, with "" for a quote inside it`, text)
			}
		} else {
			end := strings.IndexByte(rest+string(separator), separator)
			part, rest = strings.TrimSpace(rest[:end]), rest[end:]
		}
		if part == "" {
			return nil, fault.Usage.Errorf("%q has an empty name in it", text)
		}
		if parts = append(parts, part); rest == "" {
			return parts, nil
		}
	}
}

// CutQuoted reads the quoted text that starts with text's first byte, in which that byte is doubled.
func CutQuoted(text string) (content, rest string, closed bool) {
	quote := text[:1]
	for i := 1; i < len(text); i++ {
		if text[i] != quote[0] {
			continue
		}
		if i+1 == len(text) || text[i+1] != quote[0] {
			return strings.ReplaceAll(text[1:i], quote+quote, quote), text[i+1:], true
		}
		i++
	}
	return "", "", false
}

// Join undoes Split at dots, quoting only where it must.
func Join(parts ...string) string {
	spelled := make([]string, len(parts))
	for i, part := range parts {
		if spelled[i] = part; strings.ContainsAny(part, `.",`) || strings.TrimSpace(part) != part {
			spelled[i] = Identifier(part)
		}
	}
	return strings.Join(spelled, ".")
}

// Table names a table or a view.
type Table struct{ Schema, Name string }

// DefaultSchema is the schema of a name that gives none.
const DefaultSchema = "main"

// ParseTable reads "table" or "schema.table".
func ParseTable(text string) (Table, error) {
	parts, err := Split(text, '.')
	switch {
	case err != nil:
		return Table{}, err
	case len(parts) == 1:
		return Table{DefaultSchema, parts[0]}, nil
	case len(parts) == 2:
		return Table{parts[0], parts[1]}, nil
	}
	return Table{}, fault.Usage.Errorf(`%s has too many dots; write schema.table, and quote a name that holds a dot: "a.b"`, text)
}

// String is the name as ParseTable reads it.
func (t Table) String() string { return Join(t.Schema, t.Name) }

// SQL is the name, quoted.
func (t Table) SQL() string { return Identifier(t.Schema) + "." + Identifier(t.Name) }

// Fold is equal for names that clash.
func (t Table) Fold() Table { return Table{Fold(t.Schema), Fold(t.Name)} }

// CreateView is the statement that makes a view.
func CreateView(name Table, query string, columnNames []string) string {
	var columns string
	if len(columnNames) > 0 {
		quoted := make([]string, len(columnNames))
		for i, column := range columnNames {
			quoted[i] = Identifier(column)
		}
		columns = " (" + strings.Join(quoted, ", ") + ")"
	}
	if lastLine := query[strings.LastIndexByte(query, '\n')+1:]; strings.Contains(lastLine, "--") {
		query += "\n" // or the semicolon could be part of a comment
	}
	return "CREATE OR REPLACE VIEW " + name.SQL() + columns + " AS " + query + ";"
}

// IsWordRune reports whether a character can be part of a name in SQL without quotes.
func IsWordRune(r rune) bool {
	return r == '_' || r == '$' || r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r)
}
