package vfs

import (
	"context"
	"sort"

	"github.com/cespare/xxhash/v2"
)

// keptWhole is the size up to which a text of one page stays in its Rendered. Others may be rendered again.
const keptWhole = 512

// Rendered is a text whose size is known. It is safe for concurrent use.
//
// Its pages lie in a cache that the whole tree shares, and one that has left the cache is rendered
// again when it is read. So a text of any length can be read in little memory.
type Rendered struct {
	tree *Tree
	id   uint64
	page PageFunc
	base Base
	// ends has the offset at which each page ends.
	ends   []int64
	digest uint64
	// whole is the text itself, if it is short.
	whole []byte
}

type pageKey struct {
	text uint64
	page int
}

// Render goes through a text once, to learn its size. Each page has the whole timeout.
func (t *Tree) Render(ctx context.Context, text *Text, base Base) (*Rendered, error) {
	r := &Rendered{tree: t, id: t.lastText.Add(1), page: text.Page, base: base}
	var end int64
	digest := xxhash.New()
	for page := 0; ; page++ {
		data, more, err := r.render(ctx, page)
		if err != nil {
			return nil, err
		}
		end += int64(len(data))
		r.ends = append(r.ends, end)
		_, _ = digest.Write(data) // it never fails

		isOnlyPage := page == 0 && !more
		if isOnlyPage && len(data) <= keptWhole {
			r.whole = append([]byte{}, data...) // never nil, and without the page's spare capacity
		} else {
			t.pages.Put(pageKey{text: r.id, page: page}, data, int64(cap(data)))
		}
		if !more {
			r.digest = digest.Sum64()
			return r, nil
		}
	}
}

func (r *Rendered) render(ctx context.Context, page int) (data []byte, more bool, err error) {
	data, err = patiently(ctx, r.tree, func(ctx context.Context) (data []byte, err error) {
		data, more, err = r.page(ctx, r.base, page)
		return data, err
	})
	return data, more, err
}

// Size is the text's, in bytes.
func (r *Rendered) Size() int64 { return r.ends[len(r.ends)-1] }

// Read returns a range in pieces, which the caller must not change. It stops at the text's end.
// It fails with ErrChanged if a page no longer comes out at the length that it had.
func (r *Rendered) Read(ctx context.Context, offset, length int64) ([][]byte, error) {
	var pieces [][]byte
	first := sort.Search(len(r.ends), func(page int) bool { return r.ends[page] > offset })
	for page := first; page < len(r.ends) && length > 0; page++ {
		data, err := r.load(ctx, page)
		if err != nil {
			return nil, err
		}
		start := r.start(page)
		if int64(len(data)) != r.ends[page]-start {
			return nil, ErrChanged
		}

		piece := data[offset-start:]
		taken := min(int64(len(piece)), length)
		pieces = append(pieces, piece[:taken])
		offset += taken
		length -= taken
	}
	return pieces, nil
}

func (r *Rendered) start(page int) int64 {
	if page == 0 {
		return 0
	}
	return r.ends[page-1]
}

func (r *Rendered) load(ctx context.Context, page int) ([]byte, error) {
	if r.whole != nil {
		return r.whole, nil
	}
	return r.tree.pages.Load(ctx, pageKey{text: r.id, page: page}, func() ([]byte, int64, error) {
		data, _, err := r.render(ctx, page)
		return data, int64(cap(data)), err
	})
}

// OnePage is the PageFunc of a text that is short enough to be rendered at once, and names no other file.
func OnePage(render func(context.Context) ([]byte, error)) PageFunc {
	return func(ctx context.Context, _ Base, _ int) ([]byte, bool, error) {
		data, err := render(ctx)
		return data, false, err
	}
}

// Constant is the PageFunc of a text whose bytes are at hand.
func Constant(data []byte) PageFunc {
	return func(context.Context, Base, int) ([]byte, bool, error) { return data, false, nil }
}
