// Package ddl reads the SQL in which users declare types, columns, defaults and partition keys.
package ddl

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// parser reads the little of SQL that declares columns. It stops at its first error.
type parser struct {
	whole, rest string
	err         error
}

// ParseType reads a type as DuckDB spells it.
func ParseType(text string) (*schema.Column, error) {
	p := &parser{whole: text, rest: text}
	column := p.columnType(0)
	return column, p.finish()
}

// ParseColumns reads the columns of a CREATE TABLE statement: name TYPE [NOT NULL] [DEFAULT literal], ….
func ParseColumns(text string) ([]*schema.Column, error) {
	p := &parser{whole: text, rest: text}
	var columns []*schema.Column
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
		if names.IsWordRune(rune(token[0])) {
			found = strings.EqualFold(p.span(names.IsWordRune), token)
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
		if name = p.span(names.IsWordRune); name == "" {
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

func (p *parser) field(depth int) *schema.Column {
	name := p.name()
	c := p.columnType(depth)
	c.Name = name
	return c
}

func (p *parser) columnType(depth int) *schema.Column {
	if depth > schema.MaxDepth {
		p.fail(fault.Invalid.Errorf("a type is nested deeper than the limit of %d", schema.MaxDepth))
		return &schema.Column{}
	}
	c := &schema.Column{Kind: p.kind()}
	switch c.Kind {
	case schema.Struct:
		p.need("(")
		for more := true; more; more = p.take(",") {
			c.Children = append(c.Children, p.field(depth+1))
		}
		p.need(")")
	case schema.Map:
		p.need("(")
		key := p.columnType(depth + 1)
		p.need(",")
		c = schema.MapOf(key, p.columnType(depth+1))
		p.need(")")
	case schema.Geometry:
		c.Geo = schema.DefaultGeo
	default:
		p.parameters(c)
	}
	for ; p.take("["); depth++ {
		if depth == schema.MaxDepth {
			return p.columnType(depth + 1)
		}
		p.need("]")
		c = schema.ListOf(c)
	}
	return c
}

func (p *parser) parameters(c *schema.Column) {
	if c.Kind == schema.Decimal {
		c.Precision, c.Scale = 18, 3
	}
	if (c.Kind == schema.Decimal || c.Kind == schema.Varchar) && p.take("(") { // a text's length binds nothing, as in DuckDB
		precision, scale := p.number(), int32(0)
		if c.Kind == schema.Decimal {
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

func (p *parser) kind() schema.Kind {
	before := p.rest
	word := strings.ToLower(p.span(names.IsWordRune))
	switch {
	case word == "timestamp" && p.take("with", "time", "zone"):
		return schema.TimestampTZ
	case word == "time" && p.take("with", "time", "zone"):
		return schema.TimeTZ
	case word == "int8": // eight bytes in SQL, though eight bits in DuckLake
		return schema.Int64
	}
	_ = p.take("without", "time", "zone") || word == "double" && p.take("precision")
	if kind, known := schema.KindNamed(word); known {
		return kind
	}
	for words, reason := range unsupportedTypes {
		if slices.Contains(strings.Fields(words), word) {
			p.fail(fault.Invalid.Errorf("the type %s is refused: %s", strings.ToUpper(word), reason))
		}
	}
	p.rest = before
	p.expected("a type, such as BIGINT, VARCHAR, DECIMAL(12,2) or TIMESTAMP")
	return schema.Null
}

func (p *parser) constraint(c *schema.Column) bool {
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
	word := p.span(func(r rune) bool { return names.IsWordRune(r) || strings.ContainsRune("+-.", r) })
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
func ParseDefault(c *schema.Column, text string) error {
	p := &parser{whole: text, rest: text}
	constant, isNull := p.literal()
	switch bareText := c.Kind == schema.Varchar && !strings.HasPrefix(text, "'"); {
	case p.finish() == nil && isNull:
		return nil
	case p.err == nil && !bareText:
		text = constant
	}
	return SetDefault(c, text)
}

// SetDefault gives a column a default.
func SetDefault(c *schema.Column, text string) error {
	if schema.IsNested(c) || c.Kind == schema.Geometry {
		return fault.Invalid.Errorf("column %s is %s, whose only default can be NULL", c.Name, schema.TypeSQL(c))
	}
	key, err := scalar.ParseValue(c, text)
	if err != nil {
		return fault.Invalid.Errorf("the default of column %s: %w", c.Name, err)
	}
	c.Default = new(scalar.Format(c, key))
	return nil
}

// ParsePartitions reads keys such as "region, month(ts), bucket(16, id)". Empty text gives none.
func ParsePartitions(columns []*schema.Column, text string) ([]*records.PartitionKey, error) {
	p := &parser{whole: text, rest: text}
	var keys []*records.PartitionKey
	for more := strings.TrimSpace(text) != ""; more; more = p.take(",") {
		key, name := &records.PartitionKey{}, p.name()
		if p.take("(") {
			transform, known := records.Transform_value["TRANSFORM_"+strings.ToUpper(name)]
			if key.Transform = records.Transform(transform); !known {
				return nil, fault.Usage.Errorf("cannot partition by %s(…); use a column, or year, month, day, hour or bucket(N, column)", name)
			}
			if key.Transform == partitioning.Bucket {
				key.Buckets = p.number()
				p.need(",")
			}
			name = p.name()
			p.need(")")
		}
		if p.err != nil {
			break
		}
		path, err := schema.Descend(columns, []string{name})
		if err == nil {
			key.ColumnId = path.Column().Id
			err = partitioning.Check(key, path.Column())
		}
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(keys, func(other *records.PartitionKey) bool { return partitioning.SameKey(key, other) }) {
			return nil, fault.Usage.Errorf("%q names a partition key twice", text)
		}
		keys = append(keys, key)
	}
	return keys, p.finish()
}

// ParseLakeType undoes schema.LakeType.
func ParseLakeType(text string) (*schema.Column, error) {
	kind, isPlain := schema.LakeKind(text)
	if isPlain {
		return &schema.Column{Kind: kind}, nil
	}
	return ParseType(text)
}
