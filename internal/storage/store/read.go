package store

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"iter"
	"time"
)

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
	whole := io.NewSectionReader(versionReader{store: s, ctx: ctx, object: object}, 0, object.Size)
	buffered := bufio.NewReaderSize(whole, request)
	return struct{ io.Reader }{buffered} // which hides WriteTo, since that would bypass the buffer
}

// versionReader reads one version of an object, with a request for each call.
type versionReader struct {
	store  *Store
	ctx    context.Context
	object Info
}

func (r versionReader) ReadAt(p []byte, offset int64) (int, error) {
	info, err := r.store.ReadInto(r.ctx, r.object.Key, offset, p)
	if err != nil {
		return 0, err
	}
	if info.Version != r.object.Version {
		return 0, fmt.Errorf("%s changed while it was read", r.store.Location.Join(r.object.Key))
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

// get hands a range of an object to read, again for each attempt.
func (s *Store) get(ctx context.Context, key string, offset, length int64, read func(io.Reader, Info) error) (info Info, err error) {
	if err := CheckKey(key); err != nil {
		return info, err
	}

	err = s.retrier(&s.counted.Gets).retry(ctx, func(ctx context.Context) error {
		sent := time.Now()
		var body io.ReadCloser
		body, info, err = s.backend.Get(ctx, key, offset, length)
		if err != nil {
			return err
		}
		defer body.Close()
		return read(s.meter.watch(sent, length, progressReader{body, ctx}), info)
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
