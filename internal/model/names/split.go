package names

import (
	"strings"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Split reads a list of names between separators, any of which may be quoted as in SQL.
func Split(text string, separator byte) ([]string, error) {
	var parts []string
	remaining := text
	for {
		part, rest, ok := cutName(remaining, separator)
		if !ok {
			return nil, fault.Usage.Errorf(`%s: a quoted name must be whole, with "" for a quote inside it`, text)
		}
		if part == "" {
			return nil, fault.Usage.Errorf("%q has an empty name in it", text)
		}

		parts = append(parts, part)
		if rest == "" {
			return parts, nil
		}
		remaining = rest[1:]
	}
}

// cutName reads the first name of a list. The rest is empty, or starts with the separator.
func cutName(text string, separator byte) (name, rest string, ok bool) {
	trimmed := strings.TrimLeft(text, " ")
	if !strings.HasPrefix(trimmed, `"`) {
		end := strings.IndexByte(text, separator)
		if end < 0 {
			end = len(text)
		}
		return strings.TrimSpace(text[:end]), text[end:], true
	}

	name, rest, closed := CutQuoted(trimmed)
	rest = strings.TrimLeft(rest, " ")
	endsHere := rest == "" || rest[0] == separator
	return name, rest, closed && endsHere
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
		i++ // past the second of a doubled quote
	}
	return "", "", false
}

// Join undoes Split at dots, quoting only where it must.
func Join(parts ...string) string {
	spelled := make([]string, len(parts))
	for i, part := range parts {
		spelled[i] = part
		if strings.ContainsAny(part, `.",`) || strings.TrimSpace(part) != part {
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
	if err != nil {
		return Table{}, err
	}
	switch len(parts) {
	case 1:
		return Table{Schema: DefaultSchema, Name: parts[0]}, nil
	case 2:
		return Table{Schema: parts[0], Name: parts[1]}, nil
	}
	return Table{}, fault.Usage.Errorf(`%s has too many dots; write schema.table, and quote a name that holds a dot: "a.b"`, text)
}

// String is the name as ParseTable reads it.
func (t Table) String() string { return Join(t.Schema, t.Name) }

// SQL is the name, quoted.
func (t Table) SQL() string { return Identifier(t.Schema) + "." + Identifier(t.Name) }

// Fold is equal for names that clash.
func (t Table) Fold() Table { return Table{Schema: Fold(t.Schema), Name: Fold(t.Name)} }
