package engine

import (
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/internal/model/schema"
)

// FieldSQL is the field of a struct at a position, which counts from 0.
func FieldSQL(value string, position int) string {
	return fmt.Sprintf("struct_extract_at(%s, %d)", value, position+1)
}

// ItemsSQL is the list of what a list or a map holds for its child at a position: elements, keys or values.
func ItemsSQL(value string, c *schema.Column, position int) string {
	switch {
	case c.Kind != schema.Map:
		return value
	case position == 0:
		return "map_keys(" + value + ")"
	default:
		return "map_values(" + value + ")"
	}
}

// Changes is the condition that a decoder changes any value of a leaf, given the outermost column's value.
func Changes(value string, leaf schema.Path, decoder Decoder) string {
	return anyValue(value, leaf, 0, func(value string) string {
		return decoder(Stored{value: value, kind: leaf.Column().Kind, path: leaf}) + " <> " + value
	})
}

// HasValue is the condition that a row has anything but NULL at a path, given the outermost column's value.
func HasValue(value string, path schema.Path) string {
	return anyValue(value, path, 0, func(value string) string { return value + " IS NOT NULL" })
}

// anyValue is the condition that any value at the end of a path passes a test, given the value at a depth along it.
func anyValue(value string, path schema.Path, depth int, test func(value string) string) string {
	if depth == len(path)-1 {
		return test(value)
	}

	c := path[depth]
	position := slices.Index(c.Children, path[depth+1])
	if c.Kind == schema.Struct {
		return anyValue(FieldSQL(value, position), path, depth+1, test)
	}

	item := fmt.Sprint("item", depth)
	passes := anyValue(item, path, depth+1, test)
	return fmt.Sprintf("list_contains(list_transform(%s, lambda %s: %s), true)", ItemsSQL(value, c, position), item, passes)
}
