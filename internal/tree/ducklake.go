package tree

import (
	"context"
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

const duckLakeName = "@catalog.ducklake"

// isBesideDuckLake reports whether a name is one that DuckDB tries whenever it opens the catalog, such as its log's.
func isBesideDuckLake(name string) bool { return strings.HasPrefix(name, duckLakeName+".") }

// duckLake is @catalog.ducklake. In the live tree it is a link to the head's, so that whoever opens it keeps one snapshot.
func (p place) duckLake(ctx context.Context) (vfs.Node, error) {
	if err := engine.Available(); err != nil {
		return nil, fmt.Errorf("%s is written by DuckDB, which the static build of rlfs leaves out; use the full build", duckLakeName)
	}
	point, err := p.point(ctx, current)
	if err != nil {
		return nil, err
	}

	if p.isLive() {
		modified, err := point.Time(ctx)
		if err != nil {
			return nil, err
		}
		return &vfs.Link{Target: snapshotsName + "/" + point.Label() + "/" + duckLakeName, ModTime: modified}, nil
	}

	version, err := pointVersion(ctx, point)
	if err != nil {
		return nil, err
	}
	provider := duckLakeProvider{tree: p.Tree, lake: *p.lake, lakePath: p.lakePath, label: point.Label(), version: version}
	return vfs.Derived{Provider: provider, Number: anyBytes}, nil
}

// duckLakeProvider is the vfs.Provider of one snapshot's catalog. The file is a vfs.Derived, so it bounds each of its
// own waits for the store.
//
// The file's number is the digest of its bytes. One that has been let go is made again when it is next read, and should
// come out the same. It may not, as when a source's table has since become unreadable; whoever had it open then gets
// an error, and never a mixture.
type duckLakeProvider struct {
	tree *Tree
	// lake is a value, since each lookup has another pointer to the same.
	lake            snapshots.Lake
	lakePath, label string
	version         vfs.Version
}

// anyBytes is the number of a file that has not been made yet.
const anyBytes = 0

// point fails once the snapshot has expired, or its label has come to mean another.
func (d duckLakeProvider) point(ctx context.Context) (snapshots.Point, error) {
	ctx, cancel := context.WithTimeout(ctx, d.tree.roots.Options.Timeout)
	defer cancel()

	point, err := d.lake.At(ctx, d.label)
	if err != nil {
		return snapshots.Point{}, err
	}
	if err := point.Check(ctx); err != nil {
		return snapshots.Point{}, err
	}
	version, err := pointVersion(ctx, point)
	if err != nil {
		return snapshots.Point{}, err
	}
	if version != d.version {
		return snapshots.Point{}, vfs.ErrChanged
	}
	return point, nil
}

func (d duckLakeProvider) Check(ctx context.Context, _ uint64) error {
	_, err := d.point(ctx)
	return err
}

func (d duckLakeProvider) Stat(ctx context.Context, number uint64) (vfs.Data, error) {
	file, err := d.file(ctx, number)
	if err != nil {
		return vfs.Data{}, err
	}
	return vfs.Data{Provider: d, Number: file.digest, Size: file.size, ModTime: file.modified, Digest: file.digest}, nil
}

func (d duckLakeProvider) Read(ctx context.Context, number uint64, offset, length int64) ([][]byte, error) {
	file, err := d.file(ctx, number)
	if err != nil {
		return nil, err
	}
	data, err := file.read(offset, length)
	return [][]byte{data}, err
}

func (d duckLakeProvider) file(ctx context.Context, number uint64) (*duckLakeFile, error) {
	if err := d.Check(ctx, number); err != nil {
		return nil, err
	}
	if number == anyBytes {
		if err := d.forgetIfMended(ctx); err != nil {
			return nil, err
		}
	}

	file, err := d.tree.duckLakes.load(ctx, d)
	if err != nil {
		return nil, err
	}
	if number != anyBytes && number != file.digest {
		return nil, vfs.ErrChanged
	}
	return file, nil
}
