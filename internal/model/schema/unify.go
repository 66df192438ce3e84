package schema

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"
)

// Unify returns columns that can take the values of two lists of columns, matched by name. Where
// no type takes both, the first list's stands; or text does, if both were inferred from text.
func Unify(first, second []*Column, fromText bool) []*Column {
	unified := make([]*Column, len(first))
	copy(unified, first)
	for _, b := range second {
		if at := Index(unified, b.Name); at < 0 {
			unified = append(unified, b)
		} else {
			a := unified[at]
			unified[at] = named(a.Name, unifyTypes(a, b, fromText))
			unified[at].Comment = unifyComments(a, b)
		}
	}
	return unified
}

// Alike reports whether two lists of columns have the same shape and comments, so that unifying them changes nothing.
func Alike(first, second []*Column) bool {
	return slices.EqualFunc(first, second, func(a, b *Column) bool {
		return a.Name == b.Name && a.Comment == b.Comment && a.Untyped == b.Untyped && SameType(a, b) && Alike(a.Children, b.Children)
	})
}

func unifyTypes(a, b *Column, fromText bool) *Column {
	a, b = proto.CloneOf(a), proto.CloneOf(b)
	switch {
	case b.Untyped && a.Kind != Null:
	case a.Untyped && b.Kind != Null:
		return b
	case IsNested(a) && a.Kind == b.Kind:
		a.Children = Unify(a.Children, b.Children, fromText)
	case Widens(b, a):
	case Widens(a, b), a.Kind == Date && FamilyOf(b) == Timestamps, a.Kind == Timestamp && b.Kind == TimestampNS:
		return b
	case FamilyOf(a) == Integers && IsNumber(b) && FamilyOf(b) != Integers, a.Kind == Decimal && b.Kind == Decimal && b.Scale > a.Scale:
		return b
	case fromText && (IsNested(a) || IsNested(b)):
		return &Column{Kind: JSON}
	case fromText && !Converts(b, a):
		return &Column{Kind: Varchar}
	}
	return a
}

// TypeUnknown gives a kind to the columns that had no value to infer one from.
func TypeUnknown(columns []*Column, kind Kind) {
	for path := range All(columns) {
		if c := path.Column(); c.Kind == Null {
			c.Kind = kind
			c.Untyped = true
		}
	}
}

// AddMissing adds to a definition the columns, and the fields of structs, that it lacks. It reports
// whether there were any.
func AddMissing(definition *Definition, incoming []*Column) bool {
	return addMissing(definition, &definition.Columns, incoming)
}

func addMissing(definition *Definition, columns *[]*Column, incoming []*Column) (added bool) {
	for _, c := range incoming {
		if at := Index(*columns, c.Name); at < 0 {
			*columns, added = append(*columns, Adopt(definition, c)), true
		} else if existing := (*columns)[at]; IsNested(c) && existing.Kind == c.Kind {
			added = addMissing(definition, &existing.Children, c.Children) || added
		}
	}
	return added
}

// Replace gives a column that has only NULL another type. It becomes a new column in the same place,
// so that files lose the old one and no value needs converting.
func Replace(definition *Definition, c, wanted *Column) {
	made := Adopt(definition, wanted)
	c.Id, c.Children, c.Untyped = made.Id, made.Children, false
	c.Kind, c.Precision, c.Scale, c.Geo = made.Kind, made.Precision, made.Scale, made.Geo
	c.Comment = cmp.Or(c.Comment, made.Comment)
}
