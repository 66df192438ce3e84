package delta

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// parsedSchema is a table's columns, with no ids yet.
//
// None is NOT NULL. The log does not prove that: a file may lack a column that was added as one, and
// a reader that believed it would answer IS NULL wrongly.
type parsedSchema struct {
	mapping mappingMode
	columns []*schema.Column
	// fields has the table's columns and the fields of structs, but not the parts of lists and maps.
	fields map[*schema.Column]field
}

// field is what column mapping knows a column by.
type field struct {
	physicalName string
	id           int64
}

// object is an object of JSON.
type object = map[string]any

func parseSchema(text string, mapping mappingMode) (*parsedSchema, error) {
	if text == "" {
		return nil, errors.New("it has no columns")
	}
	var top object
	if err := json.Unmarshal([]byte(text), &top); err != nil {
		return nil, fmt.Errorf("the schema is not a JSON object: %w", err)
	}

	parsed := &parsedSchema{mapping: mapping, fields: map[*schema.Column]field{}}
	columns, err := parsed.parseFields(top, 0)
	if err != nil {
		return nil, err
	}
	if err := schema.Check(columns); err != nil {
		return nil, err
	}
	parsed.columns = columns
	return parsed, nil
}

func (p *parsedSchema) parseFields(parent object, depth int) (columns []*schema.Column, err error) {
	listed, isList := parent["fields"].([]any)
	if !isList {
		return nil, errors.New("a struct has no list of fields")
	}

	seen := map[field]bool{}
	for _, item := range listed {
		described, _ := item.(object)
		name, _ := described["name"].(string)
		c, err := p.parseField(name, described, depth)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", name, err)
		}

		key := field{physicalName: names.Fold(p.fields[c].physicalName)}
		if p.mapping == mapByID {
			key = field{id: p.fields[c].id}
		}
		if seen[key] {
			return nil, fmt.Errorf("column %s has the name or the id of another", name)
		}
		seen[key] = true
		columns = append(columns, c)
	}
	return columns, nil
}

func (p *parsedSchema) parseField(name string, described object, depth int) (*schema.Column, error) {
	c, err := p.parseType(described["type"], depth)
	if err != nil {
		return nil, err
	}
	c.Name = name

	notes, _ := described["metadata"].(object)
	if comment, _ := notes["comment"].(string); c.Comment == "" {
		c.Comment = comment
	}
	if err := checkTypeChanges(notes["delta.typeChanges"]); err != nil {
		return nil, err
	}

	p.fields[c], err = p.parseMapping(name, notes)
	return c, err
}

func (p *parsedSchema) parseMapping(name string, notes object) (field, error) {
	if p.mapping == mapNothing {
		return field{physicalName: name}, nil
	}

	physicalName, _ := notes["delta.columnMapping.physicalName"].(string)
	if physicalName == "" {
		return field{}, errors.New("it has no physical name, though the table maps its columns")
	}

	id, isNumber := notes["delta.columnMapping.id"].(float64)
	isID := isNumber && id == math.Trunc(id) && math.Abs(id) <= math.MaxInt32
	if p.mapping == mapByID && !isID {
		return field{}, errors.New("it has no id, though the table maps its columns by id")
	}
	return field{physicalName: physicalName, id: int64(id)}, nil
}

func (p *parsedSchema) parseType(described any, depth int) (*schema.Column, error) {
	if name, isName := described.(string); isName {
		return parsePrimitive(name)
	}
	if depth > schema.MaxDepth {
		return nil, fmt.Errorf("it is nested deeper than the limit of %d", schema.MaxDepth)
	}

	nested, _ := described.(object)
	name, _ := nested["type"].(string)
	switch name {
	case "struct":
		fields, err := p.parseFields(nested, depth+1)
		return &schema.Column{Kind: schema.Struct, Children: fields}, err
	case "array":
		element, err := p.parseType(nested["elementType"], depth+1)
		if err != nil {
			return nil, err
		}
		return schema.ListOf(element), nil
	case "map":
		return p.parseMap(nested, depth)
	case "udt": // a type of Spark's users, such as a vector, which is stored as a plain one
		return p.parseType(nested["sqlType"], depth+1)
	case "":
		return nil, errors.New("it has no type")
	}
	return parsePrimitive(name)
}

func (p *parsedSchema) parseMap(described object, depth int) (*schema.Column, error) {
	key, err := p.parseType(described["keyType"], depth+1)
	if err != nil {
		return nil, err
	}
	value, err := p.parseType(described["valueType"], depth+1)
	if err != nil {
		return nil, err
	}
	return schema.MapOf(key, value), nil
}
