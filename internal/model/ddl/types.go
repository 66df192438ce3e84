package ddl

import (
	"strings"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// ParseType reads a type as DuckDB spells it.
func ParseType(text string) (*schema.Column, error) {
	p := newParser(text)
	column := p.columnType(0)
	if err := p.finish(); err != nil {
		return nil, err
	}
	return column, nil
}

// ParseLakeType undoes schema.LakeType.
func ParseLakeType(text string) (*schema.Column, error) {
	if kind, isPlain := schema.LakeKind(text); isPlain {
		return &schema.Column{Kind: kind}, nil
	}
	return ParseType(text)
}

// field reads a name and its type.
func (p *parser) field(depth int) *schema.Column {
	name := p.name()
	c := p.columnType(depth)
	c.Name = name
	return c
}

var errTooDeep = fault.Invalid.Errorf("a type is nested deeper than the limit of %d", schema.MaxDepth)

func (p *parser) columnType(depth int) *schema.Column {
	if depth > schema.MaxDepth {
		p.fail(errTooDeep)
		return &schema.Column{}
	}

	c := p.baseType(depth)
	for p.take("[") {
		depth++
		if depth > schema.MaxDepth {
			p.fail(errTooDeep)
			return &schema.Column{}
		}
		p.need("]")
		c = schema.ListOf(c)
	}
	return c
}

// baseType reads a type up to any [] that makes a list of it.
func (p *parser) baseType(depth int) *schema.Column {
	kind := p.kind()
	switch kind {
	case schema.Struct:
		return p.structType(depth)
	case schema.Map:
		return p.mapType(depth)
	case schema.Decimal:
		return p.decimalType()
	case schema.Geometry:
		return &schema.Column{Kind: kind, Geo: schema.DefaultGeo}
	case schema.Varchar:
		if p.take("(") {
			p.number() // the length binds nothing, as in DuckDB
			p.need(")")
		}
	default:
	}
	return &schema.Column{Kind: kind}
}

func (p *parser) structType(depth int) *schema.Column {
	p.need("(")
	fields := []*schema.Column{p.field(depth + 1)}
	for p.take(",") {
		fields = append(fields, p.field(depth+1))
	}
	p.need(")")
	return &schema.Column{Kind: schema.Struct, Children: fields}
}

func (p *parser) mapType(depth int) *schema.Column {
	p.need("(")
	key := p.columnType(depth + 1)
	p.need(",")
	value := p.columnType(depth + 1)
	p.need(")")
	return schema.MapOf(key, value)
}

func (p *parser) decimalType() *schema.Column {
	if !p.take("(") {
		return &schema.Column{Kind: schema.Decimal, Precision: 18, Scale: 3} // as in DuckDB
	}

	c := &schema.Column{Kind: schema.Decimal, Precision: p.number()}
	if p.take(",") {
		c.Scale = p.number()
	}
	p.need(")")
	return c
}

// kind reads the words that name a type.
func (p *parser) kind() schema.Kind {
	before := p.rest
	word := strings.ToLower(p.span(names.IsWordRune))
	switch word {
	case "timestamp":
		if p.take("with", "time", "zone") {
			return schema.TimestampTZ
		}
	case "time":
		if p.take("with", "time", "zone") {
			return schema.TimeTZ
		}
	case "int8": // eight bytes in SQL, though eight bits in DuckLake
		return schema.Int64
	}

	// These words change nothing.
	withoutZone := p.take("without", "time", "zone")
	if word == "double" && !withoutZone {
		p.take("precision")
	}
	if kind, known := schema.KindNamed(word); known {
		return kind
	}

	if reason := whyRefused(word); reason != "" {
		p.fail(fault.Invalid.Errorf("the type %s is refused: %s", strings.ToUpper(word), reason))
		return schema.Null
	}
	p.rest = before
	p.expected("a type, such as BIGINT, VARCHAR, DECIMAL(12,2) or TIMESTAMP")
	return schema.Null
}

// whyRefused says why a table cannot have one of DuckDB's types. It is empty for any other word.
func whyRefused(word string) string {
	switch word {
	case "hugeint", "uhugeint", "int128", "uint128", "bignum", "varint":
		return "Parquet cannot hold it exactly; use DECIMAL(38,0) or VARCHAR"
	case "enum", "bit", "bitstring":
		return "Parquet readers would see text; use VARCHAR"
	case "union", "variant":
		return "its Parquet form differs from file to file; use JSON or a STRUCT"
	}
	return ""
}
