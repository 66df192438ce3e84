package rows

import (
	"strings"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// guess narrows down the type of a column, value by value. It picks only a type that holds every
// value exactly, and text if there is none.
type guess struct {
	// values counts all but NULLs, and the others count those of each sort.
	values, booleans, numbers, dates, clocks int

	// The most digits that a number has before its point, and after it.
	wholeDigits, scale int
	// fraction is set if any number is not written as an integer, and special if any is NaN or infinite.
	fraction, special bool
	// notInt and notDouble are set if any number does not fit BIGINT, or DOUBLE.
	notInt, notDouble bool

	// How many dates have a time of day, an offset from UTC, and digits finer than a microsecond.
	withClock, withZone, withNanos int

	// The first value that is no number, no date, and no boolean.
	oddNumber, oddDate, oddBoolean place
	// The first date with an offset from UTC, and the first without.
	zoned, unzoned place
}

var (
	int64Column  = &schema.Column{Kind: schema.Int64}
	doubleColumn = &schema.Column{Kind: schema.Float64}
)

// isSurelyText reports whether so many values are text that more of them can teach nothing.
func (g *guess) isSurelyText() bool {
	return g.values-max(g.booleans, g.numbers, g.dates, g.clocks) > 100
}

func (g *guess) isMostlyNumbers() bool { return 4*g.numbers > 3*g.values }

// add takes a CSV field, which may be anything.
func (g *guess) add(line int, text string, decimal byte) {
	if g.isSurelyText() {
		return
	}

	text = strings.TrimSpace(text)
	plain, isNumber := plainNumber(text, decimal)
	switch {
	case isNumber && !isCode(plain):
		g.addNumber(line, plain)
	case isBoolean(text):
		g.addBoolean(line, text)
	default:
		g.addText(line, text, asISO(text))
	}
}

func isBoolean(text string) bool {
	return strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
}

// asISO rewrites a date or a time of day as ISO 8601, and leaves other text as it is.
func asISO(text string) string {
	_, isISO := scalar.ParseMoment(text)
	if isISO {
		return text
	}
	date, isLocal := parseLocalDate(text)
	if isLocal {
		return date.iso(date.order())
	}
	return clock24(text)
}

func (g *guess) addBoolean(line int, text string) {
	g.values++
	g.booleans++
	g.oddNumber.note(line, text)
	g.oddDate.note(line, text)
}

func (g *guess) addNumber(line int, plain string) {
	g.values++
	g.numbers++
	g.oddDate.note(line, plain)
	g.oddBoolean.note(line, plain)

	n, isFinite := scalar.ParseNumber(plain)
	g.wholeDigits = max(g.wholeDigits, len(n.Digits)+n.Exponent)
	g.scale = max(g.scale, -n.Exponent)
	if !isFinite {
		g.special = true
	}
	if !isFinite || strings.ContainsAny(plain, ".eE") {
		g.fraction = true
	}

	// Short numbers surely fit, which spares nearly all of them the exact test.
	if isLong := len(plain) > 18; isLong && !g.notInt {
		g.notInt = !scalar.Fits(int64Column, plain)
	}
	if isExtreme := len(n.Digits) > 15 || n.Exponent > 200 || n.Exponent < -200; isExtreme && !g.notDouble {
		g.notDouble = !scalar.Fits(doubleColumn, plain)
	}
}

// addText takes text that may be a date or a time, with its spelling as ISO 8601.
func (g *guess) addText(line int, text, iso string) {
	g.values++
	g.oddNumber.note(line, text)
	g.oddBoolean.note(line, text)

	m, ok := scalar.ParseMoment(iso)
	isExact := ok && !m.Finer
	if isExact && m.HasDate {
		g.addDate(line, text, m)
		return
	}

	g.oddDate.note(line, text)
	hasSeconds := strings.Count(iso, ":") >= 2 // 1:30 could as well be a score or a ratio
	if isExact && hasSeconds && !m.HasZone && m.Nanos%1000 == 0 {
		g.clocks++
	}
}

func (g *guess) addDate(line int, text string, m scalar.Moment) {
	g.dates++
	g.withClock += count(m.HasClock)
	g.withZone += count(m.HasZone)
	g.withNanos += count(m.Nanos%1000 != 0)
	if m.HasZone {
		g.zoned.note(line, text)
	} else {
		g.unzoned.note(line, text)
	}
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// column returns one without a name, of the narrowest type that holds every value.
func (g *guess) column() *schema.Column {
	switch g.values {
	case 0:
		return &schema.Column{Kind: schema.Null}
	case g.booleans:
		return &schema.Column{Kind: schema.Boolean}
	case g.numbers:
		return g.numberColumn()
	case g.clocks:
		return &schema.Column{Kind: schema.Time}
	case g.dates:
		return &schema.Column{Kind: g.dateKind()}
	}
	return &schema.Column{Kind: schema.Varchar}
}

func (g *guess) numberColumn() *schema.Column {
	const widest = 38
	switch {
	case !g.fraction && !g.notInt:
		return &schema.Column{Kind: schema.Int64}
	case g.fraction && !g.notDouble:
		return &schema.Column{Kind: schema.Float64}
	case !g.special && g.wholeDigits+g.scale <= widest:
		return &schema.Column{Kind: schema.Decimal, Precision: widest, Scale: int32(g.scale)}
	}
	return &schema.Column{Kind: schema.Varchar}
}

func (g *guess) dateKind() schema.Kind {
	switch {
	case g.withClock == 0:
		return schema.Date
	case g.withZone == g.dates && g.withNanos == 0:
		return schema.TimestampTZ
	case g.withZone == 0 && g.withNanos == 0:
		return schema.Timestamp
	case g.withZone == 0:
		return schema.TimestampNS
	}
	return schema.Varchar
}

// explainText tells the user why a column that looks like numbers, dates or booleans is taken as text.
func (g *guess) explainText(name string, told *notices) {
	if g.column().Kind != schema.Varchar {
		return
	}

	const spoiled = "column %s has %s, but is taken as text because line %d has %q; see ‹null› and ‹type›"
	isHalf := func(count int) bool { return count*2 >= g.values }
	switch {
	case g.numbers == g.values:
		told.add("column %s has numbers, but is taken as text because no type holds them all exactly", name)
	case g.dates == g.values && g.withZone == g.values:
		told.add("column %s has times, but is taken as text because TIMESTAMPTZ does not hold their nanoseconds", name)
	case g.dates == g.values:
		told.add("column %s has times, but is taken as text because line %d has an offset from UTC and line %d has none; see ‹type› and ‹time_zone›",
			name, g.zoned.line, g.unzoned.line)
	case isHalf(g.numbers):
		told.add(spoiled, name, "numbers", g.oddNumber.line, names.Abbreviate(g.oddNumber.text))
	case isHalf(g.dates):
		told.add(spoiled, name, "dates", g.oddDate.line, names.Abbreviate(g.oddDate.text))
	case isHalf(g.booleans):
		told.add(spoiled, name, "booleans", g.oddBoolean.line, names.Abbreviate(g.oddBoolean.text))
	}
}
