// Package store reads and writes objects in a local folder or a bucket.
//
// A Backend makes one attempt at each call and sorts its errors into the kinds in errors.go.
// A Store adds what every back end needs: key checks, retries, stall timeouts and counts.
package store

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"sync/atomic"
	"time"
)

// Info describes an object.
type Info struct {
	Key      string
	Size     int64
	Version  string // changes when the bytes do: an ETag, a generation or an mtime
	Modified time.Time
}

// Backend is one kind of storage.
type Backend interface {
	// Get opens length bytes from offset; a negative length means all the rest.
	Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, Info, error)
	// List returns up to limit objects under a folder ("" or ending in "/") whose keys sort after
	// the given one. It scans in key order, and returns fewer than limit only at the end.
	List(ctx context.Context, folder, after string, limit int) ([]Info, error)
	// Put writes an object atomically. With ifAbsent, it fails with ErrExists if the key is taken.
	Put(ctx context.Context, key string, body *io.SectionReader, ifAbsent bool) error
	// Delete removes an object. A missing one is no error.
	Delete(ctx context.Context, key string) error
	Close() error
}

// Counts are the requests that a Store has made, retries included.
type Counts struct {
	Gets, Lists, Puts, Deletes, Failures, BytesRead, BytesWritten atomic.Int64
}

type uncounted struct{}

// Uncounted marks requests that depend on the time that passes rather than on the work done.
func Uncounted(ctx context.Context) context.Context { return context.WithValue(ctx, uncounted{}, true) }

// Store is a Backend with retries. It is safe for concurrent use.
type Store struct {
	Location Location
	// Counts stay at zero for a prefix that Places has allowed, whose requests count as its root's.
	Counts Counts
	// Patience is about how long a call waits for a store that fails or has stalled, unless its context ends sooner.
	Patience time.Duration

	stall   time.Duration
	backend Backend
	counted *Counts
	outage  outage
}

const (
	defaultPatience = 30 * time.Second
	listPage        = 1000
)

// New wraps a back end.
func New(location Location, backend Backend) *Store {
	s := &Store{Location: location, Patience: defaultPatience, stall: stallTimeout, backend: backend}
	s.counted = &s.Counts
	return s
}

type givenBackend struct{}

// WithBackend makes Open use a back end whatever the location, which is how the simulation gets under the real code.
func WithBackend(ctx context.Context, backend Backend) context.Context {
	return context.WithValue(ctx, givenBackend{}, backend)
}

// Open connects to a location. It makes no request.
func Open(ctx context.Context, location Location) (*Store, error) {
	if backend, ok := ctx.Value(givenBackend{}).(Backend); ok {
		return New(location, backend), nil
	}
	if location.IsLocal() {
		return New(location, newLocal(location.path)), nil
	}
	backend, err := openBucket(ctx, location)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", location, redact(err))
	}
	return New(location, backend), nil
}

// Close releases the back end's connections.
func (s *Store) Close() error { return s.backend.Close() }

// ReadAll returns a whole object, and refuses one larger than limit.
func (s *Store) ReadAll(ctx context.Context, key string, limit int64) (data []byte, err error) {
	_, err = s.get(ctx, key, 0, -1, func(body io.Reader, info Info) error {
		if info.Size > limit {
			return fmt.Errorf("%w: it has %d bytes, over the limit of %d", ErrSize, info.Size, limit)
		}
		data = make([]byte, info.Size)
		return s.fill(body, data)
	})
	return data, err
}

// ReadInto fills the buffers, in order, with the bytes that start at offset.
func (s *Store) ReadInto(ctx context.Context, key string, offset int64, buffers ...[]byte) (Info, error) {
	var length int64
	for _, buffer := range buffers {
		length += int64(len(buffer))
	}
	return s.get(ctx, key, offset, length, func(body io.Reader, info Info) error {
		if info.Size < offset+length {
			return fmt.Errorf("%w: it has %d bytes, not the %d or more on record", ErrSize, info.Size, offset+length)
		}
		for _, buffer := range buffers {
			if err := s.fill(body, buffer); err != nil {
				return err
			}
		}
		return nil
	})
}

// Stat describes an object that is not empty.
func (s *Store) Stat(ctx context.Context, key string) (Info, error) {
	// Unlike HEAD, a GET's error has a body that tells a missing key from a missing bucket.
	return s.ReadInto(ctx, key, 0, make([]byte, 1))
}

