// Package storetest has a store in memory, and a way to make any store fail as real ones do.
package storetest

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/btree"

	"github.com/rlfs/rlfs/internal/storage/store"
)

// Memory is a store.Backend. Its zero value is empty.
type Memory struct {
	// mu guards the rest.
	mu      sync.Mutex
	objects btree.Map[string, object]
	// puts numbers the versions.
	puts int
}

type object struct {
	store.Info
	data []byte
}

// Get implements store.Backend.
func (m *Memory) Get(_ context.Context, key string, offset, length int64) (io.ReadCloser, store.Info, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	o, ok := m.objects.Get(key)
	if !ok {
		return nil, store.Info{}, store.ErrNotFound
	}
	if length < 0 {
		length = o.Size
	}
	return io.NopCloser(io.NewSectionReader(bytes.NewReader(o.data), offset, length)), o.Info, nil
}

// List implements store.Backend.
func (m *Memory) List(_ context.Context, folder, after string, limit int) (found []store.Info, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()

	justAfter := after + "\x00"
	m.objects.Ascend(max(folder, justAfter), func(key string, o object) bool {
		if !strings.HasPrefix(key, folder) {
			return false
		}
		found = append(found, o.Info)
		return len(found) < limit
	})
	return found, nil
}

// Put implements store.Backend.
func (m *Memory) Put(_ context.Context, key string, body *io.SectionReader, ifAbsent bool) error {
	data := make([]byte, body.Size())
	if _, err := io.ReadFull(body, data); err != nil {
		return err
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	if _, taken := m.objects.Get(key); taken && ifAbsent {
		return store.ErrExists
	}

	m.puts++
	info := store.Info{Key: key, Size: body.Size(), Version: strconv.Itoa(m.puts), Modified: time.Now()}
	m.objects.Set(key, object{Info: info, data: data})
	return nil
}

// Delete implements store.Backend.
func (m *Memory) Delete(_ context.Context, key string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.objects.Delete(key)
	return nil
}

// Close implements store.Backend.
func (m *Memory) Close() error { return nil }

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// Copy returns a store that holds the files of a folder.
func Copy(t testing.TB, folder fs.FS) *Memory {
	t.Helper()
	m := &Memory{}
	err := fs.WalkDir(folder, ".", func(key string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(folder, key)
		if err != nil {
			return err
		}
		return m.Put(t.Context(), key, section(data), false)
	})
	if err != nil {
		t.Fatal(err)
	}
	return m
}
