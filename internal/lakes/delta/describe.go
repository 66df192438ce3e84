package delta

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/storage/store"
)

const readingStep = "reading the log"

// describeAll takes ids in ascending order.
func (h *history) describeAll(ctx context.Context, ids []int64) (lakes.Versions, error) {
	_, listed, err := h.routeTo(ctx, ids, nil)
	if err != nil {
		return nil, err
	}

	versions := make(lakes.Versions, len(ids))
	err = h.access.Each(ctx, readingStep, len(ids), func(ctx context.Context, i int) (err error) {
		versions[i], err = h.describe(ctx, listed, ids[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	return versions, nil
}

func (h *history) describe(ctx context.Context, listed listing, id int64) (lakes.Version, error) {
	const bytesPerVersion = 512

	files, isCommit := listed.filesOf(id)
	if files == nil {
		return lakes.Version{}, h.noVersion(label(id))
	}
	return h.versions.Load(ctx, idOf(files[0]), func() (lakes.Version, int64, error) {
		if !isCommit {
			version, err := h.describeCheckpoint(ctx, id, files)
			return version, bytesPerVersion, err
		}

		c, err := h.readCommit(ctx, commitFile{version: id, Info: files[0]})
		if err != nil {
			return lakes.Version{}, 0, err
		}
		return c.version, bytesPerVersion + int64(len(c.version.Message)), nil
	})
}

// describeCheckpoint is for a version whose commit is gone.
func (t *table) describeCheckpoint(ctx context.Context, id int64, parts []store.Info) (lakes.Version, error) {
	digest := newStamp(id)
	for _, part := range parts {
		err := t.stream(ctx, part, func(r io.Reader) error {
			_, err := io.Copy(digest, r)
			return err
		})
		if err != nil {
			return lakes.Version{}, err
		}
	}
	return lakes.Version{ID: id, Label: label(id), Micros: parts[0].Modified.UnixMicro(), Stamp: textOf(digest)}, nil
}

// newStamp returns a hash for the bytes of a version's files.
func newStamp(id int64) hash.Hash {
	digest := sha256.New()
	fmt.Fprintln(digest, id)
	return digest
}

// hashBytes is how much of a SHA-256 a stamp or a signature keeps.
const hashBytes = 16

func textOf(digest hash.Hash) string { return hex.EncodeToString(digest.Sum(nil)[:hashBytes]) }
