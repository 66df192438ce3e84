// Package kernel carries a read-only tree to the kernel over FUSE. It knows four kinds of node
// (directory, text, data file, link), and nothing of what they hold.
//
// It speaks go-fuse's raw protocol rather than its node API, for three things that one cannot give:
// data files that take no memory here however many the kernel has seen, opens that take no round
// trip, and listings that the kernel may cache only while they are current.
package kernel

import (
	"context"
	"time"
)

// Node is a *Dir, a *Text, a *Link, a Data or a Derived.
type Node interface{ isNode() }

// Dir is a directory.
type Dir struct {
	// Version tells this directory from another that its name stood for before.
	Version string
	// Live is set if its entries can change. Otherwise the kernel may remember them for good.
	Live bool
	// Expires is set if it can cease to exist although its entries never change. Recheck looks at those.
	Expires bool
	// Fleeting is set if its name can come to stand for another directory.
	Fleeting bool
	// ModTime is asked each time if the directory is live, and otherwise once.
	ModTime func(context.Context) (time.Time, error)
	// Open pins the directory's entries as they are now.
	Open   func(context.Context) (Listing, error)
	Lookup func(ctx context.Context, name string) (Node, error)
}

// Listing is one state of a directory.
type Listing struct {
	// Version is equal for two states of a directory only if they have the same entries.
	Version string
	// Entries is called only if the kernel does not have them.
	Entries func(context.Context) (Entries, error)
}

// Entries are a directory's, by position.
type Entries struct {
	Len int
	At  func(int) Entry
}

// Entry is a name in a listing. Only a data file comes with its node; the others are looked up if needed.
type Entry struct {
	Name string
	Type Type
	Data *Data
}

// Type is what a listing says of an entry.
type Type int

// The types.
const (
	File Type = iota
	Directory
	Symlink
)

// Text is a file that is rendered when its size or its bytes are wanted.
type Text struct {
	// Version is equal for two texts of one name only if they have the same bytes.
	Version string
	// Live is set if its name may come to stand for other bytes.
	Live    bool
	ModTime time.Time
	// Weight is the bytes that Page holds on to, if they are many.
	Weight int
	// Page renders one part of it, the same each time, and reports whether another follows.
	// Only some pages are in memory at a time.
	Page func(ctx context.Context, page int) (data []byte, more bool, err error)
}

// Link is a symbolic link as it is now. Its name is looked up again each time that it is followed.
type Link struct {
	Target  string
	ModTime time.Time
}

// Data is a file that never changes. However many paths lead to it, it is one inode, with one page cache.
type Data struct {
	Source  Source
	Number  uint64
	Size    int64
	ModTime time.Time
}

// Derived is a data file whose size is known only once its Source has made it. That may take longer
// than the timeout, so the Source itself bounds its waits for the store.
type Derived struct {
	Source Source
	Number uint64
}

// Source holds data files by number. It is compared by identity.
type Source interface {
	// Check fails if the file has ceased to exist. It does no more work than it takes to learn that.
	Check(ctx context.Context, number uint64) error
	Stat(ctx context.Context, number uint64) (Data, error)
	Read(ctx context.Context, number uint64, offset, length int64) ([][]byte, error)
}

func (*Dir) isNode()    {}
func (*Text) isNode()   {}
func (*Link) isNode()   {}
func (Data) isNode()    {}
func (Derived) isNode() {}
