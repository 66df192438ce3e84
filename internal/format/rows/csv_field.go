package rows

import (
	"strings"

	"github.com/rlfs/rlfs/internal/model/schema"
)

// csvField is what the values of one field show of its type and spelling.
type csvField struct {
	name string
	// wanted is the table's column of this name, if there is one.
	wanted *schema.Column
	// withPoint and withComma are what the values are by each decimal mark. They stay empty if a column is wanted.
	withPoint, withComma guess

	marks markSigns
	dates dateSigns
	// code is the first value whose leading zeros a column of numbers would lose.
	code place
}

func newFields(header []string, columns []*schema.Column) []csvField {
	positions := positionsOf(columns)
	fields := make([]csvField, len(header))
	for i, name := range header {
		if name == "" {
			name = unnamed(i)
		}
		fields[i].name = name

		if at, ok := position(positions, []byte(name)); ok {
			fields[i].wanted = columns[at]
		}
	}
	return fields
}

// mayHoldNumbers reports whether the field is for a column of numbers, or for a new one that may still be such.
func (field *csvField) mayHoldNumbers() bool {
	if field.wanted != nil {
		return schema.IsNumber(field.wanted)
	}
	return !field.isSurelyText()
}

// mayHoldDates is mayHoldNumbers for dates and timestamps.
func (field *csvField) mayHoldDates() bool {
	if field.wanted != nil {
		return holdsDates(field.wanted)
	}
	return !field.isSurelyText()
}

func (field *csvField) isSurelyText() bool {
	return field.withPoint.isSurelyText() && field.withComma.isSurelyText()
}

func (field *csvField) observe(line int, text string) {
	text = strings.TrimSpace(text)
	if field.wanted == nil {
		field.withPoint.add(line, text, '.')
		field.withComma.add(line, text, ',')
	}

	if field.mayHoldNumbers() {
		field.marks.observe(line, text)
		if !field.code.isSet() && isCodeWithZeros(field.name, text) {
			field.code.note(line, text)
		}
	}
	if field.mayHoldDates() {
		field.dates.observe(line, text)
	}
}

// recallFields returns fields as they would be after observing the values that the earlier ones did.
// It fails if one of them needs what the earlier one did not note to the end.
func recallFields(fields, earlier []csvField) ([]csvField, bool) {
	recalled := make([]csvField, len(fields))
	for i, field := range fields {
		ok := field.recall(earlier[i])
		if !ok {
			return nil, false
		}
		recalled[i] = field
	}
	return recalled, true
}

func (field *csvField) recall(earlier csvField) bool {
	if field.wanted == nil {
		*field = earlier
		return earlier.wanted == nil
	}

	if field.mayHoldNumbers() {
		field.marks = earlier.marks
		field.code = earlier.code
		return earlier.mayHoldNumbers()
	}
	if field.mayHoldDates() {
		field.dates = earlier.dates
		return earlier.mayHoldDates()
	}
	return true
}
