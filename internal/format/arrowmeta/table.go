package arrowmeta

import flatbuffers "github.com/google/flatbuffers/go"

// A walk over one message may come across walkBudget bytes of text, with each table counted as tableCost.
// Tables can share their children, so without a budget a few bytes could describe a tree of any size.
const (
	walkBudget = 32 << 20
	tableCost  = 256
)

// table is a FlatBuffer's record. Its methods take the number of a slot. They panic on an offset that
// leads outside the message, so every walk starts in a function that recovers.
type table struct {
	flatbuffers.Table
	// budget is shared by all the tables of a walk.
	budget *int
}

// root starts a walk.
func root(metadata []byte) table {
	return table{
		Table:  flatbuffers.Table{Bytes: metadata, Pos: flatbuffers.GetUOffsetT(metadata)},
		budget: new(walkBudget),
	}
}

// slot is where a table's index has the offset of a member: after two lengths, at two bytes a slot.
func slot(n int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*n) }

func (t table) offset(n int) flatbuffers.UOffsetT { return flatbuffers.UOffsetT(t.Offset(slot(n))) }

func (t table) has(n int) bool { return t.offset(n) != 0 }

// kind reads the byte that says which member of a union is meant.
func (t table) kind(n int) byte { return t.GetByteSlot(slot(n), 0) }

func (t table) follow(at flatbuffers.UOffsetT) table {
	t.Pos = t.Indirect(at)
	return t
}

func (t table) child(n int) table { return t.follow(t.Pos + t.offset(n)) }

func (t table) text(n int) string {
	if !t.has(n) {
		return ""
	}
	return t.String(t.Pos + t.offset(n))
}

// length is what a vector claims.
func (t table) length(n int) int {
	if !t.has(n) {
		return 0
	}
	return t.VectorLen(t.offset(n))
}

// element is where an entry of a vector lies, given the size of each.
func (t table) element(n, index, size int) flatbuffers.UOffsetT {
	return t.Vector(t.offset(n)) + flatbuffers.UOffsetT(index*size)
}

// spend reports whether the walk is still within its budget.
func (t table) spend(cost int) bool {
	*t.budget -= cost
	return *t.budget >= 0
}

// all reports whether every table in a vector passes a test, within the budget.
func (t table) all(n int, test func(table) bool) bool {
	for i := range t.length(n) {
		withinBudget := t.spend(tableCost)
		if !withinBudget {
			return false
		}

		passes := test(t.follow(t.element(n, i, flatbuffers.SizeUOffsetT)))
		if !passes {
			return false
		}
	}
	return true
}
