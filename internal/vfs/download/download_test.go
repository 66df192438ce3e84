package download

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/internal/vfs/vfstest"
	"github.com/rlfs/rlfs/test/assert"
)

func options() Options {
	return Options{IsData: func(name string) bool { return strings.HasSuffix(name, ".data") }, Progress: func(int64, int64) {}}
}

// holdings lists a folder's files, each with its bytes.
func holdings(t *testing.T, folder string) string {
	var files []string
	assert.NoError(t, fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path+":"+string(assert.Must(os.ReadFile(filepath.Join(folder, path)))))
		}
		return err
	}))
	return strings.Join(files, " ")
}

func newProvider() *vfstest.Provider {
	return &vfstest.Provider{Files: map[uint64]string{1: "one", 2: "two", 3: ""}}
}

func TestOnlyWhatDiffersIsCopiedAgain(t *testing.T) {
	provider := newProvider()
	data := vfstest.Nodes{"1.data": provider.Data(1), "3.data": provider.Data(3)}
	table := vfstest.Nodes{"data": vfstest.Dir(data), "text": vfstest.Text("old"), "@view": vfstest.Dir(data)}
	tree := vfstest.New(vfstest.Nodes{"t": vfstest.Dir(table), "link": vfstest.Link("t")})
	folder := filepath.Join(t.TempDir(), "new")

	assert.Equal(t, "the first copy", assert.Must(Run(t.Context(), tree, "link", folder, options())), Result{Copied: 3, Bytes: 6})
	assert.Equal(t, "its time", assert.Must(os.Stat(filepath.Join(folder, "text"))).ModTime().Equal(vfstest.Time), true)
	assert.Equal(t, "the second", assert.Must(Run(t.Context(), tree, "t/", folder, options())), Result{Skipped: 3})

	table["text"] = vfstest.Text("new")
	data["2.data"] = provider.Data(2)
	assert.NoError(t, os.Truncate(filepath.Join(folder, "data/1.data"), 1))
	var progress atomic.Int64
	counting := options()
	counting.Progress = func(done, total int64) {
		if done == total {
			progress.Store(done)
		}
	}
	assert.Equal(t, "the third", assert.Must(Run(t.Context(), tree, "t", folder, counting)), Result{Copied: 3, Skipped: 1, Bytes: 9})
	assert.Equal(t, "the progress", progress.Load(), 9)
	assert.Equal(t, "the files", holdings(t, folder), "data/1.data:one data/2.data:two data/3.data: text:new")
}

func TestDataFilesThatTheTreeLacksAreRefusedOrDeleted(t *testing.T) {
	provider := newProvider()
	partition := func(name string, number uint64) vfs.Node {
		return vfstest.Dir(vfstest.Nodes{name: provider.Data(number)})
	}
	tree := vfstest.New(vfstest.Nodes{
		"old": vfstest.Dir(vfstest.Nodes{"k=a": partition("1.data", 1), "other=b": partition("1.data", 1), "mine": partition("1.data", 1), "notes": vfstest.Text("")}),
		"new": vfstest.Dir(vfstest.Nodes{"k=a": partition("2.data", 2)}),
	})
	folder := t.TempDir()
	assert.Must(Run(t.Context(), tree, "old", folder, options()))
	before := holdings(t, folder)

	assert.Fails(t, assert.ErrOf(Run(t.Context(), tree, "new", folder, options())), "2 data files of another snapshot")
	assert.Equal(t, "after the refusal", holdings(t, folder), before)

	deleting := options()
	deleting.Delete = true
	assert.Equal(t, "the result", assert.Must(Run(t.Context(), tree, "new", folder, deleting)), Result{Copied: 1, Deleted: 2, Bytes: 3})
	assert.Equal(t, "the files", holdings(t, folder), "k=a/2.data:two mine/1.data:one notes:")
}

func TestOneFileIsCopiedUnderItsNameBesideAnyOthers(t *testing.T) {
	provider := newProvider()
	tree := vfstest.New(vfstest.Nodes{"1.data": provider.Data(1), "2.data": provider.Data(2)})
	folder := t.TempDir()

	assert.Must(Run(t.Context(), tree, "1.data", folder, options()))
	assert.Must(Run(t.Context(), tree, "2.data", folder, options()))
	assert.Equal(t, "the files", holdings(t, folder), "1.data:one 2.data:two")
}

func TestAFailedCopyLeavesNoPartOfAFile(t *testing.T) {
	provider := newProvider()
	provider.Fail(errors.New("the store is down"))
	folder := t.TempDir()

	_, err := Run(t.Context(), vfstest.New(vfstest.Nodes{"1.data": provider.Data(1)}), "", folder, options())
	assert.Fails(t, err, "1.data: the store is down")
	assert.Equal(t, "the files", holdings(t, folder), "")
}

func TestTheFilesOfATableThatWasRenamedAreStraysAndThoseOfAnotherCopyAreNot(t *testing.T) {
	table := vfstest.Dir(vfstest.Nodes{"data": vfstest.Dir(vfstest.Nodes{"1.data": newProvider().Data(1)})})
	tree := vfstest.New(vfstest.Nodes{"old": vfstest.Dir(vfstest.Nodes{"t": table}), "new": vfstest.Dir(vfstest.Nodes{"u": table})})
	folder := t.TempDir()
	deleting := options()
	deleting.Delete = true

	assert.Must(Run(t.Context(), tree, "old", filepath.Join(folder, "backup"), deleting))
	assert.Must(Run(t.Context(), tree, "old", folder, deleting))
	assert.Must(Run(t.Context(), tree, "new", folder, deleting))
	assert.Equal(t, "the files", holdings(t, folder), "backup/t/data/1.data:one u/data/1.data:one")
}
