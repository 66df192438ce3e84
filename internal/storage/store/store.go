// Package store reads and writes objects in a local folder or a bucket.
//
// A Backend makes one attempt at each call and gives each error one of the kinds in errors.go.
// A Store adds what every back end needs: key checks, retries, stall timeouts and counts.
package store

import (
	"bytes"
	"context"
	"fmt"
	"io"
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

// IsSameAs reports whether two sightings are of one object, with the same bytes.
func (i Info) IsSameAs(other Info) bool {
	return i.Key == other.Key && i.Size == other.Size && i.Version == other.Version
}

// Backend is one kind of storage.
type Backend interface {
	// Get opens length bytes from offset; a negative length means all the rest.
	Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, Info, error)
	// List returns up to limit objects under a folder ("" or ending in "/") whose keys sort after
	// the given one. It scans in key order, and returns fewer than limit only at the end.
	List(ctx context.Context, folder, after string, limit int) ([]Info, error)
	// ListLevel returns a page of what lies directly in a folder, as Store.ListLevel does, but any page may be empty.
	ListLevel(ctx context.Context, folder, token string, limit int) (Level, error)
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
	// IsInCache is set for a store that lies in the disk cache, which then keeps no second copy of its blocks.
	IsInCache bool

	stall   time.Duration
	backend Backend
	// counted is where requests are counted: Counts, or the root's.
	counted *Counts
	outage  outage
	meter   meter
	// vended is set for a prefix whose credentials come from a Vendor.
	vended *vendedCloud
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
	if given, ok := ctx.Value(givenBackend{}).(Backend); ok {
		return New(location, given), nil
	}
	if location.IsNamed() {
		return New(location, nowhere{}), nil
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

// Put writes an object under a key that never holds other bytes, so a retry is harmless.
func (s *Store) Put(ctx context.Context, key string, body *io.SectionReader) error {
	if err := CheckKey(key); err != nil {
		return s.describe("write", key, err)
	}
	retrier := s.retrier(&s.counted.Puts)

	remote, isBucket := s.backend.(*bucket)
	if isBucket && body.Size() > partSize {
		s.countWritten(ctx, body)
		err := remote.putInParts(ctx, key, body, retrier)
		return s.describe("write", key, err)
	}

	err := retrier.retry(ctx, s.put(key, body, false))
	return s.describe("write", key, err)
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

	err := s.retrier(&s.counted.Puts).attempt(ctx, s.put(key, section(data), true))
	return s.describe("create", key, err)
}

// put returns one attempt at a write.
func (s *Store) put(key string, body *io.SectionReader, ifAbsent bool) func(context.Context) error {
	return func(ctx context.Context) error {
		s.countWritten(ctx, body)
		fromStart := io.NewSectionReader(progressReaderAt{body, ctx}, 0, body.Size())
		return s.backend.Put(ctx, key, fromStart, ifAbsent)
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

// describe says what failed and where, without any secret that the error quotes.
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
