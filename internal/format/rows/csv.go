package rows

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// csvSource is a CSV file of which nothing is known yet.
type csvSource struct {
	file    textFile
	options Options
	// columns are the table's, if it exists.
	columns []*schema.Column
	// namedTSV is set if the file's name promises tabs.
	namedTSV bool
	// told is what the user is to be told so far.
	told notices
}

// csvFile is a CSV file that has been read once, to learn how it spells its values.
type csvFile struct {
	csvSource
	layout
	notices

	fields  []csvField
	signs   quoteSigns
	decimal byte
	// emptyRows counts the rows with no value, and firstEmpty is the line of the first.
	emptyRows, firstEmpty int
}

func (s csvSource) open() (*csvFile, error) {
	start, err := s.findDelimiter()
	if err != nil {
		return nil, err
	}

	var f *csvFile
	if s.options.namesQuoting() {
		f, err = s.survey(start, s.options.quoting())
	} else {
		f, err = s.surveyAnyQuoting(start)
	}
	if err != nil {
		return nil, err
	}

	f.noteEmptyRows()
	f.noteLostZeros()
	return f, f.settleDecimal()
}

// survey reads a whole file with one quoting.
func (s csvSource) survey(start layout, quotes quoting) (*csvFile, error) {
	start.quoting = quotes
	found, err := takePaddedSample(s.file, start).findHeader(s.options, s.columns)
	if err != nil {
		return nil, err
	}

	f := &csvFile{csvSource: s, layout: found, notices: slices.Clone(s.told), fields: make([]csvField, len(found.header))}
	if f.skipped > 0 && s.options.SkipRows == nil {
		f.add("took line %d for the header and passed over what stands above it; ‹skip_rows› overrides that%s", f.headerLine, oneColumnAdvice)
	}
	positions := positionsOf(s.columns)
	for i := range f.fields {
		at, ok := position(positions, []byte(f.name(i)))
		if ok {
			f.fields[i].wanted = s.columns[at]
		}
	}

	return f, f.each(f.observe)
}

