package vfstest

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/rlfs/rlfs/internal/vfs"
)

// These cases of the contract are about a tree that stands still.

const digits = "0123456789"

// everyKind has each kind of node.
func everyKind() *vfs.Tree {
	provider := &Provider{Files: map[uint64]string{1: digits, 2: digits, 3: ""}}
	return New(Nodes{
		"dir": Dir(Nodes{
			"data":    provider.Data(1),
			"derived": vfs.Derived{Provider: provider, Number: 2},
			"text":    Text("012", "", "3456789"),
			"up":      Link("../empty"),
		}),
		"empty": Dir(Nodes{"data": provider.Data(3), "dir": Dir(nil), "text": Text("")}),
		"link":  Link("dir"),
	})
}

func testFSTest(t *testing.T, serve Serve) {
	front := serve(t, everyKind())
	check(t, fstest.TestFS(front.FS, "dir/data", "dir/derived", "dir/text", "dir/up", "empty/dir", "link"))
}

func testInfo(t *testing.T, serve Serve) {
	front := serve(t, everyKind())
	cases := []struct {
		path string
		mode string
		size int64
	}{
		{"dir", "dr-xr-xr-x", 0},
		{"dir/data", "-r--r--r--", 10},
		{"dir/derived", "-r--r--r--", 10},
		{"dir/text", "-r--r--r--", 10},
		{"link", "Lrwxrwxrwx", 3},
		{"link/up", "Lrwxrwxrwx", 8},
		{"link/up/text", "-r--r--r--", 0},
	}
	for _, c := range cases {
		if front.IsBucket && c.mode[0] != '-' {
			continue
		}
		info, err := fs.Lstat(front.FS, c.path)
		check(t, err)
		if info.Mode().String() != c.mode || info.Size() != c.size || !info.ModTime().Equal(Time) {
			t.Errorf("%s is %s, want %s %d %v", c.path, fs.FormatFileInfo(info), c.mode, c.size, Time)
		}
	}
}

func testRanges(t *testing.T, serve Serve) {
	front := serve(t, everyKind())
	for _, path := range []string{"dir/data", "dir/derived", "dir/text"} {
		file := front.open(t, path).(io.ReaderAt)
		for start := range len(digits) + 2 {
			for end := start + 1; end < len(digits)+3; end++ {
				checkRange(t, path, file, start, end)
			}
		}
	}
}

// checkRange reads a range of a file that holds the digits.
func checkRange(t *testing.T, path string, file io.ReaderAt, start, end int) {
	t.Helper()
	want := digits[min(start, len(digits)):min(end, len(digits))]
	var wantErr error
	if end > len(digits) {
		wantErr = io.EOF
	}

	buffer := make([]byte, end-start)
	count, err := file.ReadAt(buffer, int64(start))
	if string(buffer[:count]) != want || !errors.Is(err, wantErr) {
		t.Errorf("%s[%d:%d] gave %q and %v, want %q and %v", path, start, end, buffer[:count], err, want, wantErr)
	}
}

func testUnlisted(t *testing.T, serve Serve) {
	dir := Dir(Nodes{"listed": Text("a"), "unlisted": Text("b")})
	dir.Open = Dir(Nodes{"listed": Text("a")}).Open
	front := serve(t, New(Nodes{"dir": dir}))

	if names := front.list(t, "dir"); !slices.Equal(names, []string{"listed"}) {
		t.Errorf("the listing is %q", names)
	}
	front.holds(t, "dir/unlisted", "b")
}

func testBase(t *testing.T, serve Serve) {
	paths := &vfs.Text{Page: func(_ context.Context, base vfs.Base, _ int) ([]byte, bool, error) {
		return []byte(base.Locate("dir/file")), false, nil
	}}
	front := serve(t, New(Nodes{"paths": paths}))
	front.holds(t, "paths", front.Base.Locate("dir/file"))
}

// untouchable is a Provider that fails its test if it is asked to make a file.
type untouchable struct {
	vfs.Provider
	t *testing.T
}

func (s untouchable) Stat(context.Context, uint64) (vfs.Data, error) {
	s.t.Error("a derived file was made")
	return vfs.Data{}, errOutage
}

func testListingIsCheap(t *testing.T, serve Serve) {
	if serve(t, New(nil)).IsBucket {
		t.Skip("a bucket's listing has every size")
	}
	text := &vfs.Text{Page: vfs.OnePage(func(context.Context) ([]byte, error) {
		t.Error("a text was rendered")
		return nil, nil
	})}
	front := serve(t, New(Nodes{"derived": vfs.Derived{Provider: untouchable{t: t}}, "text": text}))

	if names := front.list(t, "."); !slices.Equal(names, []string{"derived", "text"}) {
		t.Errorf("the listing is %q", names)
	}
}
