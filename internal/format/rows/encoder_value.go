package rows

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// members writes those of an object as the row's columns.
func (e *Encoder) members(object source) error {
	return eachMember(object, func(name []byte, member source) error {
		at, ok := position(e.positions, name)
		if !ok {
			return e.extra(string(name), e.columns)
		}
		return e.column(at, func(c *schema.Column) (written, error) { return e.value(c, member) })
	})
}

func (e *Encoder) extra(name string, columns []*schema.Column) error {
	if e.options.IsStream {
		return extraColumn(name, columns, "add it with rlfs alter add-column")
	}
	return ExtraColumn(name, columns)
}

// enterAs begins to read an object or an array, and refuses any other value.
func enterAs(wanted jsontext.Kind, in source) error {
	found := in.kind()
	err := in.enter()
	if err != nil {
		return err
	}
	if found != wanted {
		return fmt.Errorf("expected %s, but found %s", kindNames[wanted], kindNames[found])
	}
	return nil
}

// eachMember calls visit with each member of an object. It must read the value, which ends the life of the name.
func eachMember(object source, visit func(name []byte, value source) error) error {
	err := enterAs(objectKind, object)
	if err != nil {
		return err
	}

	for {
		name, value, err := object.nextMember()
		if err != nil || value == nil {
			return err
		}
		err = visit(name, value)
		if err != nil {
			return err
		}
	}
}

// value writes a value as a column's.
func (e *Encoder) value(c *schema.Column, in source) (written, error) {
	kind := in.kind()
	switch {
	case kind == nullKind || kind == brokenKind:
		_, err := in.text()
		if err != nil {
			return written{}, err
		}
		return e.null(), nil
	case c.Kind == schema.JSON:
		text, err := in.json()
		if err != nil {
			return written{}, err
		}
		return e.leaf(c, text, e.spelling)
	case kind != objectKind && kind != arrayKind:
		return e.scalar(c, kind, in)
	case c.Kind == schema.List:
		return written{}, e.list(c.Children[0], in)
	case c.Kind == schema.Struct:
		return written{}, e.structure(c, in)
	case c.Kind == schema.Map:
		return written{}, e.entries(c, in)
	}
	return written{}, misfit(kind, c)
}

func misfit(kind jsontext.Kind, c *schema.Column) error {
	return fmt.Errorf("%s does not fit %s", kindNames[kind], schema.TypeSQL(c))
}

// scalar writes a number, a boolean or a string.
func (e *Encoder) scalar(c *schema.Column, kind jsontext.Kind, in source) (written, error) {
	text, err := in.text()
	if err != nil {
		return written{}, err
	}

	switch {
	case e.options.meansNull(text, c):
		return e.null(), nil
	case schema.IsNested(c):
		return written{}, misfit(kind, c)
	case kind == stringKind:
		return e.quoted(c, text)
	}
	return e.leaf(c, text, e.spelling)
}

// quoted writes a string, which is read as a CSV field would be.
func (e *Encoder) quoted(c *schema.Column, text string) (written, error) {
	if e.observeDate != nil && holdsDates(c) {
		e.observeDate(c, strings.TrimSpace(text))
		return written{}, nil
	}

	s := e.spelling
	s.decimal = e.options.decimal()
	s.dateOrder = cmp.Or(s.dateOrder, e.dateOrders[c])
	value, err := e.leaf(c, text, s)
	if err == nil {
		return value, nil
	}

	mayNeedAnOption := s.decimal == 0 && schema.IsNumber(c) && !isNumeral(text)
	if mayNeedAnOption {
		return written{}, fmt.Errorf("%w; see ‹decimal› and ‹null›", err)
	}
	return written{}, err
}

func (e *Encoder) list(element *schema.Column, array source) error {
	err := enterAs(arrayKind, array)
	if err != nil {
		return err
	}

	e.row = append(e.row, '[')
	for {
		next, err := array.nextElement()
		if err != nil {
			return err
		}
		if next == nil {
			break
		}

		e.comma()
		_, err = e.value(element, next)
		if err != nil {
			return err
		}
	}
	e.row = append(e.row, ']')
	return nil
}

// name begins a member of an object. The name must be UTF-8.
func (e *Encoder) name(name string) {
	e.comma()
	e.row, _ = jsontext.AppendQuote(e.row, name)
	e.row = append(e.row, ':')
}

func (e *Encoder) structure(c *schema.Column, object source) error {
	if e.fields[c] == nil {
		e.fields[c] = positionsOf(c.Children)
	}

	e.row = append(e.row, '{')
	seen := make([]bool, len(c.Children))
	err := eachMember(object, func(name []byte, member source) error {
		at, ok := position(e.fields[c], name)
		if !ok {
			return e.extra(string(name), c.Children)
		}
		field := c.Children[at]
		if seen[at] {
			return fmt.Errorf("field %s: the object has it twice", field.Name)
		}
		seen[at] = true

		e.name(field.Name)
		e.noteGiven(field)
		_, err := e.value(field, member)
		if err != nil {
			return fmt.Errorf("field %s: %w", field.Name, err)
		}
		return nil
	})
	if err != nil {
		return err
	}

	for at, field := range c.Children {
		if seen[at] || field.Default == nil {
			continue
		}
		e.name(field.Name)
		_, err = e.constant(field, field.Default)
		if err != nil {
			return err
		}
	}
	e.row = append(e.row, '}')
	return nil
}

// entries writes an object as a map.
func (e *Encoder) entries(c *schema.Column, object source) error {
	keys, values := c.Children[0], c.Children[1]

	e.row = append(e.row, '{')
	seen := map[string]bool{}
	err := eachMember(object, func(name []byte, member source) error {
		key, err := e.spelling.value(keys, string(name))
		if err != nil {
			return err
		}
		if seen[string(key)] {
			return fmt.Errorf("the map has the key %q twice", names.Abbreviate(string(name)))
		}
		seen[string(key)] = true

		e.name(scalar.Format(keys, key))
		_, err = e.value(values, member)
		return err
	})
	if err != nil {
		return err
	}
	e.row = append(e.row, '}')
	return nil
}
