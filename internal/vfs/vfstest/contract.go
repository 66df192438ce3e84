package vfstest

import (
	"errors"
	"io"
	"io/fs"
	"testing"

	"github.com/rlfs/rlfs/internal/vfs"
)

// Front is a tree as the readers of one front see it.
type Front struct {
	// FS must also be an fs.ReadLinkFS, and its files io.ReaderAt.
	FS fs.FS
	// Base is what the front gives to texts.
	Base vfs.Base
	// Stale and Invalid are what the errors of those failures match. Missing ones match fs.ErrNotExist.
	Stale, Invalid error
	// IsBucket is set for a front that is a bucket, and so need not be an fs.ReadLinkFS. It shows a link as the directory
	// that it leads to, gives every size in a listing, cannot tell an empty directory from none, and keeps no file open.
	IsBucket bool
}

// Serve serves a tree until the test ends.
type Serve func(*testing.T, *vfs.Tree) Front

// TestFront checks what a reader can rely on through any front.
func TestFront(t *testing.T, serve Serve) {
	cases := []struct {
		name string
		run  func(*testing.T, Serve)
	}{
		{"it passes fstest", testFSTest},
		{"each kind of node has its mode, size and time", testInfo},
		{"every range of a file is right", testRanges},
		{"a name that is not listed can be opened", testUnlisted},
		{"a text is given the base", testBase},
		{"a listing renders and makes nothing", testListingIsCheap},

		{"a link is followed to its present target", testLinkMoves},
		{"an open text keeps its bytes, and the next open gets the new", testTextChanges},
		{"an open directory lists one state, and the next open lists the new", testListingChanges},
		{"a retired file cannot be read", testRetiredFile},

		{"each failure is told apart and put on record", testFailures},
		{"a broken file is neither missing nor empty", testBrokenFiles},
		{"a store that hangs gives an error", testHangingStore},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { c.run(t, serve) })
	}
}

// failureOf is what a reader makes of an error.
func (f Front) failureOf(err error) vfs.Failure {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return vfs.Missing
	case errors.Is(err, f.Stale):
		return vfs.Stale
	case errors.Is(err, f.Invalid):
		return vfs.Invalid
	default:
		return vfs.Broken
	}
}

// failsAs checks an error.
func (f Front) failsAs(t *testing.T, what string, err error, want vfs.Failure) {
	t.Helper()
	if err == nil || errors.Is(err, io.EOF) || f.failureOf(err) != want {
		t.Errorf("%s gave the error %v, and should fail as %v", what, err, want)
	}
}

// open opens a file until the test ends.
func (f Front) open(t *testing.T, path string) fs.File {
	t.Helper()
	file, err := f.FS.Open(path)
	check(t, err)
	t.Cleanup(func() { file.Close() })
	return file
}

// holds checks a file's bytes.
func (f Front) holds(t *testing.T, path, want string) {
	t.Helper()
	got, err := fs.ReadFile(f.FS, path)
	check(t, err)
	if string(got) != want {
		t.Errorf("%s holds %q, want %q", path, got, want)
	}
}

// list returns the names in a directory, in order.
func (f Front) list(t *testing.T, path string) []string {
	t.Helper()
	entries, err := fs.ReadDir(f.FS, path)
	check(t, err)
	return namesOf(entries)
}

func namesOf(entries []fs.DirEntry) []string {
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
