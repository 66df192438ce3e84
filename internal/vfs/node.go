// Package vfs describes a read-only tree as four kinds of node: directory, text, link and data file.
//
// It stands between the code that decides what each path holds, which makes the nodes, and the fronts,
// which serve them: FUSE, io/fs, the gateway, and the commands ls, cat and cp. It knows none of them. It does the work that every front would
// otherwise repeat: it bounds each wait for the store, renders long texts a page at a time, follows
// links, and starts a listing at a name.
package vfs

import (
	"context"
	"time"
)

// Node is a *Dir, a *Text, a *Link, or a data file, which is a Data or a Derived.
type Node interface{ isNode() }

// Version tells apart the things that one path stands for over time.
type Version struct {
	// Content is equal for two things at one path only if they hold the same. It follows from what is
	// stored, so two processes that serve the same thing give it the same Content.
	Content string
	// Instance has a meaning only in this process. It changes when what a node reads from is closed and
	// opened again. A front that keeps nodes must then use the new node, even if Content is the same.
	Instance uint64
}

// Dir is a directory. Fronts call its functions through a Tree, which bounds their waits.
type Dir struct {
	// Version tells this directory from another that its name stood for before.
	Version Version
	// Live is set if its entries can change. Otherwise a front may remember them for good.
	Live bool
	// Expires is set if it can cease to exist although its entries never change. Open then fails.
	Expires bool
	// Fleeting is set if its name can come to stand for another directory.
	Fleeting bool
	// ModTime can change only if the directory is live.
	ModTime func(context.Context) (time.Time, error)
	// Open fixes the directory's entries as they are now.
	Open func(context.Context) (Listing, error)
	// Lookup also finds the names that no listing shows.
	Lookup func(ctx context.Context, name string) (Node, error)
}

// Text is a file that is rendered when its size or its bytes are wanted.
type Text struct {
	// Version is equal for two texts at one path only if they have the same bytes, given the same Base.
	Version Version
	// Live is set if its name may come to stand for other bytes.
	Live    bool
	ModTime time.Time
	// Weight is the bytes that Page holds on to, if they are many.
	Weight int
	Page   PageFunc
}

// PageFunc renders one page of a text, the same each time, and reports whether another follows.
// Pages count from zero, and only some are in memory at a time.
type PageFunc func(ctx context.Context, base Base, page int) (data []byte, more bool, err error)

// Link is a symbolic link as it is now. Its name is looked up again each time that it is followed.
type Link struct {
	// Target is relative to the link's directory, and lies inside the tree.
	Target  string
	ModTime time.Time
}

// Data is a file that never changes. Its Provider and Number identify it, however many paths lead to it.
type Data struct {
	Provider Provider
	Number   uint64
	Size     int64
	ModTime  time.Time
	// Digest is the XXH64 of its bytes. It must be set if its name alone does not settle them.
	Digest uint64
}

// Derived is a data file whose size is known only once its Provider has made it. That may take longer
// than the timeout, so the Provider itself bounds its waits for the store.
type Derived struct {
	Provider Provider
	Number   uint64
}

// Provider holds data files by number. Providers are compared with ==.
type Provider interface {
	// Check fails if the file has ceased to exist. It does no more work than it takes to learn that.
	Check(ctx context.Context, number uint64) error
	Stat(ctx context.Context, number uint64) (Data, error)
	// Read returns a range in pieces, which the caller must not change. It stops at the file's end.
	Read(ctx context.Context, number uint64, offset, length int64) ([][]byte, error)
}

// Foreseeing is a Provider that can tell what a program will read next.
type Foreseeing interface {
	// Foresee returns whole pages that lie before a read, if that is of the file's end and the context's caller's first.
	Foresee(ctx context.Context, number uint64, read Range) []Range
}

// Range is some bytes of a file.
type Range struct{ Offset, Length int64 }

func (*Dir) isNode()    {}
func (*Text) isNode()   {}
func (*Link) isNode()   {}
func (Data) isNode()    {}
func (Derived) isNode() {}
