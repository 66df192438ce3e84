package fsnode

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/rlfs/rlfs/fsnode/internal/kernel"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/memo"
	"github.com/rlfs/rlfs/snapshots"
)

// tree is what all of a mount's nodes share.
type tree struct {
	Options
	roots   *snapshots.Roots
	point   string
	started time.Time
	// listed holds the live partitions that have been seen, so that their files stay reachable once they are empty.
	listed   *memo.Cache[string, bool]
	reshaper *reshaper

	mu        sync.Mutex
	lastError *problem
}

func newTree(roots *snapshots.Roots, point string, options Options) *tree {
	return &tree{
		Options: options, roots: roots, point: point, started: time.Now(),
		listed: memo.New[string, bool](roots.Options.Memory / 64), reshaper: newReshaper(roots.Options),
	}
}

// place is where in history a part of the tree is: at one point for good, or at the head.
type place struct {
	*tree
	lake *snapshots.Lake
	// base is the absolute path of the lake's top.
	base   string
	frozen *snapshots.Point
}

func (p place) isLive() bool { return p.frozen == nil }

func (p place) at(point snapshots.Point) place {
	p.frozen = &point
	return p
}

// freshness is how hard to try for the head.
type freshness int

const (
	// known asks the store nothing.
	known freshness = iota
	// recent asks it, but does not wait long.
	recent
	// current has every commit older than the staleness.
	current
)

// point returns the place's point. If tables are named, only their roots need answer.
func (p place) point(ctx context.Context, wanted freshness, tables ...names.Table) (snapshots.Point, error) {
	switch {
	case p.frozen != nil:
		return *p.frozen, p.frozen.Check(ctx)
	case wanted == known:
		return p.lake.Known(ctx)
	case wanted == recent:
		return p.lake.Recent(ctx)
	case len(tables) > 0:
		return p.lake.HeadFor(ctx, tables...)
	}
	return p.lake.Head(ctx)
}

// knownFirst looks for something without asking the store, and asks only if it is not there. So a path
// through the live tree to a cached snapshot works while the store is down.
func knownFirst[T any](p place, find func(freshness) (T, error)) (T, error) {
	found, err := find(known)
	if err != nil && p.isLive() {
		return find(current)
	}
	return found, err
}

// child is an entry of a directory whose names are fixed.
type child struct {
	name     string
	kind     kernel.Type
	unlisted bool
	node     func(context.Context) (kernel.Node, error)
}

func ready(node kernel.Node) func(context.Context) (kernel.Node, error) {
	return func(context.Context) (kernel.Node, error) { return node, nil }
}

func listed(children []child) (entries []kernel.Entry) {
	for _, c := range children {
		if !c.unlisted {
			entries = append(entries, kernel.Entry{Name: c.name, Type: c.kind})
		}
	}
	return entries
}

func find(children []child, name string) *child {
	if at := slices.IndexFunc(children, func(c child) bool { return c.name == name }); at >= 0 {
		return &children[at]
	}
	return nil
}

// listing is a state of a directory whose entries can be made all at once.
func listing(version string, list func(context.Context) ([]kernel.Entry, error)) kernel.Listing {
	return kernel.Listing{Version: version, Entries: func(ctx context.Context) (kernel.Entries, error) {
		entries, err := list(ctx)
		return kernel.Entries{Len: len(entries), At: func(i int) kernel.Entry { return entries[i] }}, err
	}}
}

func fixedListing(entries []kernel.Entry) kernel.Listing {
	var version []byte
	for _, entry := range entries {
		version = append(append(version, entry.Name...), '/')
	}
	return listing(string(version), func(context.Context) ([]kernel.Entry, error) { return entries, nil })
}

func folders(segments []string) []kernel.Entry {
	entries := make([]kernel.Entry, len(segments))
	for i, segment := range segments {
		entries[i] = kernel.Entry{Name: segment, Type: kernel.Directory}
	}
	return entries
}

// short is a text of one page.
func short(render func(context.Context) ([]byte, error)) func(context.Context, int) ([]byte, bool, error) {
	return func(ctx context.Context, _ int) ([]byte, bool, error) {
		data, err := render(ctx)
		return data, false, err
	}
}

func constant(data []byte) func(context.Context, int) ([]byte, bool, error) {
	return short(func(context.Context) ([]byte, error) { return data, nil })
}

// appendJSON adds a value and a newline: on one line or, for a file of its own, indented.
func appendJSON(out []byte, value any, indent bool) ([]byte, error) {
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	if encoder.SetEscapeHTML(false); indent {
		encoder.SetIndent("", "  ")
	}
	err := encoder.Encode(value)
	return buffer.Bytes(), err
}
