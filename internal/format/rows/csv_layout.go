package rows

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// layout is how a CSV file is arranged.
type layout struct {
	syntax
	// quotesAll is set if every field is quoted, so that "" cannot stand out as empty text.
	quotesAll bool
	// skipped is how many lines stand above the header.
	skipped int
	// headerLine is that of the header, or of the first record if there is none.
	headerLine int
	// quotedHeader is set if any field on that line is quoted.
	quotedHeader bool
	// header has a name for each field, or "" for one without.
	header []string
}

const sampleRecords = 200

var errNoRecords = fault.Invalid.Errorf("it has no header and no rows")

func (l layout) scan(text *bufio.Reader) *csvScanner {
	s := &csvScanner{text: text, syntax: l.syntax}
	for s.line < l.skipped {
		if _, err := s.read(); err != nil {
			break
		}
	}
	return s
}

// sample is the first records of a file that are not blank, read one way.
type sample struct {
	layout
	records []record
	err     error
	// width is the usual number of fields, and regular how many records have it.
	width, regular int
}

func takeSample(file textFile, l layout) sample {
	s := sample{layout: l}
	s.err = file.read(func(text *bufio.Reader) error {
		for scanner, size := l.scan(text), 0; len(s.records) < sampleRecords && size < MaxLine; size += len(scanner.bytes) {
			r, err := scanner.next()
			if err != nil {
				return ignoreEOF(err)
			}
			if r.filled() > 0 {
				s.records = append(s.records, r)
			}
		}
		return nil
	})
	widths := map[int]int{}
	for _, r := range s.records {
		n := len(r.cells)
		if widths[n]++; widths[n] > s.regular || widths[n] == s.regular && n > s.width {
			s.width, s.regular = n, widths[n]
		}
	}
	return s
}

// known counts a record's cells that name a column.
func known(r record, columns []*schema.Column) (n int) {
	for _, c := range r.cells {
		if schema.Index(columns, strings.TrimSpace(c.text)) >= 0 {
			n++
		}
	}
	return n
}

// rank orders samples by how much they look like a table.
func (s sample) rank(columns []*schema.Column) []int {
	matched, divided, clean := 0, 0, 0
	for _, r := range s.records {
		matched = max(matched, known(r, columns))
	}
	if s.width > 1 {
		divided = s.regular
	}
	if s.err == nil {
		clean = 1
	}
	return []int{matched, divided, clean, s.width}
}

// findDelimiter returns the start of a layout: its delimiter, and the lines that are known to stand above the header.
func (s csvSource) findDelimiter() (layout, error) {
	l := layout{syntax: syntax{delimiter: s.options.delimiter(), quoting: s.options.quoting()}}
	if s.options.SkipRows != nil {
		l.skipped = *s.options.SkipRows
	} else {
		err := s.file.read(l.readSepLine)
		if err != nil {
			return l, err
		}
	}
	if l.delimiter != 0 {
		return l, nil
	}

	var best sample
	for i, delimiter := range []byte(",;\t|") {
		l.delimiter = delimiter
		candidate := s.bestSample(l)
		if i == 0 || candidate.beats(best, s.columns) {
			best = candidate
		}
	}

	l.delimiter = best.delimiter
	if s.namedTSV && len(best.records) > 0 && len(best.records[0].cells) == 1 {
		l.delimiter = '\t' // it may have one column, with commas in it
	}
	return l, nil
}

// bestSample keeps a stray quote from counting against the right delimiter.
func (s csvSource) bestSample(l layout) sample {
	best := takePaddedSample(s.file, l)
	if best.err == nil || s.options.namesQuoting() {
		return best
	}

	for _, other := range []quoting{backslashed, unquoted} {
		l.quoting = other
		candidate := takePaddedSample(s.file, l)
		if candidate.beats(best, s.columns) {
			best = candidate
		}
	}
	return best
}

func (s sample) beats(other sample, columns []*schema.Column) bool {
	return slices.Compare(s.rank(columns), other.rank(columns)) > 0
}

// takePaddedSample is takeSample for a file that may have a space after each delimiter.
func takePaddedSample(file textFile, l layout) sample {
	s := takeSample(file, l)
	if !s.isPadded() {
		return s
	}
	l.padded = true
	return takeSample(file, l)
}

