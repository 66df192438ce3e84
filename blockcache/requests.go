package blockcache

import (
	"bytes"
	"cmp"
	"slices"
)

// wish is an extent to fetch. Those of a lower turn are needed sooner.
type wish struct {
	Extent
	turn int
}

func wishesFor(extents []Extent, turn int) []wish {
	wishes := make([]wish, len(extents))
	for i, extent := range extents {
		wishes[i] = wish{Extent: extent, turn: turn}
	}
	return wishes
}

// requestsFor turns wishes into requests of whole blocks, in the order in which they are needed. Wishes that are near each
// other in one object share a request, up to some length.
func requestsFor(wishes []wish, longest int64) []Extent {
	wishes = slices.DeleteFunc(slices.Clone(wishes), func(w wish) bool { return !canFetch(w.Extent) })
	slices.SortFunc(wishes, func(a, b wish) int {
		return cmp.Or(bytes.Compare(a.Object.id[:], b.Object.id[:]), cmp.Compare(a.Offset, b.Offset))
	})

	var joined []wish
	for _, w := range wishes {
		w.Length = min(w.Length, maxQueued*longest)
		w.Extent = w.wholeBlocks()
		joined = appendWish(joined, w, longest)
	}
	slices.SortStableFunc(joined, func(a, b wish) int { return a.turn - b.turn })

	requests := make([]Extent, len(joined))
	for i, w := range joined {
		requests[i] = w.Extent
	}
	return requests
}

func canFetch(extent Extent) bool {
	if extent.Object == nil || extent.Length == 0 {
		return false
	}
	return extent.Object.checkRange(extent.Offset, extent.Length) == nil
}

// wholeBlocks is an extent with the rest of its first block and of its last.
func (e Extent) wholeBlocks() Extent {
	first, end := e.blockRange()
	from := e.Object.blockSpan(first).Offset
	return Extent{Object: e.Object, Offset: from, Length: e.Object.blockSpan(end-1).end() - from}
}

// appendWish adds a wish that begins no sooner than the others did. The last takes as much of it as it has room for.
func appendWish(joined []wish, w wish, longest int64) []wish {
	offset := w.Offset
	if len(joined) > 0 && joined[len(joined)-1].isNear(w) {
		last := &joined[len(joined)-1]
		reach := min(w.end(), last.Offset+longest)
		if reach > offset {
			last.Length = max(last.Length, reach-last.Offset)
			last.turn = min(last.turn, w.turn)
			offset = max(offset, last.end())
		}
	}

	for ; offset < w.end(); offset += longest {
		part := Extent{Object: w.Object, Offset: offset, Length: min(w.end()-offset, longest)}
		joined = append(joined, wish{Extent: part, turn: w.turn})
	}
	return joined
}

func (w wish) isNear(later wish) bool {
	if w.Object.id != later.Object.id {
		return false
	}
	gap := later.Offset - w.end()
	return gap <= 0 || gap <= gapOf(w.Object.source.Store.Link())
}
