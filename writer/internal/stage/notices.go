package stage

import (
	"fmt"
	"hash/maphash"
	"sync"
)

// shownOfAKind is how many notices with one format the user sees in full.
const shownOfAKind = 5

// noticeboard gathers what the user is to be told. Many notices of one kind are summed up, so that they
// neither go on without end nor crowd out one of another kind.
type noticeboard struct {
	mu sync.Mutex
	// kinds are in the order in which they first came up.
	kinds    []*noticeKind
	byFormat map[string]*noticeKind
}

type noticeKind struct {
	shown []string
	// seen has the hash of each text, since work that is redone gives its notices again.
	seen map[uint64]bool
}

var noticeSeed = maphash.MakeSeed()

// Notice tells the user something, once.
func (b *noticeboard) Notice(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	hash := maphash.String(noticeSeed, text)

	b.mu.Lock()
	defer b.mu.Unlock()

	kind := b.kindOf(format)
	if !kind.seen[hash] && len(kind.shown) < shownOfAKind {
		kind.shown = append(kind.shown, text)
	}
	kind.seen[hash] = true
}

// kindOf returns the kind for a format, which it adds if it is new. The caller holds b.mu.
func (b *noticeboard) kindOf(format string) *noticeKind {
	if b.byFormat == nil {
		b.byFormat = map[string]*noticeKind{}
	}
	kind := b.byFormat[format]
	if kind == nil {
		kind = &noticeKind{seen: map[uint64]bool{}}
		b.byFormat[format] = kind
		b.kinds = append(b.kinds, kind)
	}
	return kind
}

// Notices returns what the user is to be told.
func (b *noticeboard) Notices() []string {
	b.mu.Lock()
	defer b.mu.Unlock()

	var notices []string
	for _, kind := range b.kinds {
		notices = append(notices, kind.shown...)
		if hidden := len(kind.seen) - len(kind.shown); hidden > 0 {
			notices = append(notices, fmt.Sprintf("and %d more like that", hidden))
		}
	}
	return notices
}
