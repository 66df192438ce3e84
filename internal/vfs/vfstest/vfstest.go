// Package vfstest makes small trees in memory, for the tests of package vfs and of its fronts.
// TestFront is the contract that every front must keep.
package vfstest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rlfs/rlfs/internal/vfs"
)

// The errors that a tree of New takes for each failure. Any other is vfs.Broken.
var (
	ErrMissing = errors.New("no such name")
	ErrStale   = errors.New("it has gone")
	ErrInvalid = errors.New("it makes no sense")
)

// Time is that of every node.
var Time = time.Unix(1_700_000_000, 0)

// Options are those of New, for a test to change.
func Options() vfs.Options {
	return vfs.Options{
		Timeout:   time.Minute,
		Memory:    1 << 20,
		Classify:  classify,
		Record:    func(string, vfs.Failure, error) {},
		OnRetired: func() (<-chan struct{}, func()) { return nil, func() {} },
	}
}

func classify(err error) vfs.Failure {
	switch {
	case errors.Is(err, ErrMissing):
		return vfs.Missing
	case errors.Is(err, ErrStale):
		return vfs.Stale
	case errors.Is(err, ErrInvalid):
		return vfs.Invalid
	default:
		return vfs.Broken
	}
}

// Nodes are a directory's, by name.
type Nodes map[string]vfs.Node

// New returns a tree whose top holds some nodes.
func New(top Nodes) *vfs.Tree { return vfs.New(Dir(top), Options()) }

// Dir is a directory that shows what the map holds at the time. The version of a listing is its names.
func Dir(nodes Nodes) *vfs.Dir {
	return &vfs.Dir{
		ModTime: func(context.Context) (time.Time, error) { return Time, nil },
		Open:    func(context.Context) (vfs.Listing, error) { return nodes.listing(), nil },
		Lookup: func(_ context.Context, name string) (vfs.Node, error) {
			if node, ok := nodes[name]; ok {
				return node, nil
			}
			return nil, ErrMissing
		},
	}
}

func (n Nodes) listing() vfs.Listing {
	names := slices.Sorted(maps.Keys(n))
	entries := make([]vfs.Entry, len(names))
	for i, name := range names {
		entries[i].Name = name
		switch node := n[name].(type) {
		case *vfs.Dir:
			entries[i].Type = vfs.Directory
		case *vfs.Link:
			entries[i].Type = vfs.Symlink
		case vfs.Data:
			entries[i].Data = &node
		}
	}
	return vfs.Listing{
		Version: vfs.Version{Content: strings.Join(names, "/")},
		Entries: func(context.Context) (vfs.Entries, error) { return vfs.EntriesOf(entries), nil },
	}
}

// LiveDir is a live directory, with a function that replaces its nodes. That may be called while a front serves it.
// It keeps its earlier states for pins, and so a tree can have only one.
func LiveDir(nodes Nodes) (dir *vfs.Dir, replace func(Nodes)) {
	var states sync.Map
	var newest atomic.Int64
	replace = func(nodes Nodes) {
		states.Store(fmt.Sprint(newest.Load()+1), Dir(nodes))
		newest.Add(1)
	}
	replace(nodes)

	state := func(ctx context.Context) *vfs.Dir {
		number, isPinned := vfs.PinsIn(ctx).Get("/")
		if !isPinned {
			number = fmt.Sprint(newest.Load())
			vfs.PinsIn(ctx).Set("/", number)
		}
		dir, _ := states.Load(number)
		return dir.(*vfs.Dir)
	}

	dir = Dir(nil)
	dir.Live = true
	dir.Open = func(ctx context.Context) (vfs.Listing, error) { return state(ctx).Open(ctx) }
	dir.Lookup = func(ctx context.Context, name string) (vfs.Node, error) { return state(ctx).Lookup(ctx, name) }
	return dir, replace
}

// FailingDir is a directory that can be entered, and in which everything fails.
func FailingDir(err error) *vfs.Dir {
	dir := Dir(nil)
	dir.Open = func(context.Context) (vfs.Listing, error) { return vfs.Listing{}, err }
	dir.Lookup = func(context.Context, string) (vfs.Node, error) { return nil, err }
	return dir
}

// Text is a text of one page or more. Its version is its bytes.
func Text(pages ...string) *vfs.Text {
	return &vfs.Text{
		Version: vfs.Version{Content: strings.Join(pages, "")},
		ModTime: Time,
		Page: func(_ context.Context, _ vfs.Base, page int) ([]byte, bool, error) {
			return []byte(pages[page]), page+1 < len(pages), nil
		},
	}
}

// LiveText is a text whose name may come to stand for another.
func LiveText(pages ...string) *vfs.Text {
	text := Text(pages...)
	text.Live = true
	return text
}

// Link is a link.
func Link(target string) *vfs.Link { return &vfs.Link{Target: target, ModTime: Time} }

// Provider is a vfs.Provider. A file that is not in Files is stale.
type Provider struct {
	Files map[uint64]string
	err   atomic.Pointer[error]
}

// Fail makes every later call fail with an error, or with nil work again. It may be called while a front serves the files.
func (s *Provider) Fail(err error) { s.err.Store(&err) }

// Data is the node of a file.
func (s *Provider) Data(number uint64) vfs.Data {
	return vfs.Data{Provider: s, Number: number, Size: int64(len(s.Files[number])), ModTime: Time}
}

// Check is vfs.Provider's.
func (s *Provider) Check(_ context.Context, number uint64) error {
	if err := s.err.Load(); err != nil && *err != nil {
		return *err
	}
	if _, ok := s.Files[number]; !ok {
		return ErrStale
	}
	return nil
}

// Stat is vfs.Provider's.
func (s *Provider) Stat(ctx context.Context, number uint64) (vfs.Data, error) {
	if err := s.Check(ctx, number); err != nil {
		return vfs.Data{}, err
	}
	return s.Data(number), nil
}

// Read is vfs.Provider's. It gives the range in two pieces.
func (s *Provider) Read(ctx context.Context, number uint64, offset, length int64) ([][]byte, error) {
	if err := s.Check(ctx, number); err != nil {
		return nil, err
	}
	file := s.Files[number]
	size := int64(len(file))
	data := []byte(file[min(offset, size):min(offset+length, size)])
	return [][]byte{data[:len(data)/2], data[len(data)/2:]}, nil
}
