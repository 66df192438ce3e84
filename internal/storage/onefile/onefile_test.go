package onefile_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/storage/onefile"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
)

func roomy(_ int64, write func() error) error { return write() }

func open(t *testing.T, path string, room onefile.Room) (*onefile.File, *store.Store) {
	file := assert.Must(onefile.Open(path, true, room))
	t.Cleanup(func() { file.Close() })
	return file, store.New(assert.Must(store.Parse(path)), file)
}

func contents(t *testing.T, objects *store.Store, folder, after string) (texts []string) {
	for info, err := range objects.Walk(t.Context(), folder, after) {
		assert.NoError(t, err)
		texts = append(texts, info.Key+"="+string(assert.Must(objects.ReadAll(t.Context(), info.Key, 100))))
	}
	return texts
}

func TestWhatOneProcessAddsAnotherReads(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	_, writer := open(t, path, roomy)
	_, reader := open(t, path, roomy)
	for _, key := range []string{"log/2", "data/1", "log/1", "log/3", "m"} {
		assert.NoError(t, writer.Create(t.Context(), key, []byte(key[len(key)-1:])))
	}

	assert.Equal(t, "a listing", contents(t, reader, "log/", "log/1"), []string{"log/2=2", "log/3=3"})
	assert.FailsAs(t, reader.Create(t.Context(), "log/2", nil), store.ErrExists, "log/2")
	assert.FailsAs(t, assert.ErrOf(reader.Stat(t.Context(), "log/4")), store.ErrNotFound, "log/4")
}

func TestHalfARecordIsUnseenAndThenOverwritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	_, whole := open(t, path, roomy)
	assert.NoError(t, whole.PutBytes(t.Context(), "a", []byte("1")))
	_, killed := open(t, path, func(_ int64, write func() error) error { return errors.Join(write(), errors.New("killed")) })
	assert.Fails(t, killed.PutBytes(t.Context(), "b", make([]byte, 90)), "killed")
	assert.Equal(t, "after the kill", contents(t, whole, "", ""), []string{"a=1"})

	assert.NoError(t, whole.PutBytes(t.Context(), "c", []byte("3")))
	_, later := open(t, path, roomy)
	assert.Equal(t, "after the next put", contents(t, later, "", ""), []string{"a=1", "c=3"})
}

func TestAFileOutlivesItsNameUntilItIsReleased(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	file, objects := open(t, path, roomy)
	assert.NoError(t, objects.PutBytes(t.Context(), "a", []byte("1")))
	file.Release()
	assert.Equal(t, "opened again", contents(t, objects, "", ""), []string{"a=1"})

	assert.NoError(t, os.Remove(path))
	_, other := open(t, path, roomy)
	assert.NoError(t, other.PutBytes(t.Context(), "a", []byte("2")))
	assert.NoError(t, file.Remove()) // which must spare the other
	assert.Equal(t, "deleted while open", contents(t, objects, "", ""), []string{"a=1"})
	assert.Equal(t, "lost while open", file.IsLost(), false)

	file.Release()
	assert.Equal(t, "lost once released", file.IsLost(), true)
	assert.FailsAs(t, assert.ErrOf(objects.Stat(t.Context(), "a")), onefile.ErrLost, "left the cache")
	assert.NoError(t, assert.ErrOf(os.Stat(path)))
}

func TestOneHoldsTheLockAtATime(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	first, _ := open(t, path, roomy)
	second, _ := open(t, path, roomy)
	unlock := assert.Must(first.Lock(t.Context()))

	brief, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
	defer cancel()
	assert.FailsAs(t, assert.ErrOf(second.Lock(brief)), context.DeadlineExceeded, "deadline")

	unlock()
	assert.NoError(t, assert.ErrOf(second.Lock(t.Context())))
}
