package rows

import (
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// quoting is how a field that holds a delimiter, a line ending or a quote is written.
type quoting struct {
	// escape stands before a quote inside a quoted field.
	quote, escape byte
}

var (
	// doubled is RFC 4180's, backslashed is Spark's, and a plain TSV is unquoted.
	doubled     = quoting{'"', '"'}
	backslashed = quoting{'"', '\\'}
	unquoted    = quoting{}
)

// quoteSigns are the first fields of a file, read one way, that bear on how it is quoted.
type quoteSigns struct {
	// Quoted fields: with a line ending, with what may be an escape, with a quote, and with nothing that needs quotes.
	multiline, backslash, innerQuote, needless place
	// Bare fields: one that starts with a quote, and one that looks just as a quoting writer makes them.
	opening, wellQuoted place
}

func (s *quoteSigns) observe(line int, c cell) {
	if !c.quoted {
		s.observeBare(line, c.text)
		return
	}

	if strings.ContainsAny(c.text, "\r\n") {
		s.multiline.note(line, c.text)
	}
	if strings.Contains(c.text, `\\`) || strings.Contains(c.text, `\"`) {
		s.backslash.note(line, c.text)
	}
	if strings.Contains(c.text, `"`) {
		s.innerQuote.note(line, c.text)
	}
	if s.needless.line == 0 && !c.isBlank() && !strings.ContainsAny(c.text, "\t\r\n\"") {
		s.needless.note(line, c.text)
	}
}

func (s *quoteSigns) observeBare(line int, text string) {
	inner, opens := strings.CutPrefix(text, `"`)
	if !opens {
		return
	}
	s.opening.note(line, text)

	inner, closes := strings.CutSuffix(inner, `"`)
	hasOnlyPairs := strings.Contains(inner, `""`) && !strings.Contains(strings.ReplaceAll(inner, `""`, ""), `"`)
	if closes && hasOnlyPairs {
		s.wellQuoted.note(line, text)
	}
}

// surveyAnyQuoting reads a file with doubled quotes, unless another quoting explains it better.
// Where two make a table of it, with different values, the user is told.
func (s csvSource) surveyAnyQuoting(start layout) (*csvFile, error) {
	usual, err := s.survey(start, doubled)
	if fault.Invalid.Is(err) {
		other := s.surveyOtherQuotings(start)
		if other != nil {
			return other, nil
		}
	}
	if err != nil {
		return nil, err
	}

	if first := usual.signs.multiline; first.line > 0 {
		plain, isTable := s.surveyUnquoted(start)
		isTable = isTable && len(plain.header) > 1 // any lines at all make a table of one column
		if isTable && plain.isUsuallyUnquoted() {
			return plain.withPlainQuotes(), nil
		}
		if isTable {
			usual.add("the quoted field on line %d takes in lines that look like rows; if its quotes are plain text, pass ‹quote› none", first.line)
		}
	}

	if first := usual.signs.backslash; first.line > 0 {
		_, err := s.survey(start, backslashed)
		if err == nil {
			usual.add(`took the backslashes on line %d for text; if they are escapes, as Spark writes them, pass ‹escape› '\'`, first.line)
		}
	}

	if first := usual.signs.needless; first.line > 0 && usual.delimiter == '\t' && !usual.quotedHeader {
		usual.add("removed the quotes around %q on line %d; if the file's quotes are plain text, pass ‹quote› none", names.Abbreviate(first.text), first.line)
	}
	return usual, nil
}

// surveyOtherQuotings returns nil unless a quoting explains why doubled quotes failed.
func (s csvSource) surveyOtherQuotings(start layout) *csvFile {
	escaped, err := s.survey(start, backslashed)
	if err == nil && escaped.signs.innerQuote.line > 0 {
		escaped.add(`took \" for a quote, as on line %d, since the file cannot be read otherwise; ‹escape› '\' says so`, escaped.signs.innerQuote.line)
		return escaped
	}

	plain, isTable := s.surveyUnquoted(start)
	if isTable && plain.isUsuallyUnquoted() && plain.signs.opening.line > 0 {
		return plain.withPlainQuotes()
	}
	return nil
}

// surveyUnquoted reports whether every line is a row, and nothing shows that the writer quoted fields.
func (s csvSource) surveyUnquoted(start layout) (f *csvFile, isTable bool) {
	f, err := s.survey(start, unquoted)
	if err != nil {
		return nil, false
	}
	headerHasQuotes := slices.ContainsFunc(f.header, func(name string) bool { return strings.HasPrefix(name, `"`) })
	return f, !headerHasQuotes && f.signs.wellQuoted.line == 0
}

// isUsuallyUnquoted reports whether the delimiter is one that writers choose so as to need no quotes.
func (f *csvFile) isUsuallyUnquoted() bool { return f.delimiter == '\t' || f.delimiter == '|' }

func (f *csvFile) withPlainQuotes() *csvFile {
	f.add(`took its quotes, as on line %d, for plain text, since that makes each line a row; ‹quote› none says so, and ‹quote› '"' overrides it`, f.signs.opening.line)
	return f
}
