package folder

import (
	"context"
	"errors"
	"time"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/format/hive"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// writingPause is how long a file without a footer may rest before it counts as damaged, and fails its table.
const writingPause = 5 * time.Minute

const magicSize = 4

// isBeingWritten reports whether a file on a disk has lately grown, and begins as Parquet but does not end so.
// An object in a bucket appears whole.
//
// A look decides this, rather than Open, so that the stamp changes when the file is given up on. Otherwise a stored
// mirror that lacks its rows would stay good for ever.
func (l *lake) isBeingWritten(ctx context.Context, entry hive.Entry) (bool, error) {
	isRecent := time.Since(entry.Modified).Abs() < writingPause
	if !isRecent || !l.objects.Location.IsLocal() {
		return false, nil
	}
	if _, wasRead := l.knownFooters()[identityOf(entry)]; wasRead {
		return false, nil
	}
	if entry.Size < 3*magicSize { // too short for both ends and the footer's length
		return l.beginsAsParquet(ctx, entry)
	}

	hasEnd, err := l.hasMagicAt(ctx, entry.Path, entry.Size-magicSize)
	if err != nil || hasEnd {
		return false, ignoreChange(err)
	}
	return l.beginsAsParquet(ctx, entry)
}

func (l *lake) beginsAsParquet(ctx context.Context, entry hive.Entry) (bool, error) {
	if entry.Size < magicSize {
		return true, nil
	}
	hasStart, err := l.hasMagicAt(ctx, entry.Path, 0)
	return hasStart, ignoreChange(err)
}

func (l *lake) hasMagicAt(ctx context.Context, key string, offset int64) (bool, error) {
	magic := make([]byte, magicSize)
	_, err := l.objects.ReadInto(ctx, key, offset, magic)
	return footer.HasMagic(magic), err
}

// hasChanged reports whether a read failed because the file has gone or shrunk since it was listed.
func hasChanged(err error) bool {
	return errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrSize)
}

// ignoreChange leaves such a file for Open to find.
func ignoreChange(err error) error {
	if hasChanged(err) {
		return nil
	}
	return err
}
