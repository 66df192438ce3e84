package rows

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/fault"
	"github.com/rlfs/rlfs/internal/names"
	"github.com/rlfs/rlfs/internal/schema"
)

// csvFile is a CSV file that has been read once, to learn how it spells its values.
type csvFile struct {
	file    textFile
	options Options
	layout
	fields  []csvField
	decimal byte
	*notices
}

type csvField struct {
	// wanted is the table's column of this name, if there is one.
	wanted *schema.Column
	// guesses are what the values are with a decimal point, and with a decimal comma.
	guesses [2]guess
	// The first value that only a point explains, that only a comma does, and that they read differently.
	point, comma, either place
	// The first date that must be day first, and month first.
	dmy, mdy place
}

var decimalMarks = [2]byte{'.', ','}

func openCSV(file textFile, options Options, columns []*schema.Column, told *notices) (f *csvFile, err error) {
	f = &csvFile{file: file, options: options, notices: told}
	if f.layout, err = findLayout(file, options, columns); err != nil {
		return nil, err
	}
	if f.skipped > 0 && options.SkipRows == nil {
		f.add("took line %d for the header and passed over what stands above it; --skip-rows overrides that", f.skipped+1)
	}
	f.fields = make([]csvField, len(f.header))
	for i, name := range f.header {
		if at := schema.Index(columns, cmp.Or(name, unnamed(i))); at >= 0 {
			f.fields[i].wanted = columns[at]
		}
	}
	err = f.each(func(r record) error {
		for i, c := range r.cells {
			if !f.isNull(c, nil) {
				f.fields[i].observe(r.line, c.text)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return f, f.settleDecimal()
}

// each calls visit with every record that has a value, each with as many cells as the header.
func (f *csvFile) each(visit func(record) error) error {
	return f.file.read(func(text *bufio.Reader) error {
		scanner := f.scan(text)
		for isHeader := !f.options.NoHeader; ; isHeader = false {
			r, err := scanner.next()
			if err != nil {
				return ignoreEOF(err)
			}
			if isHeader || r.filled() == 0 && (len(r.cells) > 1 || len(f.header) > 1 || !r.cells[0].quoted) {
				continue
			}
			for len(r.cells) > len(f.header) && r.cells[len(r.cells)-1].isBlank() {
				r.cells = r.cells[:len(r.cells)-1]
			}
			for len(r.cells) < len(f.header) && f.header[len(r.cells)] == "" {
				r.cells = append(r.cells, cell{})
			}
			if len(r.cells) != len(f.header) {
				return fault.Invalid.Errorf("line %d has %d fields, but the header on line %d has %d, with %q between them; check the line's quotes, or see --delimiter and --skip-rows",
					r.line, len(r.cells), f.skipped+1, len(f.header), f.delimiter)
			}
			if err := visit(r); err != nil {
				return err
			}
		}
	})
}

// isNull reports whether a cell means NULL in a column, or if that is nil, in one that is not text.
func (f *csvFile) isNull(c cell, column *schema.Column) bool {
	isText := column != nil && (column.Kind == schema.Varchar || column.Kind == schema.Blob)
	if isText && c.quoted && !f.quotesAll {
		return false
	}
	return c.text == "" || !isText && c.isBlank() || slices.Contains(f.options.Nulls, strings.TrimSpace(c.text))
}

func (field *csvField) observe(line int, text string) {
	isNew := field.wanted == nil
	if isNew {
		for i, mark := range decimalMarks {
			field.guesses[i].add(line, text, spelling{decimal: mark})
		}
		if field.guesses[0].hopeless() && field.guesses[1].hopeless() {
			return
		}
	}
	text = strings.TrimSpace(text)
	if (isNew || schema.IsNumber(field.wanted)) && strings.ContainsAny(text, ".,") {
		_, withPoint := plainNumber(text, '.')
		switch _, withComma := plainNumber(text, ','); {
		case withPoint && withComma:
			field.either.note(line, text)
		case withPoint:
			field.point.note(line, text)
		case withComma:
			field.comma.note(line, text)
		}
	}
	if (isNew || !schema.IsNumber(field.wanted) && schema.FamilyOf(field.wanted) != schema.Other) && len(text) >= 8 && strings.ContainsAny(text[1:3], "-/.") {
		switch date, _ := parseLocalDate(text); date.order() {
		case "dmy":
			field.dmy.note(line, text)
		case "mdy":
			field.mdy.note(line, text)
		}
	}
}

// isNumeric reports whether a field's values are numbers, or nearly all are, by one mark or the other.
func (field *csvField) isNumeric() bool {
	if field.wanted != nil {
		return schema.IsNumber(field.wanted)
	}
	return slices.ContainsFunc(field.guesses[:], func(g guess) bool { return g.numbers*4 > g.values*3 })
}

// settleDecimal finds the file's decimal mark, from the values that only one of the two explains.
func (f *csvFile) settleDecimal() error {
	var point, comma bool
	var either place
	var eitherField int
	for i := range f.fields {
		if field := &f.fields[i]; field.isNumeric() {
			point = point || field.point.line > 0
			// Outside a semicolon file, 10.100.200.250 is likelier an address than a number.
			comma = comma || strings.Contains(field.comma.text, ",") || field.comma.line > 0 && (f.delimiter == ';' || field.wanted != nil)
			if either.line == 0 || !strings.Contains(either.text, ",") && strings.Contains(field.either.text, ",") {
				either, eitherField = field.either, i
			}
		}
	}
	switch f.decimal = '.'; {
	case f.options.Decimal != "":
		f.decimal = f.options.Decimal[0]
	case point == comma && either.line > 0 && (point || f.delimiter == ';' || strings.Contains(either.text, ",")):
		return fault.Invalid.Errorf("line %d, column %s: the mark in %s could be a decimal mark or stand between thousands; say which is the decimal mark with --decimal . or --decimal ,",
			either.line, f.name(eitherField), either.text)
	case comma && (!point || f.delimiter == ';'):
		f.decimal = ','
	}
	return nil
}

func (f *csvFile) name(field int) string { return cmp.Or(f.header[field], unnamed(field)) }

func (f *csvFile) guess(field int) *guess {
	return &f.fields[field].guesses[slices.Index(decimalMarks[:], f.decimal)]
}

// dateOrder is what a field's own dates show, or else what all the file's agree on.
func (f *csvFile) dateOrder(field int) (string, error) {
	if own := &f.fields[field]; f.options.DateOrder == "" && own.dmy.line > 0 && own.mdy.line > 0 {
		return "", fault.Invalid.Errorf("column %s has the day first on line %d (%s) and the month first on line %d (%s); write its dates one way",
			f.name(field), own.dmy.line, own.dmy.text, own.mdy.line, own.mdy.text)
	}
	shown := func(fields []csvField) string {
		dmy := slices.ContainsFunc(fields, func(f csvField) bool { return f.dmy.line > 0 })
		mdy := slices.ContainsFunc(fields, func(f csvField) bool { return f.mdy.line > 0 })
		return map[[2]bool]string{{true, false}: "dmy", {false, true}: "mdy"}[[2]bool{dmy, mdy}]
	}
	return cmp.Or(f.options.DateOrder, shown(f.fields[field:field+1]), shown(f.fields)), nil
}

// isUnused reports whether a field has neither a name nor a value, as after a trailing delimiter.
func (f *csvFile) isUnused(field int) bool {
	return f.header[field] == "" && f.fields[field].wanted == nil && f.guess(field).values == 0
}

func (f *csvFile) Columns() (columns []*schema.Column, err error) {
	for i := range f.fields {
		if f.isUnused(i) {
			continue
		}
		column := f.guess(i).column()
		column.Name, columns = f.name(i), append(columns, column)
		if odd, what := f.guess(i).spoiler(); odd.line > 0 && f.options.Types[column.Name] == "" {
			f.add("column %s is mostly %s, but is taken as text because line %d has %q; see --null and --type",
				column.Name, what, odd.line, names.Abbreviate(odd.text))
		}
	}
	return columns, nil
}

func (f *csvFile) Convert(encoder *Encoder, out io.Writer) error {
	positions, spellings := make([]int, len(f.fields)), make([]spelling, len(f.fields))
	for i := range f.fields {
		if positions[i] = schema.Index(encoder.columns, f.name(i)); positions[i] < 0 && !f.isUnused(i) {
			return fault.Invalid.Errorf("line %d: %w", f.skipped+1, ExtraColumn(f.name(i), encoder.columns))
		}
		spellings[i] = newSpelling(f.options)
		spellings[i].decimal = f.decimal
		if positions[i] >= 0 && schema.FamilyOf(encoder.columns[positions[i]]) != schema.Other {
			var err error
			if spellings[i].dateOrder, err = f.dateOrder(i); err != nil {
				return err
			}
		}
	}
	return f.each(func(r record) (err error) {
		encoder.begin()
		for i, c := range r.cells {
			if at := positions[i]; at >= 0 && err == nil {
				err = encoder.cell(at, c.text, f.isNull(c, encoder.columns[at]), spellings[i])
			}
		}
		if err = cmp.Or(err, encoder.end()); err != nil {
			return fault.Invalid.Errorf("line %d, %w", r.line, err)
		}
		_, err = out.Write(encoder.row)
		return err
	})
}

// ErrExtraColumn marks a column that the table lacks.
var ErrExtraColumn = errors.New("the table has no such column")

// ExtraColumn is the error for a column that is not among a table's.
func ExtraColumn(name string, columns []*schema.Column) error {
	return fault.Invalid.Errorf("column %s: %w (it has %s); remove it, or pass --add-columns", names.Abbreviate(name), ErrExtraColumn, schema.NameList(columns))
}
