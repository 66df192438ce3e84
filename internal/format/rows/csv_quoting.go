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
	doubled     = quoting{quote: '"', escape: '"'}
	backslashed = quoting{quote: '"', escape: '\\'}
	unquoted    = quoting{}
)

// quoteSigns are the first fields of a file, read one way, that bear on how it is quoted.
type quoteSigns struct {
	// These were quoted.
	multiline  place // holds a line ending
	backslash  place // holds what may be an escape
	innerQuote place // holds a quote
	needless   place // holds nothing that a TSV would quote

	// These were bare.
	opening    place // starts with a quote
	wellQuoted place // looks just as a writer that doubles quotes would make it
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
	if !s.needless.isSet() && !c.isBlank() && !strings.ContainsAny(c.text, "\t\r\n\"") {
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

// findQuoting surveys the file with the quoting that the options name. Without one it takes quotes to be
// doubled, unless another quoting explains the file better.
func (s *csvSource) findQuoting(start layout) (*csvFile, error) {
	if s.options.namesQuoting() {
		return s.survey(start, s.options.quoting())
	}

	usual, err := s.survey(start, doubled)
	if fault.Invalid.Is(err) {
		return s.surveyOtherQuotings(start, err)
	}
	if err != nil {
		return nil, err
	}
	return s.weighOtherQuotings(start, usual), nil
}

// weighOtherQuotings is for a file that doubled quotes make a table of. Where another quoting does too,
// with different values, the user is told. Each is tried only if some field shows that it would differ.
func (s *csvSource) weighOtherQuotings(start layout, usual *csvFile) *csvFile {
	if first := usual.signs.multiline; first.isSet() {
		plain, isTable := s.surveyUnquoted(start)
		isTable = isTable && len(plain.header) > 1 // any lines at all make a table of one column
		if isTable && plain.isUsuallyUnquoted() {
			return plain.withPlainQuotes()
		}
		if isTable {
			usual.add("the quoted field on line %d takes in lines that look like rows; if its quotes are plain text, pass ‹quote› none", first.line)
		}
	}

	if first := usual.signs.backslash; first.isSet() {
		_, err := s.survey(start, backslashed)
		if err == nil {
			usual.add(`took the backslashes on line %d for text; if they are escapes, as Spark writes them, pass ‹escape› '\'`, first.line)
		}
	}

	if first := usual.signs.needless; first.isSet() && usual.delimiter == '\t' && !usual.quotedHeader {
		usual.add("removed the quotes around %q on line %d; if the file's quotes are plain text, pass ‹quote› none",
			names.Abbreviate(first.text), first.line)
	}
	return usual
}

// surveyOtherQuotings returns the refusal that doubled quotes met with, unless another quoting explains it.
func (s *csvSource) surveyOtherQuotings(start layout, refusal error) (*csvFile, error) {
	escaped, err := s.survey(start, backslashed)
	if err == nil && escaped.signs.innerQuote.isSet() {
		escaped.add(`took \" for a quote, as on line %d, since the file cannot be read otherwise; ‹escape› '\' says so`,
			escaped.signs.innerQuote.line)
		return escaped, nil
	}

	plain, isTable := s.surveyUnquoted(start)
	if isTable && plain.isUsuallyUnquoted() && plain.signs.opening.isSet() {
		return plain.withPlainQuotes(), nil
	}
	return nil, refusal
}

// surveyUnquoted reports whether every line is a row, and nothing shows that the writer quoted fields.
func (s *csvSource) surveyUnquoted(start layout) (f *csvFile, isTable bool) {
	f, err := s.survey(start, unquoted)
	if err != nil {
		return nil, false
	}

	headerHasQuotes := slices.ContainsFunc(f.header, func(name string) bool { return strings.HasPrefix(name, `"`) })
	return f, !headerHasQuotes && !f.signs.wellQuoted.isSet()
}

// isUsuallyUnquoted reports whether the delimiter is one that writers choose so as to need no quotes.
func (f *csvFile) isUsuallyUnquoted() bool { return f.delimiter == '\t' || f.delimiter == '|' }

func (f *csvFile) withPlainQuotes() *csvFile {
	f.add(`took its quotes, as on line %d, for plain text, since that makes each line a row; ‹quote› none says so, and ‹quote› '"' overrides it`,
		f.signs.opening.line)
	return f
}
