package vfs

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/platform/memo"
)

// Options come from the maker of a tree's nodes. All must be set.
type Options struct {
	// Timeout bounds each wait for the store. One request may wait several times.
	Timeout time.Duration
	// Memory is the budget for the pages of texts.
	Memory int64
	// Classify sorts the errors that the nodes return.
	Classify func(error) Failure
	// Record is told of each error that a caller gets.
	Record func(path string, failure Failure, err error)
	// OnRetired is as Tree.OnRetired.
	OnRetired func() (events <-chan struct{}, stop func())
}

// Tree is what a front is handed: the top directory, and the ways to use nodes within the timeout.
// It is safe for concurrent use, and several fronts may share one.
type Tree struct {
	Top     *Dir
	options Options

	pages *memo.Cache[pageKey, []byte]
	// lastText numbers the texts that have been rendered.
	lastText atomic.Uint64
}

// New returns the tree under a directory.
func New(top *Dir, options Options) *Tree {
	return &Tree{Top: top, options: options, pages: memo.New[pageKey, []byte](options.Memory)}
}

// Timeout is the longest that one wait for the store takes.
func (t *Tree) Timeout() time.Duration { return t.options.Timeout }

// OnRetired gives the caller a channel of its own, which receives a value after a directory or a data
// file has ceased to exist. A front that remembers nodes must then check them. Stop ends the events.
func (t *Tree) OnRetired() (events <-chan struct{}, stop func()) { return t.options.OnRetired() }

var errTimeout = errors.New("the store did not answer within the timeout")

// bound limits one wait for the store. It gives up a little early, so that the answer still comes within the timeout.
func (t *Tree) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, t.options.Timeout*19/20, errTimeout)
}

// patiently runs a call within the timeout, and again for as long as it says that it waits for work which goes on.
func patiently[T any](ctx context.Context, t *Tree, call func(context.Context) (T, error)) (T, error) {
	for {
		bounded, cancel := t.bound(ctx)
		result, err := call(bounded)
		cancel()
		if !errors.Is(err, fault.ErrInProgress) || ctx.Err() != nil {
			return result, err
		}
	}
}

// Lookup finds a name in a directory.
func (t *Tree) Lookup(ctx context.Context, dir *Dir, name string) (Node, error) {
	return patiently(ctx, t, func(ctx context.Context) (Node, error) { return dir.Lookup(ctx, name) })
}

// ModTime is when a directory last changed.
func (t *Tree) ModTime(ctx context.Context, dir *Dir) (time.Time, error) {
	return patiently(ctx, t, dir.ModTime)
}

// Open fixes a directory's entries as they are now.
func (t *Tree) Open(ctx context.Context, dir *Dir) (Listing, error) {
	return patiently(ctx, t, dir.Open)
}

// Entries returns the entries that Open has fixed.
func (t *Tree) Entries(ctx context.Context, listing Listing) (Entries, error) {
	ctx, cancel := t.bound(ctx)
	defer cancel()
	return listing.Entries(ctx)
}

// List is Open and then Entries.
func (t *Tree) List(ctx context.Context, dir *Dir) (Entries, error) {
	listing, err := t.Open(ctx, dir)
	if err != nil {
		return Entries{}, err
	}
	return t.Entries(ctx, listing)
}

// Check fails if a data file has ceased to exist.
func (t *Tree) Check(ctx context.Context, provider Provider, number uint64) error {
	ctx, cancel := t.bound(ctx)
	defer cancel()
	return provider.Check(ctx, number)
}

// Stat describes a data file.
func (t *Tree) Stat(ctx context.Context, provider Provider, number uint64) (Data, error) {
	ctx, cancel := t.boundFor(ctx, provider)
	defer cancel()
	return provider.Stat(ctx, number)
}

// Read returns a range of a data file, in pieces that the caller must not change.
func (t *Tree) Read(ctx context.Context, provider Provider, number uint64, offset, length int64) ([][]byte, error) {
	ctx, cancel := t.boundFor(ctx, provider)
	defer cancel()
	return provider.Read(ctx, number, offset, length)
}

// Make makes a derived file, however long that takes, to learn its size.
func (t *Tree) Make(ctx context.Context, file Derived) (Data, error) {
	data, err := file.Provider.Stat(ctx, file.Number)
	if err != nil {
		return Data{}, err
	}
	data.Provider = derivedProvider{Provider: file.Provider}
	return data, nil
}

// derivedProvider marks the Provider of a file that Make has made. Any later use may have to make it again.
type derivedProvider struct{ Provider }

// boundFor is bound, except with a provider that bounds its own waits.
func (t *Tree) boundFor(ctx context.Context, provider Provider) (context.Context, context.CancelFunc) {
	if _, isDerived := provider.(derivedProvider); isDerived {
		return ctx, func() {}
	}
	return t.bound(ctx)
}
