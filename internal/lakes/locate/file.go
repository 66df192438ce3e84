package locate

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/format/hive"
	"github.com/rlfs/rlfs/internal/lakes/ducklake"
	"github.com/rlfs/rlfs/internal/storage/store"
)

func (r *request) openOnDisk(ctx context.Context) (Found, error) {
	stat, err := os.Stat(r.place.String())
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return Found{}, r.nothing("there is no such file or folder")
	case err != nil:
		return Found{}, err
	case stat.IsDir():
		return r.openFolder(ctx)
	case !stat.Mode().IsRegular():
		return Found{}, r.nothing("it is neither a folder nor a plain file")
	case metadataFile.MatchString(r.text):
		return r.openMetadataFile(ctx)
	}
	return r.openFile(ctx)
}

// openFile goes by a file's first bytes, since a catalog may have any name.
func (r *request) openFile(ctx context.Context) (Found, error) {
	head, err := r.readHead(ctx)
	if errors.Is(err, store.ErrNotFound) {
		return Found{}, r.nothing("nothing has that name, and nothing lies under it")
	}
	if err != nil {
		return Found{}, err
	}

	switch {
	case ducklake.HasMagic(head) || catalogEnding.MatchString(r.place.String()):
		return r.openDuckLake(ctx)
	case footer.HasMagic(head) || hive.IsParquetName(r.place.String()):
		return r.openParquetFile(ctx)
	}
	return Found{}, r.nothing("it is a file, but not Parquet, Iceberg's metadata or a DuckLake's catalog")
}

// readHead returns zeros for a file that is too short to be anything.
func (r *request) readHead(ctx context.Context) ([]byte, error) {
	parent, name := r.place.Split()
	if name == "" {
		return nil, store.ErrNotFound
	}
	objects, err := r.access.Places.Peek(ctx, parent)
	if err != nil {
		return nil, err
	}
	defer objects.Close()

	const longestMagic = 12 // DuckDB's, with the checksum before it
	head := make([]byte, longestMagic)
	_, err = objects.ReadInto(ctx, name, 0, head)
	if err != nil && !errors.Is(err, store.ErrSize) {
		return nil, err
	}
	return head, nil
}