func (f *csvFile) observe(r record) error {
	if f.isEmptyRow(r) {
		f.emptyRows++
		f.firstEmpty = cmp.Or(f.firstEmpty, r.line)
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
	return f.file.read(func(text *bufio.Reader) error {
		scanner := f.scan(text)
		for isHeader := !f.options.NoHeader; ; isHeader = false {
			r, err := scanner.next()
			if err != nil {
				return ignoreEOF(err)
			}

			isSpacer := len(r.cells) < len(f.header) && r.filled() == 0
			if isHeader || isSpacer {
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
		return r, fault.Invalid.Errorf("line %d has %d fields, but line %d has %d, with %q between them; check the line's quotes, or see ‹delimiter›, ‹quote› and ‹skip_rows›",
			r.line, len(r.cells), f.headerLine, len(f.header), f.delimiter)
	}
	return r, nil
}

// isEmptyRow reports whether a record could as well be a spreadsheet's unused row as a row of NULLs.
func (f *csvFile) isEmptyRow(r record) bool {
	for _, c := range r.cells {
		isEmptyText := c.quoted && (!f.quotesAll || len(r.cells) == 1)
		if isEmptyText || !c.isBlank() {
			return false
		}
	}
	return true
}

// keepsEmptyRows is true by default for a file of one column, which has no other way to write NULL.
func (f *csvFile) keepsEmptyRows() bool {
	if f.options.EmptyRows != "" {
		return f.options.EmptyRows == keepEmptyRows
	}
	return len(f.fields) == 1 && !f.fields[0].wanted.GetNotNull()
}

func (f *csvFile) noteEmptyRows() {
	switch {
	case f.emptyRows == 0 || f.options.EmptyRows != "":
	case f.keepsEmptyRows():
		f.add("took its empty lines for NULLs (%d, from line %d on), since it has one column; ‹empty_rows› skip passes over them", f.emptyRows, f.firstEmpty)
	case slices.ContainsFunc(f.fields, func(field csvField) bool { return field.wanted.GetNotNull() }):
		f.add("passed over its rows that have no value (%d, from line %d on)", f.emptyRows, f.firstEmpty)
	default:
		f.add("passed over its rows that have no value (%d, from line %d on); ‹empty_rows› keep loads them as NULLs", f.emptyRows, f.firstEmpty)
	}
}

func (f *csvFile) noteLostZeros() {
	for _, field := range f.fields {
		if field.code.line > 0 {
			f.add("line %d, column %s: %s loses its leading zeros, since the column is %s", field.code.line, field.wanted.Name, field.code.text, schema.TypeSQL(field.wanted))
		}
	}
}

// isNull reports whether a cell means NULL in a column, or if that is nil, in one that is not text.
func (f *csvFile) isNull(c cell, column *schema.Column) bool {
	if holdsText(column) && c.quoted && !f.quotesAll {
		return false
	}
	return c.text == "" || f.options.meansNull(c.text, column)
}

func (f *csvFile) name(field int) string { return cmp.Or(f.header[field], unnamed(field)) }

func (f *csvFile) guess(field int) *guess {
	return &f.fields[field].guesses[slices.Index(decimalMarks[:], f.decimal)]
}

// isUnused reports whether a field has neither a name nor a value, as after a trailing delimiter.
func (f *csvFile) isUnused(field int) bool {
	return f.header[field] == "" && f.fields[field].wanted == nil && f.guess(field).values == 0
}

func (f *csvFile) Columns() ([]*schema.Column, error) {
	var columns []*schema.Column
	for i := range f.fields {
		if f.isUnused(i) {
			continue
		}

		column := f.guess(i).column()
		column.Name = f.name(i)
		columns = append(columns, column)
		if f.fields[i].wanted == nil && !f.options.NamesType(column.Name) {
			f.guess(i).explainText(column.Name, &f.notices)
		}
	}
	return columns, nil
}

func (f *csvFile) Convert(encoder *Encoder, out io.Writer) error {
	targets, err := f.targets(encoder)
	if err != nil {
		return err
	}

	keepsEmptyRows := f.keepsEmptyRows()
	return f.each(func(r record) error {
		if !keepsEmptyRows && f.isEmptyRow(r) {
			return nil
		}

		err := f.encode(encoder, targets, r)
		if err != nil {
			return fault.Invalid.Errorf("line %d, %w", r.line, err)
		}
		_, err = out.Write(encoder.row)
		return err
	})
}

// target is the column that a field is for.
type target struct {
	field, column int
	spelling      spelling
}

func (f *csvFile) targets(encoder *Encoder) ([]target, error) {
	var wholeFile dateSigns
	for _, field := range f.fields {
		wholeFile.merge(field.dates)
	}

	var targets []target
	for i, field := range f.fields {
		at, ok := position(encoder.positions, []byte(f.name(i)))
		if !ok && f.isUnused(i) {
			continue
		}
		if !ok {
			return nil, fault.Invalid.Errorf("line %d: %w", f.headerLine, ExtraColumn(f.name(i), encoder.columns))
		}

		s := newSpelling(f.options)
		s.decimal = f.decimal
		if s.dateOrder == "" && holdsDates(encoder.columns[at]) {
			var err error
			s.dateOrder, err = field.dates.order(f.name(i), wholeFile)
			if err != nil {
				return nil, err
			}
		}
		targets = append(targets, target{i, at, s})
	}
	return targets, nil
}

func (f *csvFile) encode(encoder *Encoder, targets []target, r record) error {
	encoder.begin()
	for _, t := range targets {
		c := r.cells[t.field]
		err := encoder.cell(t.column, c.text, f.isNull(c, encoder.columns[t.column]), t.spelling)
		if err != nil {
			return err
		}
	}
	return encoder.end()
}

// ErrExtraColumn marks a column that the table lacks.
var ErrExtraColumn = errors.New("the table has no such column")

// ExtraColumn is the error for a column that is not among a table's.
func ExtraColumn(name string, columns []*schema.Column) error {
	return extraColumn(name, columns, "pass ‹add_columns›")
}

func extraColumn(name string, columns []*schema.Column, advice string) error {
	return fault.Invalid.Errorf("column %s: %w (it has %s); remove it, or %s", names.Abbreviate(name), ErrExtraColumn, schema.NameList(columns), advice)
}
