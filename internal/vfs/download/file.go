package download

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/cespare/xxhash/v2"

	"github.com/rlfs/rlfs/internal/vfs"
)

// isThere goes by the size of a data file, whose name settles its bytes, and by the bytes of any other.
// A copy that cannot be read is made again.
func (f file) isThere() bool {
	info, err := os.Stat(f.local)
	if err != nil || !info.Mode().IsRegular() || info.Size() != f.Size {
		return false
	}
	if f.Digest == 0 {
		return true
	}

	local, err := os.Open(f.local)
	if err != nil {
		return false
	}
	defer local.Close()
	digest := xxhash.New()
	_, err = io.Copy(digest, local)
	return err == nil && digest.Sum64() == f.Digest
}

// save gives the copy its name only once it is whole, and on the disk.
func (f file) save(ctx context.Context, advance func(bytes int)) error {
	folder := filepath.Dir(f.local)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}

	// The next run takes over what a killed one has left under this name.
	partial := filepath.Join(folder, fmt.Sprintf(".%x.part", xxhash.Sum64String(filepath.Base(f.local))))
	defer os.Remove(partial)
	if err := f.write(ctx, partial, advance); err != nil {
		return fmt.Errorf("copy to %s: %w", f.local, err)
	}
	if err := os.Chtimes(partial, f.ModTime, f.ModTime); err != nil {
		return err
	}
	return os.Rename(partial, f.local)
}

func (f file) write(ctx context.Context, path string, advance func(bytes int)) error {
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	defer out.Close()

	const step = 1 << 20
	if err := f.Copy(ctx, io.MultiWriter(out, meter(advance)), vfs.Range{Length: f.Size}, step); err != nil {
		return err
	}
	return out.Sync()
}

// meter is told how many bytes are written to it.
type meter func(bytes int)

func (m meter) Write(data []byte) (int, error) {
	m(len(data))
	return len(data), nil
}
