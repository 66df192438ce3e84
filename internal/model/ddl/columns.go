package ddl

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// ParseColumns reads the columns of a CREATE TABLE statement: name TYPE [NOT NULL] [DEFAULT literal], ….
func ParseColumns(text string) ([]*schema.Column, error) {
	p := newParser(text)
	columns := []*schema.Column{p.column()}
	for p.take(",") {
		if p.atEnd() { // the last column may have a comma too
			break
		}
		columns = append(columns, p.column())
	}
	if err := p.finish(); err != nil {
		return nil, err
	}
	return columns, nil
}

// column reads a field and its constraints.
func (p *parser) column() *schema.Column {
	c := p.field(0)
	for {
		switch {
		case p.take("not", "null"):
			c.NotNull = true
		case p.take("null"):
			// It allows NULL, as saying nothing does.
		case p.take("default"):
			p.defaultOf(c)
		case p.take("primary"), p.take("unique"), p.take("check"), p.take("references"):
			p.fail(fault.Usage.Errorf("column %s: NOT NULL is the only constraint that a table can have", c.Name))
		default:
			return c
		}
	}
}

func (p *parser) defaultOf(c *schema.Column) {
	text, isNull := p.literal()
	if isNull || p.err != nil {
		return
	}
	if err := SetDefault(c, text); err != nil {
		p.fail(err)
	}
}

const constantDefault = "a constant as the default, with text in single quotes"

// literal reads a number, TRUE, FALSE, NULL, or quoted text with or without a type's name before it.
func (p *parser) literal() (text string, isNull bool) {
	if p.take("(") {
		text = p.textWithNULs()
		p.need(")")
		return text, false
	}

	before := p.rest
	word := p.span(func(r rune) bool { return names.IsWordRune(r) || strings.ContainsRune("+-.", r) })
	text, isQuoted := p.quoted("'")
	if isQuoted {
		return text, false
	}

	_, err := strconv.ParseFloat(word, 64)
	isNumber := err == nil
	isKeyword := slices.Contains([]string{"true", "false", "null"}, strings.ToLower(word))
	if !isNumber && !isKeyword {
		p.rest = before
		p.expected(constantDefault)
	}
	return word, strings.EqualFold(word, "null")
}

// textWithNULs reads 'a' || chr(0) || 'b', as names.Literal writes it.
func (p *parser) textWithNULs() string {
	var parts []string
	for {
		part, isQuoted := p.quoted("'")
		if !isQuoted {
			p.expected(constantDefault)
		}
		parts = append(parts, part)
		if !p.take("||", "chr", "(", "0", ")", "||") {
			return strings.Join(parts, "\x00")
		}
	}
}

// ParseDefault reads a default as typed on a command line: the bare value, or an SQL constant.
func ParseDefault(c *schema.Column, text string) error {
	p := newParser(text)
	constant, isNull := p.literal()
	if err := p.finish(); err != nil { // it is not SQL, so it is the bare value
		return SetDefault(c, text)
	}
	if isNull {
		return nil
	}

	isBareText := c.Kind == schema.Varchar && !strings.HasPrefix(text, "'")
	if isBareText {
		return SetDefault(c, text)
	}
	return SetDefault(c, constant)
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
