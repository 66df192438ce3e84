package iofs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/internal/vfs/vfstest"
	"github.com/rlfs/rlfs/test/assert"
)

func TestTheContractOfAFront(t *testing.T) {
	vfstest.TestFront(t, func(_ *testing.T, tree *vfs.Tree) vfstest.Front {
		return vfstest.Front{FS: New(tree), Base: "", Stale: ErrStale, Invalid: fs.ErrInvalid}
	})
}

func open(t *testing.T, fsys fs.FS, name string) fs.File {
	t.Helper()
	file, err := fsys.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestAnErrorNamesTheCallAndThePath(t *testing.T) {
	fsys := New(vfstest.New(vfstest.Nodes{"dir": vfstest.Dir(nil), "text": vfstest.Text("x"), "link": vfstest.Link("gone")}))
	text := open(t, fsys, "text").(*file)
	closedText := open(t, fsys, "text").(*file)
	closedText.Close()
	closedDir := open(t, fsys, "dir").(*dirFile)
	closedDir.Close()
	buffer := make([]byte, 1)

	cases := []struct {
		err     error
		matches error
		message string
	}{
		{assert.ErrOf(fsys.Open("dir/x")), fs.ErrNotExist, "open dir/x: no such name"},
		{assert.ErrOf(fsys.Open("dir/x")), vfstest.ErrMissing, "open dir/x: no such name"},
		{assert.ErrOf(fsys.Stat("link")), fs.ErrNotExist, "stat link: no such name"},
		{assert.ErrOf(fsys.Lstat("text/x")), fs.ErrNotExist, "lstat text/x: text: not a directory"},
		{assert.ErrOf(fsys.ReadDir("text")), fs.ErrNotExist, "readdir text: not a directory"},
		{assert.ErrOf(fsys.Open("/dir")), fs.ErrInvalid, "open /dir: invalid argument"},
		{assert.ErrOf(fsys.Stat("dir/..")), fs.ErrInvalid, "stat dir/..: invalid argument"},
		{assert.ErrOf(fsys.ReadLink("text")), fs.ErrInvalid, "readlink text: invalid argument"},
		{assert.ErrOf(fs.ReadFile(fsys, "dir")), vfs.ErrIsDirectory, "read dir: is a directory"},
		{assert.ErrOf(text.ReadAt(buffer, -1)), fs.ErrInvalid, "read text: invalid argument"},
		{assert.ErrOf(text.Seek(-1, io.SeekStart)), fs.ErrInvalid, "seek text: invalid argument"},
		{assert.ErrOf(closedText.Read(buffer)), fs.ErrClosed, "read text: file already closed"},
		{assert.ErrOf(closedText.ReadAt(buffer, 0)), fs.ErrClosed, "read text: file already closed"},
		{assert.ErrOf(closedText.Seek(0, io.SeekStart)), fs.ErrClosed, "seek text: file already closed"},
		{assert.ErrOf(closedText.Stat()), fs.ErrClosed, "stat text: file already closed"},
		{closedText.Close(), fs.ErrClosed, "close text: file already closed"},
		{assert.ErrOf(closedDir.ReadDir(1)), fs.ErrClosed, "readdir dir: file already closed"},
		{assert.ErrOf(closedDir.Stat()), fs.ErrClosed, "stat dir: file already closed"},
		{closedDir.Close(), fs.ErrClosed, "close dir: file already closed"},
	}
	for _, c := range cases {
		_, isPathError := errors.AsType[*fs.PathError](c.err)
		if !isPathError || !errors.Is(c.err, c.matches) || c.err.Error() != c.message {
			t.Errorf("got %#v (%[1]v), want %q, which matches %q", c.err, c.message, c.matches)
		}
	}
}

func TestGlobPassesOverOnlyWhatIsNotThere(t *testing.T) {
	outage := errors.New("the store is down")
	table := vfstest.Dir(vfstest.Nodes{"1.parquet": vfstest.Text(""), "notes": vfstest.Text("")})
	fsys := New(vfstest.New(vfstest.Nodes{
		"up":   vfstest.Dir(vfstest.Nodes{"table": table, "dropped": vfstest.FailingDir(vfstest.ErrMissing), "text": vfstest.Text("")}),
		"down": vfstest.FailingDir(outage),
	}))

	cases := []struct {
		pattern string
		want    []string
		err     error
	}{
		{pattern: "up/*/*.parquet", want: []string{"up/table/1.parquet"}},
		{pattern: "up/table/notes", want: []string{"up/table/notes"}},
		{pattern: "up/other/*"},
		{pattern: "up/other"},
		{pattern: "/up/*"},
		{pattern: "down/*", err: outage},
		{pattern: "down/file", err: outage},
		{pattern: "*/table/*", err: outage},
	}
	for _, c := range cases {
		got, err := fs.Glob(fsys, c.pattern)
		if !slices.Equal(got, c.want) || !errors.Is(err, c.err) {
			t.Errorf("%s gave %q and %v, want %q and %v", c.pattern, got, err, c.want, c.err)
		}
	}
}

// notingProvider notes the length of each read.
type notingProvider struct {
	vfs.Provider
	lengths []int64
}

func (s *notingProvider) Read(ctx context.Context, number uint64, offset, length int64) ([][]byte, error) {
	s.lengths = append(s.lengths, length)
	return s.Provider.Read(ctx, number, offset, length)
}

func TestALongReadIsCutIntoSeveral(t *testing.T) {
	whole := strings.Repeat("abc", longestRead/2)
	provider := &notingProvider{Provider: &vfstest.Provider{Files: map[uint64]string{0: whole}}}
	fsys := New(vfstest.New(vfstest.Nodes{"data": vfs.Data{Provider: provider, Size: int64(len(whole))}}))

	got, err := fs.ReadFile(fsys, "data")
	if err != nil || string(got) != whole {
		t.Errorf("the file did not come back whole; the error is %v", err)
	}
	if want := []int64{longestRead, longestRead / 2}; !slices.Equal(provider.lengths, want) {
		t.Errorf("the reads were of %d, want %d", provider.lengths, want)
	}
}

func TestAFileThatEndsEarlyIsAnError(t *testing.T) {
	provider := &vfstest.Provider{Files: map[uint64]string{0: "abc"}}
	fsys := New(vfstest.New(vfstest.Nodes{"data": vfs.Data{Provider: provider, Size: 4}}))

	if _, err := fs.ReadFile(fsys, "data"); !errors.Is(err, vfs.ErrShort) {
		t.Errorf("the error is %v", err)
	}
}
