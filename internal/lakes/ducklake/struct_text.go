package ducklake

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

// In SQLite and PostgreSQL, an inlined struct is a text, in one of two spellings. Later releases of the extension write
// DuckDB's text of the value, as all do for a list or a map. That of DuckDB 1.5 writes SQL instead:
//
//	as text:  {'name': 'it\'s', 'day': 2026-01-02, 'tags': [a, b]}
//	as SQL:   {'name': 'it''s', 'day': CAST('2026-01-02' AS VARCHAR), 'tags': [a, b]}
//
// A cast reads only the first, and would take the second to say "its". So the second is spelled again as the first.

// respellStructsSQL is SQL for a value, which has some texts, as a cast can read it.
func respellStructsSQL(value string, texts []string) (string, error) {
	var cases strings.Builder
	for _, text := range texts {
		respelled, err := respellStruct(text)
		if err != nil {
			return "", err
		}
		if respelled != text { // in hex, since a text may have a NUL
			fmt.Fprintf(&cases, " WHEN decode(unhex('%x')) THEN decode(unhex('%x'))", text, respelled)
		}
	}

	if cases.Len() == 0 {
		return value, nil
	}
	return "(CASE " + value + cases.String() + " ELSE " + value + " END)", nil
}

func respellStruct(text string) (string, error) {
	p := &structSQL{rest: text}
	if !p.readStruct(0) || p.rest != "" {
		return text, nil
	}

	respelled := p.out.String()
	if respelled != text && !p.isSure {
		return "", fault.Invalid.Errorf("DuckLake stores a struct's text in two ways, and in %.200s two backslashes may stand for one or for two; run ducklake_flush_inlined_data", text)
	}
	return respelled, nil
}

// structSQL reads a struct that is spelled as SQL, and writes it as text. Its methods report whether the input fits.
type structSQL struct {
	rest string
	out  strings.Builder
	// isSure is set once something has been read that the other spelling never has.
	isSure bool
}

const (
	quotedPattern = `'((?:[^']|'')*)'`
	typePattern   = `[A-Z][A-Z_ ]*`
)

var (
	fieldName = regexp.MustCompile(`^` + quotedPattern + `: `)
	quoted    = regexp.MustCompile(`^` + quotedPattern)
	casts     = regexp.MustCompile(`^(?:CAST\(` + quotedPattern + ` AS ` + typePattern + `\)|` + quotedPattern + `::` + typePattern + `)`)
	withNULs  = regexp.MustCompile(`^CONCAT\((` + quotedPattern + `(?:, chr\(0\), ` + quotedPattern + `)+)\)`)
	allQuoted = regexp.MustCompile(quotedPattern)
	// bare is a number, a boolean or NULL.
	bare = regexp.MustCompile(`^(?:NULL|true|false|-?\d[\d.e+-]*)`)

	textEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`)
)

// maxNesting is beyond what any table's type has.
const maxNesting = 1000

// take passes over what a pattern matches, and returns its groups.
func (p *structSQL) take(pattern *regexp.Regexp) []string {
	match := pattern.FindStringSubmatch(p.rest)
	if match != nil {
		p.rest = p.rest[len(match[0]):]
	}
	return match
}

// keep copies a prefix to the output.
func (p *structSQL) keep(prefix string) bool {
	rest, found := strings.CutPrefix(p.rest, prefix)
	if found {
		p.rest = rest
		p.out.WriteString(prefix)
	}
	return found
}

func (p *structSQL) readStruct(depth int) bool {
	if depth > maxNesting || !p.keep("{") {
		return false
	}
	for {
		name := p.take(fieldName)
		if name == nil {
			return false
		}
		p.writeString(name[1])
		p.out.WriteString(": ")

		if !p.readValue(depth) {
			return false
		}
		if !p.keep(", ") {
			return p.keep("}")
		}
	}
}

func (p *structSQL) readValue(depth int) bool {
	if inside, isBraced := strings.CutPrefix(p.rest, "{"); isBraced && fieldName.MatchString(inside) {
		return p.readStruct(depth + 1)
	}
	if strings.HasPrefix(p.rest, "{") || strings.HasPrefix(p.rest, "[") {
		return p.keepListOrMap()
	}

	if match := p.take(casts); match != nil {
		p.isSure = true
		p.writeString(match[1] + match[2])
		return true
	}
	if match := p.take(withNULs); match != nil {
		var parts []string
		for _, part := range allQuoted.FindAllStringSubmatch(match[1], -1) {
			parts = append(parts, part[1])
		}
		p.isSure = true
		p.writeString(strings.Join(parts, "\x00"))
		return true
	}
	if match := p.take(quoted); match != nil {
		p.writeString(match[1])
		return true
	}

	word := bare.FindString(p.rest)
	return word != "" && p.keep(word)
}

// writeString takes what stands between SQL's quotes.
func (p *structSQL) writeString(inside string) {
	hasLoneBackslash := strings.Contains(strings.ReplaceAll(inside, `\\`, ""), `\`)
	p.isSure = p.isSure || hasLoneBackslash || strings.Contains(inside, "''")
	p.out.WriteString("'" + textEscapes.Replace(strings.ReplaceAll(inside, "''", "'")) + "'")
}

// keepListOrMap copies one, which is spelled as text already.
func (p *structSQL) keepListOrMap() bool {
	depth := 0
	inQuotes := false
	for i := 0; i < len(p.rest); i++ {
		switch c := p.rest[i]; {
		case inQuotes && c == '\\':
			i++
		case c == '\'':
			inQuotes = !inQuotes
		case inQuotes:
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
			if depth == 0 {
				return p.keep(p.rest[:i+1])
			}
		}
	}
	return false
}
