package rows

import (
	"strings"

	"github.com/rlfs/rlfs/internal/schema"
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
	// odd is the first value that is no number, and no date.
	oddNumber, oddDate place
}

// place is a value with its line.
type place struct {
	line int
	text string
}

func (p *place) note(line int, text string) {
	if p.line == 0 {
		*p = place{line, strings.Clone(text)}
	}
}

var (
	int64Column  = &schema.Column{Kind: schema.Int64}
	doubleColumn = &schema.Column{Kind: schema.Float64}
)

// hopeless reports whether so many values are text that more of them can teach nothing.
func (g *guess) hopeless() bool {
	return g.values-max(g.booleans, g.numbers, g.dates, g.clocks) > 100
}

// add takes a CSV field, which may be anything.
func (g *guess) add(line int, text string, s spelling) {
	if g.hopeless() {
		return
	}
	text = strings.TrimSpace(text)
	if plain, ok := plainNumber(text, s.decimal); ok && !isCode(plain) {
		g.addNumber(plain)
		g.oddDate.note(line, text)
		return
	}
	g.oddNumber.note(line, text)
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		g.values, g.booleans = g.values+1, g.booleans+1
		return
	}
	if _, ok := schema.ParseMoment(text); !ok {
		if date, ok := parseLocalDate(text); ok {
			text = date.iso(date.order())
		}
	}
	g.addText(line, clock24(text))
}

// isCode reports whether a numeral has what a number would lose: a leading zero or a plus sign.
func isCode(plain string) bool {
	digits := strings.TrimPrefix(plain, "-")
	return plain[0] == '+' || len(digits) > 1 && digits[0] == '0' && digits[1] != '.'
}

func (g *guess) addNumber(plain string) {
	g.values, g.numbers = g.values+1, g.numbers+1
	n, ok := schema.ParseNumber(plain)
	g.special = g.special || !ok
	g.wholeDigits, g.scale = max(g.wholeDigits, len(n.Digits)+n.Exponent), max(g.scale, -n.Exponent)
	g.fraction = g.fraction || strings.ContainsAny(plain, ".eE") || !ok
	g.notInt = g.notInt || len(plain) > 18 && !schema.Fits(int64Column, plain)
	g.notDouble = g.notDouble || (len(n.Digits) > 15 || n.Exponent > 200 || n.Exponent < -200) && !schema.Fits(doubleColumn, plain)
}

// addText takes text that may be an ISO 8601 date or time.
func (g *guess) addText(line int, text string) {
	g.values++
	switch m, ok := schema.ParseMoment(text); {
	case !ok || m.Finer || !m.HasDate && (m.HasZone || m.Nanos%1000 != 0 || strings.Count(text, ":") < 2):
		g.oddDate.note(line, text)
	case !m.HasDate:
		g.clocks++
	default:
		g.dates++
		g.withClock += count(m.HasClock)
		g.withZone += count(m.HasZone)
		g.withNanos += count(m.Nanos%1000 != 0)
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

// spoiler returns the value that kept a column of nearly all numbers, or dates, from being one.
func (g *guess) spoiler() (p place, what string) {
	switch {
	case g.numbers < g.values && g.numbers*4 > g.values*3:
		return g.oddNumber, "numbers"
	case g.dates < g.values && g.dates*4 > g.values*3:
		return g.oddDate, "dates"
	}
	return place{}, ""
}

// InferTexts returns the type that holds every one of some texts, such as the values of a Hive key.
func InferTexts(texts []string) *schema.Column {
	var g guess
	for _, text := range texts {
		if _, isNumber := schema.ParseNumber(text); isNumber && !strings.ContainsAny(text, ".eE+") {
			g.addNumber(text) // month=01 is a number
		} else if text == "true" || text == "false" {
			g.add(1, text, spelling{decimal: '.'})
		} else {
			g.addText(1, text)
		}
	}
	return g.column()
}
