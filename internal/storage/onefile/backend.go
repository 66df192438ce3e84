package onefile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/rlfs/rlfs/internal/storage/store"
)

func (o object) info(key string) store.Info {
	return store.Info{Key: key, Size: o.size, Version: strconv.FormatInt(o.offset, 10)}
}

// find returns an object, and where the file's records end.
func (f *File) find(file *os.File, key string) (found object, exists bool, end int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.catchUp(file)
	found, exists = f.objects.Get(key)
	return found, exists, f.end
}

// Get opens a range of an object.
func (f *File) Get(_ context.Context, key string, offset, length int64) (io.ReadCloser, store.Info, error) {
	var found object
	err := f.use(func(file *os.File) error {
		var exists bool
		found, exists, _ = f.find(file, key)
		if !exists {
			return store.ErrNotFound
		}
		return nil
	})
	if err != nil {
		return nil, store.Info{}, err
	}

	rest := max(found.size-offset, 0)
	if length < 0 || length > rest {
		length = rest
	}
	return io.NopCloser(io.NewSectionReader(readerAt{f}, found.offset+offset, length)), found.info(key), nil
}

// readerAt takes the descriptor for each read, since it may be released in between. What a power cut has taken off
// the file's end reads as zeros, which fail their checksums. An error would pass for an outage, and be waited out.
type readerAt struct{ *File }

func (r readerAt) ReadAt(p []byte, offset int64) (int, error) {
	return len(p), r.use(func(file *os.File) error {
		n, err := file.ReadAt(p, offset)
		if !errors.Is(err, io.EOF) {
			return err
		}
		clear(p[n:])
		return nil
	})
}

// List returns the first objects of a folder after a key.
func (f *File) List(_ context.Context, folder, after string, limit int) (found []store.Info, err error) {
	err = f.use(func(file *os.File) error {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.catchUp(file)

		f.objects.Ascend(max(folder, after+"\x00"), func(key string, o object) bool {
			if len(found) >= limit || !strings.HasPrefix(key, folder) {
				return false
			}
			found = append(found, o.info(key))
			return true
		})
		return nil
	})
	return found, err
}

// Put adds an object. The caller holds Lock.
func (f *File) Put(_ context.Context, key string, body *io.SectionReader, ifAbsent bool) error {
	if len(key) > longestKey {
		return fmt.Errorf("%w: the key is too long", store.ErrRefused)
	}
	f.adding.Lock()
	defer f.adding.Unlock()

	return f.use(func(file *os.File) error {
		_, exists, end := f.find(file, key)
		if exists && ifAbsent {
			return store.ErrExists
		}
		if err := f.add(file, end, key, body); err != nil {
			return fmt.Errorf("%w: %w", store.ErrFull, err)
		}
		f.find(file, key)
		return nil
	})
}

// writeStep bounds the bytes for which room is made at once, during which no one else can write to the cache.
const writeStep = 4 << 20

func (f *File) add(file *os.File, at int64, key string, body *io.SectionReader) error {
	if err := file.Truncate(at); err != nil { // a killed process may have left half a record
		return err
	}

	h := newHeader(key, body.Size())
	rest := io.MultiReader(strings.NewReader(key), body)
	out := io.NewOffsetWriter(file, at+int64(len(h)))
	for left := int64(len(key)) + body.Size(); left > 0; left -= writeStep {
		step := min(left, writeStep)
		err := f.room(step+int64(len(h)), func() error {
			_, err := io.CopyN(out, rest, step)
			return err
		})
		if err != nil {
			return err
		}
	}

	_, err := file.WriteAt(h[:], at)
	return err
}

// Delete refuses, since objects are only ever added.
func (f *File) Delete(context.Context, string) error {
	return fmt.Errorf("%w: nothing can be deleted from a store in one file", store.ErrRefused)
}

// ListLevel refuses, since a root is never listed in that way.
func (f *File) ListLevel(context.Context, string, string, int) (store.Level, error) {
	return store.Level{}, fmt.Errorf("%w: a store in one file has no folders", store.ErrRefused)
}
