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
	values, booleans, numbers, dates, clocks int
	// What the numbers need.
	wholeDigits, scale          int
	fraction, notInt, notDouble bool
	special                     bool
	// What the dates need.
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
	case strings.EqualFold(text, "true") || strings.EqualFold(text, "false"):
		g.addBoolean(line, text)
	default:
		g.addText(line, text, asISO(text))
	}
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

	n, ok := scalar.ParseNumber(plain)
	g.special = g.special || !ok
	g.wholeDigits = max(g.wholeDigits, len(n.Digits)+n.Exponent)
	g.scale = max(g.scale, -n.Exponent)
	g.fraction = g.fraction || strings.ContainsAny(plain, ".eE") || !ok

	mayPassInt := len(plain) > 18
	mayPassDouble := len(n.Digits) > 15 || n.Exponent > 200 || n.Exponent < -200
	g.notInt = g.notInt || mayPassInt && !scalar.Fits(int64Column, plain)
	g.notDouble = g.notDouble || mayPassDouble && !scalar.Fits(doubleColumn, plain)
}

// addText takes text that may be a date or a time, with its spelling as ISO 8601.
func (g *guess) addText(line int, text, iso string) {
	g.values++
	g.oddNumber.note(line, text)
	g.oddBoolean.note(line, text)

	m, ok := scalar.ParseMoment(iso)
	isPlainClock := !m.HasZone && m.Nanos%1000 == 0 && strings.Count(iso, ":") >= 2
	switch {
	case ok && !m.Finer && m.HasDate:
		g.addDate(line, text, m)
	case ok && !m.Finer && isPlainClock:
		g.clocks++
		g.oddDate.note(line, text)
	default:
		g.oddDate.note(line, text)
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

func (g *guess) column() *schema.Column {
	kind := schema.Varchar
	switch all := g.values; {
	case all == 0:
		kind = schema.Null
	case g.booleans == all:
		kind = schema.Boolean
	case g.numbers == all && !g.fraction && !g.notInt:
		kind = schema.Int64
	case g.numbers == all && g.fraction && !g.notDouble:
		kind = schema.Float64
	case g.numbers == all && !g.special && g.wholeDigits+g.scale <= 38:
		return &schema.Column{Kind: schema.Decimal, Precision: 38, Scale: int32(g.scale)}
	case g.clocks == all:
		kind = schema.Time
	case g.dates != all:
	case g.withClock == 0:
		kind = schema.Date
	case g.withZone == all && g.withNanos == 0:
		kind = schema.TimestampTZ
	case g.withZone == 0 && g.withNanos == 0:
		kind = schema.Timestamp
	case g.withZone == 0:
		kind = schema.TimestampNS
	}
	return &schema.Column{Kind: kind}
}

// explainText tells the user why a column that looks like numbers, dates or booleans is taken as text.
func (g *guess) explainText(name string, told *notices) {
	const spoiled = "column %s has %s, but is taken as text because line %d has %q; see ‹null› and ‹type›"
	isHalf := func(count int) bool { return count*2 >= g.values }

	switch {
	case g.column().Kind != schema.Varchar:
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
