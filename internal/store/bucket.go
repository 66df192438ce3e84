package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"gocloud.dev/blob"
)

// cloud is what gocloud.dev leaves to each provider, or gets wrong for our purposes.
type cloud interface {
	// kind sorts an error. ErrNotFound must mean a missing key and nothing else.
	kind(err error) error
	// startAfter asks the server to begin a listing at or just after key.
	startAfter(as func(any) bool, key string)
	readVersion(reader *blob.Reader) string
	listedVersion(object *blob.ListObject) string
}

type bucket struct {
	cloud
	blobs  *blob.Bucket
	prefix string
}

const (
	uploadPart     = 16 << 20
	uploadStreams  = 4
	maxUploadParts = 9000 // S3 allows 10,000
)

func openBucket(ctx context.Context, location Location) (Backend, error) {
	b := &bucket{}
	if location.path != "" {
		b.prefix = location.path + "/"
	}
	var err error
	switch location.scheme {
	case "s3":
		b.cloud = s3Cloud{}
		b.blobs, err = openS3(ctx, location)
	case "gs":
		b.cloud = gcsCloud{}
		b.blobs, err = openGCS(ctx, location)
	default:
		b.cloud = azureCloud{}
		b.blobs, err = openAzure(ctx, location)
	}
	return b, err
}

func (b *bucket) sorted(err error) error {
	if err == nil {
		return nil
	}
	kind := b.kind(err)
	if errors.Is(kind, ErrNotFound) || errors.Is(kind, ErrExists) || errors.Is(kind, ErrNoRoot) {
		return kind
	}
	if inner := errors.Unwrap(err); inner != nil { // gocloud.dev adds only its own, coarser, code
		err = inner
	}
	return fmt.Errorf("%w: %w", kind, err)
}

func (b *bucket) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, Info, error) {
	reader, err := b.blobs.NewRangeReader(ctx, b.prefix+key, offset, length, nil)
	if err != nil {
		return nil, Info{}, b.sorted(err)
	}
	return reader, Info{Key: key, Size: reader.Size(), Modified: reader.ModTime(), Version: b.readVersion(reader)}, nil
}

var errUnsorted = fmt.Errorf("%w: it does not list keys in order, so objects could be missed", ErrRefused)

func (b *bucket) List(ctx context.Context, folder, after string, limit int) ([]Info, error) {
	var found []Info
	for token := blob.FirstPageToken; len(token) > 0 && len(found) < limit; {
		options := &blob.ListOptions{Prefix: b.prefix + folder}
		size := limit
		if after != "" {
			size = min(limit+1, listPage) // some servers begin at the key, not after it
			options.BeforeList = func(as func(any) bool) error {
				b.startAfter(as, b.prefix+after)
				return nil
			}
		}
		page, next, err := b.blobs.ListPage(ctx, token, size, options)
		if err = b.sorted(err); errors.Is(err, ErrNotFound) {
			return nil, ErrNoRoot
		} else if err != nil {
			return nil, err
		}
		if !slices.IsSortedFunc(page, func(a, b *blob.ListObject) int { return strings.Compare(a.Key, b.Key) }) {
			return nil, errUnsorted
		}
		for _, object := range page {
			// A key that ends in a slash is a console's stand-in for a folder.
			if key := strings.TrimPrefix(object.Key, b.prefix); key > after && !strings.HasSuffix(key, "/") && len(found) < limit {
				found = append(found, Info{Key: key, Size: object.Size, Modified: object.ModTime, Version: b.listedVersion(object)})
			}
		}
		token = next
	}
	return found, nil
}

func (b *bucket) Put(ctx context.Context, key string, body *io.SectionReader, ifAbsent bool) error {
	options := &blob.WriterOptions{
		ContentType:    "application/octet-stream",
		IfNotExist:     ifAbsent,
		BufferSize:     int(max(uploadPart, body.Size()/maxUploadParts)),
		MaxConcurrency: uploadStreams,
	}
	err := b.sorted(b.blobs.Upload(ctx, b.prefix+key, body, options))
	if errors.Is(err, ErrNotFound) {
		return ErrNoRoot
	}
	return err
}

func (b *bucket) Delete(ctx context.Context, key string) error {
	if err := b.sorted(b.blobs.Delete(ctx, b.prefix+key)); !errors.Is(err, ErrNotFound) {
		return err
	}
	return nil
}

func (b *bucket) Close() error { return b.blobs.Close() }
