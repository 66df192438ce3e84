package rows

import (
	"io"
	"slices"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// csvSource is a CSV file, with what the user has said of it.
type csvSource struct {
	file    *textFile
	options Options
	// columns are the table's, if it exists.
	columns []*schema.Column
	// namedTSV is set if the file's name promises tabs.
	namedTSV bool
	// surveys has each reading of the whole file so far, so that none is made twice.
	surveys []survey
}

// csvFile is a CSV file whose layout, and whose way of spelling values, are known.
type csvFile struct {
	*csvSource
	layout
	findings
	notices

	decimal byte
}

func (s *csvSource) open() (File, error) {
	start, err := s.findDelimiter()
	if err != nil {
		return nil, err
	}
	f, err := s.findQuoting(start)
	if err != nil {
		return nil, err
	}
	f.decimal, err = f.findDecimal()
	if err != nil {
		return nil, err
	}

	f.noteEmptyRows()
	f.noteLostZeros()
	return f, nil
}

func (f *csvFile) Reopen(columns []*schema.Column) (File, error) {
	source := *f.csvSource
	source.columns = columns
	source.surveys = slices.Clone(source.surveys)
	return source.open()
}

func (f *csvFile) noteLostZeros() {
	for _, field := range f.fields {
		if field.wanted != nil && field.code.isSet() {
			f.add("line %d, column %s: %s loses its leading zeros, since the column is %s",
				field.code.line, field.wanted.Name, field.code.text, schema.TypeSQL(field.wanted))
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

// guess is what a field's values are, with the file's decimal mark.
func (f *csvFile) guess(field int) *guess {
	if f.decimal == ',' {
		return &f.fields[field].withComma
	}
	return &f.fields[field].withPoint
}

// isUnused reports whether a field has neither a name nor a value, as after a trailing delimiter.
func (f *csvFile) isUnused(field int) bool {
	return f.header[field] == "" && f.fields[field].wanted == nil && f.guess(field).values == 0
}

func (f *csvFile) Columns() ([]*schema.Column, error) {
	var columns []*schema.Column
	for i, field := range f.fields {
		if f.isUnused(i) {
			continue
		}

		column := f.guess(i).column()
		column.Name = field.name
		columns = append(columns, column)
		if field.wanted == nil && !f.options.NamesType(column.Name) {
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
		at, isColumn := position(encoder.positions, []byte(field.name))
		if !isColumn && f.isUnused(i) {
			continue
		}
		if !isColumn {
			return nil, fault.Invalid.Errorf("line %d: %w", f.headerLine, ExtraColumn(field.name, encoder.columns))
		}

		s := newSpelling(f.options)
		s.decimal = f.decimal
		if s.dateOrder == "" && holdsDates(encoder.columns[at]) {
			order, err := field.dates.order(field.name, wholeFile)
			if err != nil {
				return nil, err
			}
			s.dateOrder = order
		}
		targets = append(targets, target{field: i, column: at, spelling: s})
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
