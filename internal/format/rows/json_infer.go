package rows

import (
	"bytes"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// shapes infers columns from JSON objects.
type shapes struct {
	options Options
	root    shape
	// nodes counts the distinct keys, at every depth.
	nodes int
	// dates is what all the columns' dates show together.
	dates dateSigns

	// The row in progress.
	line    int
	decoder jsontext.Decoder
}

// shape is what has been seen at one place in the rows.
type shape struct {
	name string
	guess
	dates dateSigns
	// bare counts the numbers and booleans that were not in quotes.
	bare int

	// objects and arrays are set once one has been seen here.
	objects, arrays bool
	fields          []*shape
	byName          map[string]*shape
	element         *shape
}

func (s *shapes) addRow(line int, row []byte) error {
	s.line = line
	s.decoder.Reset(bytes.NewBuffer(row), jsonOptions)
	if kind := s.decoder.PeekKind(); kind != objectKind && kind != brokenKind {
		return fault.Invalid.Errorf("expected an object, but found %s", kindNames[kind])
	}

	err := s.add(&s.root)
	if err != nil {
		return fault.Invalid.Errorf("%w", describeJSON(err))
	}
	return nil
}

func (s *shapes) add(at *shape) error {
	token, err := s.decoder.ReadToken()
	if err != nil {
		return err
	}
	if s.decoder.StackDepth() > schema.MaxDepth+1 {
		return errors.New("it is nested deeper than the limit of 64")
	}

	switch token.Kind() {
	case objectKind:
		return s.addMembers(at)
	case arrayKind:
		return s.addElements(at)
	case nullKind:
		return nil
	}
	s.addScalar(at, token.Kind(), token.String())
	return nil
}

func (s *shapes) addScalar(at *shape, kind jsontext.Kind, text string) {
	if s.options.meansNull(text, nil) {
		return
	}

	switch kind {
	case stringKind:
		at.guess.add(s.line, text, s.options.decimal())
		at.dates.observe(s.line, strings.TrimSpace(text))
		s.dates.merge(at.dates)
	case numberKind:
		at.addNumber(s.line, text)
		at.bare++
	default:
		at.addBoolean(s.line, text)
		at.bare++
	}
}

func (s *shapes) addElements(at *shape) error {
	if !at.arrays {
		at.arrays = true
		at.element = &shape{name: schema.ElementName}
	}

	for s.decoder.PeekKind() != ']' {
		err := s.add(at.element)
		if err != nil {
			return err
		}
	}
	_, err := s.decoder.ReadToken()
	return err
}

func (s *shapes) addMembers(at *shape) error {
	if !at.objects {
		at.objects = true
		at.byName = map[string]*shape{}
	}

	for {
		token, err := s.decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return err
		}
		field, err := s.field(at, token.String())
		if err != nil {
			return err
		}
		err = s.add(field)
		if err != nil {
			return err
		}
	}
}

func (s *shapes) field(parent *shape, name string) (*shape, error) {
	field := parent.byName[names.Fold(name)]
	if field != nil {
		return field, nil
	}

	s.nodes++
	if s.nodes > 2*schema.MaxColumns {
		return nil, errors.New("the rows have more distinct keys than the limit of 10000 columns; make the table with rlfs create, with a MAP or JSON column")
	}
	field = &shape{name: name}
	parent.byName[names.Fold(name)] = field
	parent.fields = append(parent.fields, field)
	return field, nil
}

// columns are those of the rows so far. The user is told how those that the table lacks were typed, if that may surprise.
func (s *shapes) columns(table []*schema.Column, told *notices) []*schema.Column {
	var columns []*schema.Column
	known := positionsOf(table)
	for _, field := range s.root.fields {
		listener := told
		_, isKnown := position(known, []byte(field.name))
		if isKnown || s.options.NamesType(field.name) {
			listener = &notices{} // the inferred type will not be used
		}
		columns = append(columns, s.column(field, names.Join(field.name), listener))
	}
	return columns
}

func (s *shapes) column(at *shape, path string, told *notices) *schema.Column {
	var c *schema.Column
	sorts := count(at.objects) + count(at.arrays) + count(at.values > 0)
	cannotBeStruct := len(at.fields) == 0 || at.byName[""] != nil
	switch {
	case sorts > 1:
		told.add("column %s is taken as JSON, since it mixes objects, arrays or plain values", path)
		c = &schema.Column{Kind: schema.JSON}
	case at.objects && cannotBeStruct:
		c = &schema.Column{Kind: schema.JSON}
	case at.objects:
		c = &schema.Column{Kind: schema.Struct}
		for _, field := range at.fields {
			c.Children = append(c.Children, s.column(field, path+"."+names.Join(field.name), told))
		}
	case at.arrays:
		c = schema.ListOf(s.column(at.element, path+"[]", told))
	default:
		c = s.leaf(at, path, told)
	}
	c.Name = at.name
	return c
}

func (s *shapes) leaf(at *shape, path string, told *notices) *schema.Column {
	c := at.guess.column()
	text := &schema.Column{Kind: schema.Varchar}
	switch {
	// Unlike CSV, JSON tells numbers from text, and ids are often text on purpose.
	case schema.IsNumber(c) && at.bare == 0 && s.options.Decimal == "":
		told.add("column %s is taken as text, since all its numbers are in quotes; ‹type› overrides that", path)
		return text
	case c.Kind == schema.Boolean && at.bare == 0:
		return text
	case holdsDates(c) && !s.knowsDateOrder(at):
		told.add("column %s has dates, but is taken as text because they do not show one order of day and month; see ‹date_order›", path)
		return text
	}
	at.explainText(path, told)
	return c
}

func (s *shapes) knowsDateOrder(at *shape) bool {
	if s.options.DateOrder != "" {
		return true
	}

	order, err := at.dates.order(at.name, s.dates)
	if err != nil {
		return false
	}
	return order != "" || !at.dates.either.isSet()
}
