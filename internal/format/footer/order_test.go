package footer

import (
	"encoding/binary"
	"testing"

	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/test/assert"
)

// forged returns the labelled footer of a file with one column, after a change to its fields and with other stats.
func forged(t *testing.T, kind string, stats object, change func(meta object) object) *Footer {
	t.Helper()
	f := constant(t, kind, "")
	group := f.Groups[0]
	meta := group.chunks[0].meta().with(nested(metaStats, stats...))
	chunk := object{nested(chunkMeta, meta...), i64(chunkColumnIndex, 4), i32(chunkColumnIndexLength, 1)}
	groups := list(fileGroups, wireStruct, group.fields.with(list(groupChunks, wireStruct, chunk.encode())).encode())
	return open(t, f.withFooter(change(f.meta.with(groups)))).Footer
}

func plain32(n int32) string { return string(binary.LittleEndian.AppendUint32(nil, uint32(n))) }

func TestOnlyDefinedBoundsAreKept(t *testing.T) {
	ordered := func(meta object) object { return meta }
	unordered := func(meta object) object { return meta.without(fileColumnOrders) }
	unknownOrder := func(meta object) object {
		return meta.with(list(fileColumnOrders, wireStruct, object{nested(9)}.encode()))
	}
	newer := func(low, high string) object { return object{text(statsMax, high), text(statsMin, low)} }
	older := func(low, high string) object { return object{text(statsOldMax, high), text(statsOldMin, low)} }
	one, two, nine := plain32(1), plain32(2), plain32(9)

	for _, c := range []struct {
		name, kind string
		stats      object
		change     func(object) object
		max        string
		served     bool
	}{
		{"ordered", "VARCHAR", newer("a", "b"), ordered, "b", true},
		{"unordered text", "VARCHAR", newer("a", "b"), unordered, "", false},
		{"unordered numbers", "INT", newer(one, two), unordered, "", false},
		{"an unknown order", "INT", newer(one, two), unknownOrder, "", false},
		{"both pairs agree", "INT", older(one, two).with(newer(one, two)...), unordered, "2", true},
		{"the pairs differ", "INT", older(one, nine).with(newer(one, two)...), unordered, "9", false},
		{"older numbers", "INT", older(one, two), unordered, "2", true},
		{"older unsigned numbers", "UINTEGER", older(one, two), unordered, "", false},
		{"older text", "VARCHAR", older("é", "b"), unordered, "", false},
		{"no bounds", "VARCHAR", nil, unordered, "", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			original := forged(t, c.kind, c.stats, c.change)
			if got := original.Fits(original.Columns); got != c.served {
				t.Errorf("served as it is: %t", got)
			}
			_, edited, err := Edit{From: original, Groups: original.Groups, Columns: original.Columns}.Apply()
			assert.NoError(t, err)

			for name, f := range map[string]*Footer{"original": original, "edited": edited} {
				var got string
				if most := f.Stats(f.Groups...).Columns[0].Max; most != nil {
					got = scalar.Format(f.Columns[0], most)
				}
				if got != c.max || f.HasBounds(1) != (c.max != "") {
					t.Errorf("the %s file has the bound %q, not %q", name, got, c.max)
				}
			}
			if got := parseObject(edited.Groups[0].chunks[0].encoded).has(chunkColumnIndex); got != c.served {
				t.Errorf("the page index is kept: %t", got)
			}
			if edited.misleading {
				t.Error("the edited file has undefined bounds")
			}
		})
	}
}
