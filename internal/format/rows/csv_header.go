package rows

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

var errNoRecords = fault.Invalid.Errorf("it has no header and no rows")

// oneColumnAdvice is for a file whose only column has values with what looks like a delimiter in them.
const oneColumnAdvice = "; if the file has only one column, name a ‹delimiter› that it lacks"

// findHeader completes the sample's layout.
func (s sample) findHeader(options Options, columns []*schema.Column) (layout, error) {
	if len(s.records) == 0 && s.err != nil {
		return layout{}, s.err
	}
	if len(s.records) == 0 {
		return layout{}, errNoRecords
	}

	at := 0
	isGuess := options.SkipRows == nil && !options.NoHeader
	if isGuess {
		at = s.headerPosition(columns)
	}
	header := s.records[at]

	l := s.layout
	l.headerLine = header.line
	l.quotedHeader = slices.ContainsFunc(header.cells, func(c cell) bool { return c.quoted })
	l.quotesAll = !slices.ContainsFunc(s.records[at:], record.hasBareCell)
	if options.NoHeader { // the empty lines above the first record may be rows
		l.header = namesByPosition(len(header.cells), columns)
	} else {
		l.header = header.names()
		l.skipped = header.line - 1
	}

	err := l.checkNamesDiffer()
	if err != nil {
		return layout{}, err
	}
	if isGuess && header.namedColumns(columns) == 0 && header.looksLikeValues(at == 0) {
		return layout{}, fault.Invalid.Errorf(
			"line %d looks like values, not like column names; pass ‹no_header› if the file has none, or ‹skip_rows› with the number of lines above it (%d if this is it)%s",
			header.line, l.skipped, oneColumnAdvice)
	}
	return l, nil
}

// namesByPosition names the fields of a file that has no header.
func namesByPosition(width int, columns []*schema.Column) []string {
	header := make([]string, width)
	for i := range header {
		if i < len(columns) {
			header[i] = columns[i].Name
		} else {
			header[i] = unnamed(i)
		}
	}
	return header
}

func unnamed(position int) string { return fmt.Sprint("column", position) }

func (l layout) checkNamesDiffer() error {
	taken := map[string]int{}
	for i, name := range l.header {
		first, isTaken := taken[names.Fold(name)]
		if isTaken && name != "" {
			return fault.Invalid.Errorf(
				"line %d: fields %d and %d are both named %q; if that line is not the header, say how many lines stand above it with ‹skip_rows›",
				l.headerLine, first+1, i+1, name)
		}
		taken[names.Fold(name)] = i
	}
	return nil
}

// headerPosition passes over a title and the like.
func (s sample) headerPosition(columns []*schema.Column) int {
	if at, ok := s.recordThatNames(columns); ok {
		return at
	}
	return s.firstFullRecord()
}

// recordThatNames finds a record of which at least half is names of the table's columns. A later
// one must name more than twice as many as an earlier one, since values may happen to be such names.
func (s sample) recordThatNames(columns []*schema.Column) (at int, ok bool) {
	most := 0
	for i, r := range s.records {
		if named := r.namedColumns(columns); named > 2*most {
			at = i
			most = named
		}
	}
	return at, most > 0 && 2*most >= s.records[at].filled()
}

// firstFullRecord finds the first that fills more than half as many fields as the fullest row does.
func (s sample) firstFullRecord() int {
	fullest := 0
	for _, r := range s.records {
		if len(r.cells) == s.width {
			fullest = max(fullest, r.filled())
		}
	}

	for i, r := range s.records {
		isFull := 2*r.filled() > fullest && !s.isSetApart(i)
		isIndexAndColumn := s.width == 2 && len(r.cells) == 2 && r.cells[0].isBlank() // pandas gives its index no name
		if isFull || isIndexAndColumn {
			return i
		}
	}
	return len(s.records) - 1
}

// isSetApart reports whether a record is narrower than the table, and a blank line stands between it and the first rows.
func (s sample) isSetApart(at int) bool {
	const lookAhead = 8
	r := s.records[at]
	if len(r.cells) >= s.width {
		return false
	}

	for i := at + 1; i < min(at+lookAhead, len(s.records)); i++ {
		later := s.records[i]
		hasGap := later.line-r.line > i-at
		if hasGap && len(later.cells) == s.width {
			return true
		}
	}
	return false
}

func (r record) names() []string {
	header := make([]string, len(r.cells))
	for i, c := range r.cells {
		header[i] = strings.TrimSpace(c.text)
	}
	return header
}

// namedColumns counts the cells that name a column.
func (r record) namedColumns(columns []*schema.Column) int {
	named := 0
	for _, c := range r.cells {
		if schema.Index(columns, strings.TrimSpace(c.text)) >= 0 {
			named++
		}
	}
	return named
}

// looksLikeValues allows the first record of a file some names such as 2026. A later one, which is
// less sure to be the header, may have none.
func (r record) looksLikeValues(isFirst bool) bool {
	values := 0
	for _, name := range r.names() {
		if looksLikeValue(name) {
			values++
		}
	}

	if isFirst {
		return 2*values >= r.filled()
	}
	return values > 0
}

func looksLikeValue(text string) bool {
	_, isNumber := scalar.ParseNumber(text)
	_, isDate := parseLocalDate(text)
	_, isMoment := scalar.ParseMoment(text)
	return isNumber || isDate || isMoment
}
