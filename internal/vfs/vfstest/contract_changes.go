package vfstest

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/vfs"
)

// These cases of the contract are about a tree that changes while it is read.

func testLinkMoves(t *testing.T, serve Serve) {
	links, replace := LiveDir(nil)
	front := serve(t, New(Nodes{
		"1":     Dir(Nodes{"file": Text("in 1")}),
		"2":     Dir(Nodes{"file": Text("in 2")}),
		"links": links,
	}))

	for _, name := range []string{"1", "2", "1"} {
		replace(Nodes{"head": Link("../" + name)})
		front.holds(t, "links/head/file", "in "+name)
		if front.IsBucket {
			continue
		}

		target, err := fs.ReadLink(front.FS, "links/head")
		check(t, err)
		if target != "../"+name {
			t.Errorf("the target is %s, want ../%s", target, name)
		}
	}
}

func testTextChanges(t *testing.T, serve Serve) {
	dir, replace := LiveDir(Nodes{"text": LiveText("old")})
	front := serve(t, New(Nodes{"dir": dir}))
	opened := front.open(t, "dir/text")

	replace(Nodes{"text": LiveText("a longer one")})

	front.holds(t, "dir/text", "a longer one")
	kept, err := io.ReadAll(opened)
	if front.IsBucket {
		front.failsAs(t, "the file that was open", err, vfs.Stale)
		return
	}
	check(t, err)
	if string(kept) != "old" {
		t.Errorf("the file that was open holds %q", kept)
	}
}

// manyTexts are more than any front lists in one batch.
func manyTexts(prefix string) Nodes {
	nodes := Nodes{}
	for i := range 2000 {
		nodes[fmt.Sprintf("%s%04d", prefix, i)] = Text("")
	}
	return nodes
}

func testListingChanges(t *testing.T, serve Serve) {
	before := manyTexts("before")
	after := manyTexts("after")
	dir, replace := LiveDir(before)
	front := serve(t, New(Nodes{"dir": dir}))
	opened := front.open(t, "dir").(fs.ReadDirFile)
	first, err := opened.ReadDir(1)
	check(t, err)

	replace(after)

	isListingOf(t, front.list(t, "dir"), after)
	rest, err := opened.ReadDir(-1)
	check(t, err)
	isListingOf(t, namesOf(slices.Concat(first, rest)), before)
}

func isListingOf(t *testing.T, names []string, nodes Nodes) {
	t.Helper()
	want := slices.Sorted(maps.Keys(nodes))
	if !slices.Equal(names, want) {
		t.Errorf("a listing has %d names, which are not the %d from %s on", len(names), len(want), want[0])
	}
}

func testRetiredFile(t *testing.T, serve Serve) {
	retirements := make(chan struct{}, 1)
	options := Options()
	options.OnRetired = func() (<-chan struct{}, func()) { return retirements, func() {} }
	provider := &Provider{Files: map[uint64]string{1: digits}}
	front := serve(t, vfs.New(Dir(Nodes{"data": provider.Data(1)}), options))
	opened := front.open(t, "data").(io.ReaderAt)
	front.holds(t, "data", digits)

	provider.Fail(ErrStale)
	retirements <- struct{}{}

	// A front that caches the file may need a moment. The patience is no measure of speed.
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(time.Millisecond) {
		_, err := opened.ReadAt(make([]byte, 1), 0)
		if err != nil {
			front.failsAs(t, "a read", err, vfs.Stale)
			return
		}
	}
	t.Error("the file can still be read")
}
