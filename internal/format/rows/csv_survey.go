package rows

import (
	"bufio"
	"reflect"
	"slices"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

// survey is the outcome of reading a whole file with one layout.
type survey struct {
	layout   layout
	findings findings
	err      error
}

// findings are what the records under the header show.
type findings struct {
	fields []csvField
	signs  quoteSigns
	// emptyRows counts the rows with no value, and firstEmpty is the line of the first.
	emptyRows, firstEmpty int
}

// survey takes the file to have one quoting, and looks at all its values.
func (s *csvSource) survey(start layout, quotes quoting) (*csvFile, error) {
	start.quoting = quotes
	found, err := takePaddedSample(s.file, start).findHeader(s.options, s.columns)
	if err != nil {
		return nil, err
	}

	f := &csvFile{csvSource: s, layout: found, notices: s.file.encodingNotices()}
	if f.skipped > 0 && s.options.SkipRows == nil {
		f.add("took line %d for the header and passed over what stands above it; ‹skip_rows› overrides that%s", f.headerLine, oneColumnAdvice)
	}
	f.fields = newFields(found.header, s.columns)

	outcome, isKnown := s.recall(found, f.fields)
	if !isKnown {
		err = f.each(f.observe)
		outcome = survey{layout: found, findings: f.findings, err: err}
		s.surveys = append(s.surveys, outcome)
	}
	if outcome.err != nil {
		return nil, outcome.err
	}

	f.findings = outcome.findings
	return f, nil
}

// recall returns what a survey of these fields would find, if an earlier one has noted all of that.
func (s *csvSource) recall(l layout, fields []csvField) (survey, bool) {
	for _, earlier := range slices.Backward(s.surveys) {
		if !reflect.DeepEqual(earlier.layout, l) {
			continue
		}
		if earlier.err != nil { // it is about quotes or the number of fields, whatever the columns are
			return earlier, true
		}

		recalled, ok := recallFields(fields, earlier.findings.fields)
		earlier.findings.fields = recalled
		return earlier, ok
	}
	return survey{}, false
}

func (f *csvFile) observe(r record) error {
	if f.isEmptyRow(r) {
		if f.emptyRows == 0 {
			f.firstEmpty = r.line
		}
		f.emptyRows++
	}

	for i, c := range r.cells {
		f.signs.observe(r.line, c)
		if !f.isNull(c, nil) {
			f.fields[i].observe(r.line, c.text)
		}
	}
	return nil
}

// each calls visit with every record under the header, each with as many cells as that.
func (f *csvFile) each(visit func(record) error) error {
	return f.file.readChecked(func(text *bufio.Reader) error {
		scanner := f.scan(text)
		if !f.options.NoHeader {
			_, err := scanner.next()
			if err != nil {
				return ignoreEOF(err)
			}
		}

		for {
			r, err := scanner.next()
			if err != nil {
				return ignoreEOF(err)
			}
			if isSpacer := len(r.cells) < len(f.header) && r.filled() == 0; isSpacer {
				continue
			}

			r, err = f.fit(r)
			if err != nil {
				return err
			}
			err = visit(r)
			if err != nil {
				return err
			}
		}
	})
}

// fit gives a record the header's width, where only blank fields at the end of either differ.
func (f *csvFile) fit(r record) (record, error) {
	for len(r.cells) > len(f.header) && r.cells[len(r.cells)-1].isBlank() {
		r.cells = r.cells[:len(r.cells)-1]
	}
	for len(r.cells) < len(f.header) && f.header[len(r.cells)] == "" {
		r.cells = append(r.cells, cell{})
	}

	if len(r.cells) != len(f.header) {
		return record{}, fault.Invalid.Errorf(
			"line %d has %d fields, but line %d has %d, with %q between them; check the line's quotes, or see ‹delimiter›, ‹quote› and ‹skip_rows›",
			r.line, len(r.cells), f.headerLine, len(f.header), f.delimiter)
	}
	return r, nil
}
