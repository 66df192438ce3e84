package schema

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// DefaultGeo is the GeoParquet metadata of a geometry column that names no coordinate system.
const DefaultGeo = `{"encoding":"WKB"}`

// parser reads the little of SQL that declares columns. It stops at its first error.
type parser struct {
	whole, rest string
	err         error
}

// ParseType reads a type as DuckDB spells it.
func ParseType(text string) (*Column, error) {
	p := &parser{whole: text, rest: text}
	column := p.columnType(0)
	return column, p.finish()
}

// ParseColumns reads the columns of a CREATE TABLE statement: name TYPE [NOT NULL] [DEFAULT literal], ….
func ParseColumns(text string) ([]*Column, error) {
	p := &parser{whole: text, rest: text}
	var columns []*Column
	for more := true; more && p.err == nil; more = p.take(",") && strings.TrimSpace(p.rest) != "" {
		column := p.field(0)
		for p.constraint(column) {
		}
		columns = append(columns, column)
	}
	return columns, p.finish()
}

func (p *parser) finish() error {
	if strings.TrimSpace(p.rest) != "" {
		p.expected("a comma or the end")
	}
	return p.err
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
	p.rest = ""
}

func (p *parser) expected(what string) {
	found := "the end"
	if rest := strings.TrimSpace(p.rest); rest != "" {
		found = strconv.Quote(names.Abbreviate(rest))
	}
	p.fail(fault.Usage.Errorf("in %q: expected %s, but found %s", names.Abbreviate(p.whole), what, found))
}

func isWordRune(r rune) bool {
	return r == '_' || r == '$' || r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r)
}

func (p *parser) span(in func(rune) bool) string {
	text := strings.TrimSpace(p.rest)
	p.rest = strings.TrimLeftFunc(text, in)
	return text[:len(text)-len(p.rest)]
}

// take consumes a run of keywords or one sign, if it comes next.
func (p *parser) take(tokens ...string) bool {
	before := p.rest
	for _, token := range tokens {
		var found bool
		if isWordRune(rune(token[0])) {
			found = strings.EqualFold(p.span(isWordRune), token)
		} else {
			p.rest, found = strings.CutPrefix(strings.TrimSpace(p.rest), token)
		}
		if !found {
			p.rest = before
			return false
		}
	}
	return true
}

func (p *parser) need(sign string) {
	if !p.take(sign) {
		p.expected(strconv.Quote(sign))
	}
}

func (p *parser) quoted(quote string) (string, bool) {
	text := strings.TrimSpace(p.rest)
	if !strings.HasPrefix(text, quote) {
		return "", false
	}
	content, rest, closed := names.CutQuoted(text)
	if !closed {
		p.expected("a closing " + quote)
	}
	p.rest = rest
	return content, true
}

func (p *parser) name() string {
	name, quoted := p.quoted(`"`)
	if !quoted {
		if name = p.span(isWordRune); name == "" {
			p.expected("a column's name")
		}
	}
	return name
}

func (p *parser) number() int32 {
	before := p.rest
	n, err := strconv.ParseInt(p.span(unicode.IsDigit), 10, 32)
	if err != nil {
		p.rest = before
		p.expected("a number")
	}
	return int32(n)
}

func (p *parser) field(depth int) *Column {
	name := p.name()
	return named(name, p.columnType(depth))
}

func named(name string, c *Column) *Column {
	c.Name = name
	return c
}

// ListOf is the type of a list.
func ListOf(element *Column) *Column {
	return &Column{Kind: List, Children: []*Column{named(ElementName, element)}}
}

// MapOf is the type of a map.
func MapOf(key, value *Column) *Column {
	return &Column{Kind: Map, Children: []*Column{named(KeyName, key), named(ValueName, value)}}
}

func (p *parser) columnType(depth int) *Column {
	if depth > MaxDepth {
		p.fail(fault.Invalid.Errorf("a type is nested deeper than the limit of %d", MaxDepth))
		return &Column{}
	}
	c := &Column{Kind: p.kind()}
	switch c.Kind {
	case Struct:
		p.need("(")
		for more := true; more; more = p.take(",") {
			c.Children = append(c.Children, p.field(depth+1))
		}
		p.need(")")
	case Map:
		p.need("(")
		key := p.columnType(depth + 1)
		p.need(",")
		c = MapOf(key, p.columnType(depth+1))
		p.need(")")
	case Geometry:
		c.Geo = DefaultGeo
	default:
		p.parameters(c)
	}
	for ; p.take("["); depth++ {
		if depth == MaxDepth {
			return p.columnType(depth + 1)
		}
		p.need("]")
		c = ListOf(c)
	}
	return c
}

