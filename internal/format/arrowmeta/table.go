// Package arrowmeta walks Arrow's metadata in place, since arrow-go allocates whatever a damaged
// flatbuffer claims. The walks panic on an offset that leads outside the message, and recover.
package arrowmeta

import flatbuffers "github.com/google/flatbuffers/go"

// Slots of the tables in Arrow's Message.fbs and Schema.fbs.
const (
	messageKind, messageHeader, messageBodyLength, messageMetadata                     = 1, 2, 3, 4
	schemaFields, schemaMetadata                                                       = 1, 2
	fieldName, fieldTypeKind, fieldType, fieldDictionary, fieldChildren, fieldMetadata = 0, 2, 3, 4, 5, 6
	pairKey, pairValue                                                                 = 0, 1
	dictionaryID, dictionaryData, batchVariadicCounts                                  = 0, 1, 4
	typeUnit, typeZone, typeDecimalBits, typeIDs                                       = 0, 1, 2, 1
	typeIntBits, typeIntSigned, dictionaryOrdered                                      = 0, 1, 2
)

// Members of the MessageHeader and Type unions.
const (
	kindSchema, kindDictionary, kindBatch                                       = 1, 2, 3
	typeInt, typeFloat, typeBinary, typeText, typeBool, typeDecimal, typeDate   = 2, 3, 4, 5, 6, 7, 8
	typeTime, typeTimestamp, typeList, typeStruct, typeUnion, typeMap           = 9, 10, 12, 13, 14, 17
	typeLargeBinary, typeLargeText, typeLargeList, typeBinaryView, typeTextView = 19, 20, 21, 23, 24
	typeDuration                                                                = 18
)

// continuation comes before a message's length, except in streams from before Arrow 0.15.
const continuation = 0xffffffff

// table is a flatbuffer's table, with a budget for the walk that it is part of: tables can share
// their children, so a few bytes can describe a tree of any size.
type table struct {
	flatbuffers.Table
	budget *int
}

// A walk may come across this many bytes of text, with each table counted as tableCost.
const walkBudget, tableCost = 32 << 20, 256

func root(message []byte) table {
	return table{flatbuffers.Table{Bytes: message, Pos: flatbuffers.GetUOffsetT(message)}, new(walkBudget)}
}

func slot(n int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*n) }

func (t table) offset(n int) flatbuffers.UOffsetT { return flatbuffers.UOffsetT(t.Offset(slot(n))) }

func (t table) follow(at flatbuffers.UOffsetT) table {
	t.Pos = t.Indirect(at)
	return t
}

func (t table) child(n int) table { return t.follow(t.Pos + t.offset(n)) }

func (t table) text(n int) string {
	if t.offset(n) == 0 {
		return ""
	}
	return t.String(t.Pos + t.offset(n))
}

func (t table) length(n int) int {
	if t.offset(n) == 0 {
		return 0
	}
	return t.VectorLen(t.offset(n))
}

func (t table) spend(cost int) bool {
	*t.budget -= cost
	return *t.budget >= 0
}

// each reports whether every table in a vector passes a test, within the budget.
func (t table) each(n int, test func(table) bool) bool {
	for i := range t.length(n) {
		if !t.spend(tableCost) || !test(t.follow(t.Vector(t.offset(n))+flatbuffers.UOffsetT(4*i))) {
			return false
		}
	}
	return true
}
