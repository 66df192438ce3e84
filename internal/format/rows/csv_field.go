package rows

import (
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// csvField is what the values of one field show of its type and spelling.
type csvField struct {
	// wanted is the table's column of this name, if there is one.
	wanted *schema.Column
	// guesses are what the values are with a decimal point, and with a decimal comma.
	guesses [2]guess
	// The first value that only a point explains, that only a comma does, and that they read differently.
	point, comma, either place
	dates                dateSigns
	// code is the first value whose leading zeros the table's column loses.
	code place
}

var decimalMarks = [2]byte{'.', ','}

func (field *csvField) observe(line int, text string) {
	isNew := field.wanted == nil
	if isNew {
		for i, mark := range decimalMarks {
			field.guesses[i].add(line, text, mark)
		}
		if field.guesses[0].hopeless() && field.guesses[1].hopeless() {
			return
		}
	}

	text = strings.TrimSpace(text)
	if isNew || schema.IsNumber(field.wanted) {
		field.observeMarks(line, text)
	}
	if isNew || holdsDates(field.wanted) {
		field.dates.observe(line, text)
	}
	if !isNew && field.code.line == 0 && LosesZeros(field.wanted, text) {
		field.code.note(line, text)
	}
}

func (field *csvField) observeMarks(line int, text string) {
	if !strings.ContainsAny(text, ".,") {
		return
	}

	_, withPoint := plainNumber(text, '.')
	_, withComma := plainNumber(text, ',')
	switch {
	case withPoint && withComma:
		field.either.note(line, text)
	case withPoint:
		field.point.note(line, text)
	case withComma:
		field.comma.note(line, text)
	}
}

// isNumeric reports whether a field's values are numbers, or nearly all are, by one mark or the other.
func (field *csvField) isNumeric() bool {
	if field.wanted != nil {
		return schema.IsNumber(field.wanted)
	}
	return slices.ContainsFunc(field.guesses[:], func(g guess) bool { return g.numbers*4 > g.values*3 })
}

// showsComma reports whether a value needs a decimal comma. Outside a semicolon file, 10.100.200.250
// in a new column is likelier an address than a number with points between its thousands.
func (field *csvField) showsComma(delimiter byte) bool {
	trustsPoints := delimiter == ';' || field.wanted != nil
	return strings.Contains(field.comma.text, ",") || field.comma.line > 0 && trustsPoints
}

// settleDecimal finds the file's decimal mark, from the values that only one of the two explains.
func (f *csvFile) settleDecimal() error {
	if f.options.Decimal != "" {
		f.decimal = f.options.decimal()
		return nil
	}

	var point, comma bool
	var either place
	var eitherField int
	for i := range f.fields {
		field := &f.fields[i]
		if !field.isNumeric() {
			continue
		}
		point = point || field.point.line > 0
		comma = comma || field.showsComma(f.delimiter)
		isMoreDoubtful := strings.Contains(field.either.text, ",") && !strings.Contains(either.text, ",")
		if either.line == 0 || isMoreDoubtful {
			either, eitherField = field.either, i
		}
	}

	unsettled := point == comma && either.line > 0
	mayBeEuropean := comma || f.delimiter == ';' || strings.Contains(either.text, ",")
	if unsettled && mayBeEuropean {
		return fault.Invalid.Errorf("line %d, column %s: the mark in %s could be a decimal mark or stand between thousands; say which is the decimal mark with ‹decimal› . or ‹decimal› ,",
			either.line, f.name(eitherField), either.text)
	}

	f.decimal = '.'
	if comma && (!point || f.delimiter == ';') {
		f.decimal = ','
	}
	return nil
}
