package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// cloud is one provider's bucket, through its own SDK. Names are whole, and errors are the SDK's.
//
// gocloud.dev's buckets are not used, since they hide the parts of an upload, rewrite some names,
// and call some refusals "not found".
type cloud interface {
	get(ctx context.Context, name string, offset, length int64) (io.ReadCloser, Info, error)
	list(ctx context.Context, request pageRequest) (page, error)
	// put makes one request. It returns the id of the new version, if the bucket gives one.
	put(ctx context.Context, name string, body *io.SectionReader, ifAbsent bool) (version string, err error)
	// putInParts makes each of its requests through a sender.
	putInParts(ctx context.Context, name string, body *io.SectionReader, requests sender) error
	// remove deletes an object or, given one, just a version of it.
	remove(ctx context.Context, name, version string) error
	// kind classifies an error. ErrNotFound must mean a missing key and nothing else.
	kind(err error) error
}

// bucket is the Backend for a prefix in any cloud.
type bucket struct {
	cloud  cloud
	prefix string
	// mayBeTree is set for a cloud whose buckets may list in the order of compareAsTree.
	mayBeTree bool
}

const contentType = "application/octet-stream"

func openBucket(ctx context.Context, location Location) (Backend, error) {
	opened, err := openCloud(ctx, location)
	if err != nil {
		return nil, err
	}
	return newBucket(location, opened), nil
}

func newBucket(location Location, c cloud) *bucket {
	return &bucket{cloud: c, prefix: storedPrefix(location), mayBeTree: location.scheme == "azblob"}
}

// openCloud takes the credentials of the environment.
func openCloud(ctx context.Context, location Location) (cloud, error) {
	switch location.scheme {
	case "s3":
		return openS3(ctx, location)
	case "gs":
		return openGCS(ctx, location)
	}
	return openAzure(location)
}

// classify gives an SDK's error its kind.
func (b *bucket) classify(err error) error {
	if err == nil || hasKind(err) || errors.Is(err, errUploadLost) {
		return err
	}

	kind := b.cloud.kind(err)
	if errors.Is(kind, ErrNotFound) || errors.Is(kind, ErrExists) || errors.Is(kind, ErrNoRoot) {
		return kind
	}
	return fmt.Errorf("%w: %w", kind, err)
}

// classifyForBucket is for a request that needs no object to exist, so that only the bucket can be missing.
func (b *bucket) classifyForBucket(err error) error {
	err = b.classify(err)
	if errors.Is(err, ErrNotFound) {
		return ErrNoRoot
	}
	return err
}

func (b *bucket) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, Info, error) {
	if length == 0 { // HTTP has no empty range
		length = 1
	}
	growStack(0)
	body, info, err := b.cloud.get(ctx, b.prefix+key, offset, length)
	if err != nil {
		return nil, Info{}, b.classify(err)
	}

	info.Key = key
	return body, info, nil
}

var errRangeIgnored = fmt.Errorf("%w: it did not send the range of bytes that was asked for", ErrRefused)

// objectSize reads the size of a whole object from the reply to a request for the bytes from offset on.
func objectSize(offset int64, contentLength *int64, contentRange *string) (int64, error) {
	if contentRange == nil {
		if offset > 0 || contentLength == nil {
			return 0, errRangeIgnored
		}
		return *contentLength, nil
	}

	_, total, _ := strings.Cut(*contentRange, "/")
	size, err := strconv.ParseInt(total, 10, 64)
	if err != nil {
		return 0, errRangeIgnored
	}
	return size, nil
}

func (b *bucket) Put(ctx context.Context, key string, body *io.SectionReader, ifAbsent bool) error {
	_, err := b.cloud.put(ctx, b.prefix+key, body, ifAbsent)
	if ifAbsent && statusOf(err) == http.StatusNotImplemented {
		return fmt.Errorf("%w: it lacks put-if-absent (If-None-Match), without which two writers could overwrite each other's commits; "+
			"use a store that has it: %w", ErrRefused, err)
	}
	return b.classifyForBucket(err)
}

func (b *bucket) Delete(ctx context.Context, key string) error {
	err := b.classify(b.cloud.remove(ctx, b.prefix+key, ""))
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

func (b *bucket) Close() error { return nil }

// valueOf reads one of the SDKs' optional fields.
func valueOf[T any](field *T) (value T) {
	if field == nil {
		return value
	}
	return *field
}

// optional fills one of the SDKs' optional fields.
func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
