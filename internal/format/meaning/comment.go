package meaning

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// foreignComment starts the comment of a column whose type rlfs lacks.
const foreignComment = "stored form of "

// Comment is the comment by which a table's column records the meaning, or "" if its type does.
// Later files are held to that comment.
func (m Meaning) Comment() string {
	switch m.Sort {
	case Duration:
		return m.Unit.Comment()
	case Foreign:
		return foreignComment + m.Note
	default:
		return ""
	}
}

// IsRecorded reports whether a table's column has a comment that records a meaning.
func IsRecorded(c *schema.Column) bool {
	return schema.UnitOf(c) != "" || strings.HasPrefix(c.Comment, foreignComment)
}

// IsRecordedOn reports whether a table's column records this meaning. A user's own words may follow a semicolon.
func (m Meaning) IsRecordedOn(c *schema.Column) bool {
	return c.Comment == m.Comment() || strings.HasPrefix(c.Comment, m.Comment()+";")
}

// Clash is the error for values of this meaning in a column that records another.
func (m Meaning) Clash(path schema.Path, c *schema.Column) error {
	return fault.Invalid.Errorf("column %s is a %s, but the table's has the comment %s; convert it, or use another table",
		path, m.Comment(), names.Literal(c.Comment))
}

// HowToRecord is advice on giving a column the meaning.
func (m Meaning) HowToRecord(path schema.Path) string {
	return fmt.Sprintf("record that with rlfs comment ROOT TABLE ‹column› %s %s", shellescape.Quote(path.String()), shellescape.Quote(m.Comment()))
}

// OfForeignType is the meaning of a type that rlfs lacks. Equal parameters give equal notes, however they are spaced.
func OfForeignType(name, parameters string) Meaning {
	const longest = 200
	note := strings.TrimSpace(name + " " + canonical(parameters))

	// A note that must be shortened or cleaned ends with a digest, which keeps it apart from others.
	printable := strings.Map(printableRune, note)
	if len(note) > longest || printable != note {
		digest := sha256.Sum256([]byte(note))
		note = fmt.Sprintf("%s (%x)", names.Abbreviate(printable), digest[:4])
	}
	return Meaning{Sort: Foreign, Note: note}
}

// canonical spells JSON in one way, and an empty object as nothing. It leaves other text alone.
func canonical(parameters string) string {
	if !json.Valid([]byte(parameters)) {
		return parameters
	}

	decoder := json.NewDecoder(strings.NewReader(parameters))
	decoder.UseNumber()
	var value any
	err := decoder.Decode(&value)
	if err != nil {
		return parameters
	}

	sorted, _ := json.Marshal(value) // it came from JSON
	return string(bytes.TrimPrefix(sorted, []byte("{}")))
}

func printableRune(r rune) rune {
	if r == utf8.RuneError || !unicode.IsPrint(r) {
		return -1
	}
	return r
}