func (p *parser) parameters(c *Column) {
	if c.Kind == Decimal {
		c.Precision, c.Scale = 18, 3
	}
	if (c.Kind == Decimal || c.Kind == Varchar) && p.take("(") { // a text's length binds nothing, as in DuckDB
		precision, scale := p.number(), int32(0)
		if c.Kind == Decimal {
			if p.take(",") {
				scale = p.number()
			}
			c.Precision, c.Scale = precision, scale
		}
		p.need(")")
	}
}

var unsupportedTypes = map[string]string{
	"hugeint uhugeint int128 uint128 bignum varint": "Parquet cannot hold it exactly; use DECIMAL(38,0) or VARCHAR",
	"enum bit bitstring":                            "Parquet readers would see text; use VARCHAR",
	"union variant":                                 "its Parquet form differs from file to file; use JSON or a STRUCT",
}

func (p *parser) kind() Kind {
	before := p.rest
	word := strings.ToLower(p.span(isWordRune))
	switch {
	case word == "timestamp" && p.take("with", "time", "zone"):
		return TimestampTZ
	case word == "time" && p.take("with", "time", "zone"):
		return TimeTZ
	case word == "int8": // eight bytes in SQL, though eight bits in DuckLake
		return Int64
	}
	_ = p.take("without", "time", "zone") || word == "double" && p.take("precision")
	for kind, t := range kinds {
		if t.lake != "" && kind != List && (word == t.lake || word == strings.ToLower(t.sql) || slices.Contains(strings.Fields(t.aliases), word)) {
			return kind
		}
	}
	for words, reason := range unsupportedTypes {
		if slices.Contains(strings.Fields(words), word) {
			p.fail(fault.Invalid.Errorf("the type %s is refused: %s", strings.ToUpper(word), reason))
		}
	}
	p.rest = before
	p.expected("a type, such as BIGINT, VARCHAR, DECIMAL(12,2) or TIMESTAMP")
	return Null
}

func (p *parser) constraint(c *Column) bool {
	switch {
	case p.take("not", "null"):
		c.NotNull = true
	case p.take("null"):
	case p.take("default"):
		if text, isNull := p.literal(); !isNull && p.err == nil {
			if err := SetDefault(c, text); err != nil {
				p.fail(err)
			}
		}
	case p.take("primary"), p.take("unique"), p.take("check"), p.take("references"):
		p.fail(fault.Usage.Errorf("column %s: NOT NULL is the only constraint that a table can have", c.Name))
	default:
		return false
	}
	return true
}

const constantDefault = "a constant as the default, with text in single quotes"

// literal reads a number, TRUE, FALSE, NULL, or quoted text with or without a type's name before it.
func (p *parser) literal() (text string, isNull bool) {
	if p.take("(") { // as names.Literal writes text that holds NULs
		for more := true; more; {
			part, quoted := p.quoted("'")
			if text += part; !quoted {
				p.expected(constantDefault)
			}
			if more = p.take("||", "chr", "(", "0", ")", "||"); more {
				text += "\x00"
			}
		}
		p.need(")")
		return text, false
	}
	before := p.rest
	word := p.span(func(r rune) bool { return isWordRune(r) || strings.ContainsRune("+-.", r) })
	if text, quoted := p.quoted("'"); quoted {
		return text, false
	}
	if _, err := strconv.ParseFloat(word, 64); err != nil && !slices.Contains([]string{"true", "false", "null"}, strings.ToLower(word)) {
		p.rest = before
		p.expected(constantDefault)
	}
	return word, strings.EqualFold(word, "null")
}

// ParseDefault reads a default as typed on a command line: the bare value, or an SQL constant.
func ParseDefault(c *Column, text string) error {
	p := &parser{whole: text, rest: text}
	constant, isNull := p.literal()
	switch bareText := c.Kind == Varchar && !strings.HasPrefix(text, "'"); {
	case p.finish() == nil && isNull:
		return nil
	case p.err == nil && !bareText:
		text = constant
	}
	return SetDefault(c, text)
}

// SetDefault gives a column a default.
func SetDefault(c *Column, text string) error {
	if IsNested(c) || c.Kind == Geometry {
		return fault.Invalid.Errorf("column %s is %s, whose only default can be NULL", c.Name, TypeSQL(c))
	}
	key, err := ParseValue(c, text)
	if err != nil {
		return fault.Invalid.Errorf("the default of column %s: %w", c.Name, err)
	}
	c.Default = new(Format(c, key))
	return nil
}
