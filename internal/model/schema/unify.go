package schema

import (
	"slices"

	"google.golang.org/protobuf/proto"
)

// Unify returns columns that can take the values of two lists of columns, matched by name. Where
// no type takes both, the first list's stands; or text does, if both were inferred from text.
func Unify(first, second []*Column, fromText bool) []*Column {
	unified := make([]*Column, len(first))
	copy(unified, first)
	for _, b := range second {
		at := Index(unified, b.Name)
		if at < 0 {
			unified = append(unified, b)
			continue
		}
		a := unified[at]
		unified[at] = named(a.Name, unifyTypes(a, b, fromText))
		unified[at].Comment = unifyComments(a, b)
	}
	return unified
}

// Alike reports whether two lists of columns have the same shape and comments, so that unifying them changes nothing.
func Alike(first, second []*Column) bool {
	return slices.EqualFunc(first, second, func(a, b *Column) bool {
		return a.Name == b.Name && a.Comment == b.Comment && a.Untyped == b.Untyped && SameType(a, b) && Alike(a.Children, b.Children)
	})
}

// unifyTypes returns a new column, and leaves both arguments as they are.
func unifyTypes(a, b *Column, fromText bool) *Column {
	a, b = proto.CloneOf(a), proto.CloneOf(b)
	eitherIsNested := IsNested(a) || IsNested(b)
	switch {
	case b.Untyped && a.Kind != Null:
		return a
	case a.Untyped && b.Kind != Null:
		return b
	case IsNested(a) && a.Kind == b.Kind:
		a.Children = Unify(a.Children, b.Children, fromText)
		return a
	case Widens(b, a):
		return a
	case Widens(a, b), isFiner(b, a):
		return b
	case fromText && eitherIsNested:
		return &Column{Kind: JSON}
	case fromText && !Converts(b, a):
		return &Column{Kind: Varchar}
	}
	return a
}

// isFiner reports whether a type has finer steps than another, though perhaps a smaller range. It is
// the better of the two: it takes most values of the coarse type, which would take few of its own.
func isFiner(fine, coarse *Column) bool {
	switch {
	case coarse.Kind == Date:
		return FamilyOf(fine) == Timestamps
	case coarse.Kind == Timestamp:
		return fine.Kind == TimestampNS
	case coarse.Kind == Decimal:
		return fine.Kind == Decimal && fine.Scale > coarse.Scale
	case FamilyOf(coarse) == Integers:
		return IsNumber(fine) && FamilyOf(fine) != Integers
	}
	return false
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