// NewReader reads a listed object from start to end, a range at a time, and fails if it changes meanwhile.
func (s *Store) NewReader(ctx context.Context, object Info) io.Reader {
	const request = 8 << 20
	return struct{ io.Reader }{bufio.NewReaderSize(io.NewSectionReader(readerAt(func(p []byte, offset int64) error {
		info, err := s.ReadInto(ctx, object.Key, offset, p)
		if err == nil && info.Version != object.Version {
			return fmt.Errorf("%s changed while it was read", s.Location.Join(object.Key))
		}
		return err
	}), 0, object.Size), request)} // without WriteTo, which would pass the buffer by
}

type readerAt func(p []byte, offset int64) error

func (read readerAt) ReadAt(p []byte, offset int64) (int, error) {
	if err := read(p, offset); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (s *Store) fill(body io.Reader, buffer []byte) error {
	n, err := io.ReadFull(body, buffer)
	s.counted.BytesRead.Add(int64(n))
	if err != nil {
		return fmt.Errorf("%w: the reply was cut short: %w", ErrUnavailable, err)
	}
	return nil
}

func (s *Store) get(ctx context.Context, key string, offset, length int64, read func(io.Reader, Info) error) (info Info, err error) {
	if err := CheckKey(key); err != nil {
		return info, err
	}

	err = s.retrier(&s.counted.Gets).retry(ctx, func(ctx context.Context) error {
		var body io.ReadCloser
		body, info, err = s.backend.Get(ctx, key, offset, length)
		if err != nil {
			return err
		}
		defer body.Close()
		return read(progressReader{body, ctx}, info)
	})
	return info, s.describe("read", key, err)
}

// List returns up to limit objects under folder whose keys sort after the given one.
func (s *Store) List(ctx context.Context, folder, after string, limit int) (page []Info, err error) {
	err = s.retrier(&s.counted.Lists).retry(ctx, func(ctx context.Context) error {
		page, err = s.backend.List(ctx, folder, after, limit)
		return err
	})
	return page, s.describe("list", folder, err)
}

// Walk yields every object under folder whose key sorts after the given one, in key order.
func (s *Store) Walk(ctx context.Context, folder, after string) iter.Seq2[Info, error] {
	return func(yield func(Info, error) bool) {
		for {
			page, err := s.List(ctx, folder, after, listPage)
			if err != nil {
				yield(Info{}, err)
				return
			}
			for _, info := range page {
				if !yield(info, nil) {
					return
				}
				after = info.Key
			}
			if len(page) < listPage {
				return
			}
		}
	}
}

// Put writes an object under a key that never holds other bytes, so a retry is harmless.
func (s *Store) Put(ctx context.Context, key string, body *io.SectionReader) error {
	if err := CheckKey(key); err != nil {
		return s.describe("write", key, err)
	}
	retrier := s.retrier(&s.counted.Puts)

	remote, isBucket := s.backend.(*bucket)
	if isBucket && body.Size() > partSize {
		s.countWritten(ctx, body)
		return s.describe("write", key, remote.putInParts(ctx, key, body, retrier))
	}
	return s.describe("write", key, retrier.retry(ctx, s.put(key, body, false)))
}

// PutBytes is Put from memory.
func (s *Store) PutBytes(ctx context.Context, key string, data []byte) error {
	return s.Put(ctx, key, section(data))
}

// Create makes one attempt to write an object whose key is free. Only the caller can tell a rival's
// object from its own earlier attempt, so the caller retries; see MayHaveLanded.
func (s *Store) Create(ctx context.Context, key string, data []byte) error {
	if err := CheckKey(key); err != nil {
		return s.describe("create", key, err)
	}
	return s.describe("create", key, s.retrier(&s.counted.Puts).attempt(ctx, s.put(key, section(data), true)))
}

func (s *Store) put(key string, body *io.SectionReader, ifAbsent bool) func(context.Context) error {
	return func(ctx context.Context) error {
		s.countWritten(ctx, body)
		return s.backend.Put(ctx, key, io.NewSectionReader(progressReaderAt{body, ctx}, 0, body.Size()), ifAbsent)
	}
}

func (s *Store) countWritten(ctx context.Context, body *io.SectionReader) {
	if ctx.Value(uncounted{}) == nil {
		s.counted.BytesWritten.Add(body.Size())
	}
}

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// Delete removes an object. A missing one is no error.
func (s *Store) Delete(ctx context.Context, key string) error {
	if err := CheckKey(key); err != nil {
		return err
	}

	err := s.retrier(&s.counted.Deletes).retry(ctx, func(ctx context.Context) error {
		return s.backend.Delete(ctx, key)
	})
	return s.describe("delete", key, err)
}

func (s *Store) describe(verb, key string, err error) error {
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%s %s: %w", verb, s.Location.Join(key), redact(err))
	if s.Location.IsLocal() {
		return localFailure{err}
	}
	return err
}
