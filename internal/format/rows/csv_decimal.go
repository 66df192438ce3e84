package rows

import (
	"strings"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// markSigns are the first number that needs a decimal point, as 1.5 does, the first that needs a
// decimal comma, and the first that the two marks read differently, as they do 1,234.
type markSigns struct{ point, comma, either place }

func (s *markSigns) observe(line int, text string) {
	if !strings.ContainsAny(text, ".,") {
		return
	}

	_, withPoint := plainNumber(text, '.')
	_, withComma := plainNumber(text, ',')
	switch {
	case withPoint && withComma:
		s.either.note(line, text)
	case withPoint:
		s.point.note(line, text)
	case withComma:
		s.comma.note(line, text)
	}
}

// isNumeric reports whether a field's values are numbers, or nearly all are, by one mark or the other.
func (field *csvField) isNumeric() bool {
	if field.wanted != nil {
		return schema.IsNumber(field.wanted)
	}
	return field.withPoint.isMostlyNumbers() || field.withComma.isMostlyNumbers()
}

// showsComma reports whether a value needs a decimal comma. Outside a semicolon file, 10.100.200.250
// in a new column is likelier an address than a number with points between its thousands.
func (field *csvField) showsComma(delimiter byte) bool {
	if field.marks.comma.hasComma() {
		return true
	}
	trustsPoints := delimiter == ';' || field.wanted != nil
	return field.marks.comma.isSet() && trustsPoints
}

// findDecimal returns the file's decimal mark, from the values that only one of the two explains.
func (f *csvFile) findDecimal() (byte, error) {
	if f.options.Decimal != "" {
		return f.options.decimal(), nil
	}

	var showsPoint, showsComma bool
	var doubt place
	var doubtedField string
	for i := range f.fields {
		field := &f.fields[i]
		if !field.isNumeric() {
			continue
		}

		showsPoint = showsPoint || field.marks.point.isSet()
		showsComma = showsComma || field.showsComma(f.delimiter)
		isMoreDoubtful := field.marks.either.hasComma() && !doubt.hasComma()
		if !doubt.isSet() || isMoreDoubtful {
			doubt = field.marks.either
			doubtedField = field.name
		}
	}

	// Where the comma is the decimal mark, spreadsheets put semicolons between fields.
	hasSemicolons := f.delimiter == ';'
	isUnsettled := showsPoint == showsComma && doubt.isSet()
	mayBeEuropean := showsComma || hasSemicolons || doubt.hasComma()
	if isUnsettled && mayBeEuropean {
		return 0, fault.Invalid.Errorf(
			"line %d, column %s: the mark in %s could be a decimal mark or stand between thousands; say which is the decimal mark with ‹decimal› . or ‹decimal› ,",
			doubt.line, doubtedField, doubt.text)
	}

	pointWins := showsPoint && !hasSemicolons
	if showsComma && !pointWins {
		return ',', nil
	}
	return '.', nil
}