// readSepLine takes the delimiter from the line "sep=;", which Excel reads and some programs write.
func (l *layout) readSepLine(text *bufio.Reader) error {
	if head, _ := text.Peek(6); len(head) == 6 && strings.EqualFold(string(head[:4]), "sep=") && strings.ContainsAny(string(head[5:]), "\r\n") {
		l.delimiter, l.skipped = cmp.Or(l.delimiter, head[4]), 1
	}
	return nil
}

func (s sample) isPadded() bool {
	at := slices.IndexFunc(s.records, func(r record) bool { return len(r.cells) == s.width })
	return s.width > 1 && !slices.ContainsFunc(s.records[at].cells[1:], func(c cell) bool { return !strings.HasPrefix(c.text, " ") })
}

func (s sample) findHeader(options Options, columns []*schema.Column) (layout, error) {
	l, at := s.layout, 0
	if len(s.records) == 0 && s.err != nil {
		return l, s.err
	}
	if len(s.records) == 0 {
		return l, errNoRecords
	}

	if options.SkipRows == nil && !options.NoHeader {
		at = s.headerPosition(columns)
	}
	header := s.records[at]
	if !options.NoHeader { // without one, the empty lines above may be rows
		l.skipped = header.line - 1
	}
	l.headerLine = header.line
	l.quotedHeader = slices.ContainsFunc(header.cells, func(c cell) bool { return c.quoted })
	l.quotesAll = !slices.ContainsFunc(s.records[at:], func(r record) bool {
		return slices.ContainsFunc(r.cells, func(c cell) bool { return !c.quoted })
	})
	var values int
	for i, c := range header.cells {
		name := strings.TrimSpace(c.text)
		if looksLikeValue(name) {
			values++
		}
		if options.NoHeader {
			if name = unnamed(i); i < len(columns) {
				name = columns[i].Name
			}
		}
		if first := slices.IndexFunc(l.header, func(other string) bool { return names.Fold(other) == names.Fold(name) }); name != "" && first >= 0 {
			return l, fault.Invalid.Errorf("line %d: fields %d and %d are both named %q; if that line is not the header, say how many lines stand above it with ‹skip_rows›", header.line, first+1, i+1, name)
		}
		l.header = append(l.header, name)
	}
	if options.SkipRows == nil && !options.NoHeader && known(header, columns) == 0 && values > 0 && (at > 0 || values*2 >= header.filled()) {
		return l, fault.Invalid.Errorf("line %d looks like values, not like column names; pass ‹no_header› if the file has none, or ‹skip_rows› with the number of lines above it (%d if this is it)%s", header.line, l.skipped, oneColumnAdvice)
	}
	return l, nil
}

// oneColumnAdvice is for a file whose only column has values with what looks like a delimiter in them.
const oneColumnAdvice = "; if the file has only one column, name a ‹delimiter› that it lacks"

func unnamed(position int) string { return fmt.Sprint("column", position) }

// headerPosition passes over a title and the like: the records above the one that names the most of
// the table's columns or, for a new table, those that fill few of the fields.
func (s sample) headerPosition(columns []*schema.Column) int {
	best, most, fullest := 0, 0, 0
	for i, r := range s.records {
		if n := known(r, columns); n > most && (most == 0 || most*2 < n) {
			best, most = i, n
		}
		if len(r.cells) == s.width {
			fullest = max(fullest, r.filled())
		}
	}
	if most > 0 && most*2 >= s.records[best].filled() {
		return best
	}
	for i, r := range s.records[:len(s.records)-1] {
		setApart := len(r.cells) < s.width && slices.ContainsFunc(s.records[i+1:min(i+8, len(s.records))], func(later record) bool {
			return len(later.cells) == s.width && later.line-r.line > slices.IndexFunc(s.records[i:], func(o record) bool { return o.line == later.line })
		})
		if !setApart && r.filled()*2 > fullest || len(r.cells) == 2 && s.width == 2 && r.cells[0].isBlank() {
			return i
		}
	}
	return len(s.records) - 1
}

func looksLikeValue(text string) bool {
	_, isNumber := scalar.ParseNumber(text)
	_, isDate := parseLocalDate(text)
	_, isMoment := scalar.ParseMoment(text)
	return isNumber || isDate || isMoment
}
