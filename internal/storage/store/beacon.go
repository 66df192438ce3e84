package store

import (
	"context"
	"errors"
)

// Beacon is an object that is written again and again. A bucket with versioning would keep every copy,
// so a Beacon deletes the one that it has replaced. It is not safe for concurrent use.
type Beacon struct {
	store *Store
	key   string
	// version is the last copy's, if the bucket gives them.
	version string
	// givenUp is set once the bucket has shown that it keeps no versions, or lets none be deleted.
	givenUp bool
}

// ErrVersionsKept means that a Beacon was written, but that its older copies will pile up.
var ErrVersionsKept = errors.New("the bucket keeps old versions, and does not let them be deleted")

// NewBeacon makes no request.
func (s *Store) NewBeacon(key string) *Beacon { return &Beacon{store: s, key: key} }

// Put writes the object. It fails with ErrVersionsKept at most once.
func (b *Beacon) Put(ctx context.Context, data []byte) error {
	remote, isBucket := b.store.backend.(*bucket)
	if !isBucket || b.givenUp {
		return b.store.PutBytes(ctx, b.key, data)
	}

	var version string
	err := b.store.retrier(&b.store.counted.Puts).retry(ctx, func(ctx context.Context) (err error) {
		version, err = remote.cloud.put(ctx, remote.prefix+b.key, section(data), false)
		return remote.classifyForBucket(err)
	})
	if err != nil {
		return b.store.describe("write", b.key, err)
	}

	replaced := b.version
	b.version = version
	if replaced == "" || replaced == version {
		return nil
	}
	return b.deleteVersion(ctx, remote, replaced)
}

func (b *Beacon) deleteVersion(ctx context.Context, remote *bucket, version string) error {
	err := b.store.retrier(&b.store.counted.Deletes).attempt(ctx, func(ctx context.Context) error {
		return remote.classify(remote.cloud.remove(ctx, remote.prefix+b.key, version))
	})
	if err == nil || errors.Is(err, ErrUnavailable) { // one copy more does no harm
		return nil
	}

	b.givenUp = true
	if errors.Is(err, ErrNotFound) { // GCS numbers its objects even where it keeps no versions
		return nil
	}
	return errors.Join(ErrVersionsKept, b.store.describe("delete a version of", b.key, err))
}
