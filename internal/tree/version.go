package tree

import (
	"context"
	"strconv"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

// The Content of every version here is made of what the store holds, so it is the same in every process.
// A lake's id tells it from another lake. A copy of a lake has the same id, and may go on differently;
// the time of a commit tells the two apart.
//
// Versions are made on the path of most lookups, so each is put together on the stack.
const usualVersionLength = 160

// pointVersion is for a listing or a text that follows from a point.
func pointVersion(ctx context.Context, point snapshots.Point) (vfs.Version, error) {
	content, err := appendPoint(ctx, make([]byte, 0, usualVersionLength), point)
	if err != nil {
		return vfs.Version{}, err
	}
	return vfs.Version{Content: string(content), Instance: instanceOf(point)}, nil
}

// keptVersion is for what follows from the snapshots that are kept. An expiry or a tag makes no snapshot, and so
// has no time: two copies of a lake that differ only in which expired snapshots their tags keep may share a version.
func keptVersion(ctx context.Context, head snapshots.Point) (vfs.Version, error) {
	content, err := appendPoint(ctx, make([]byte, 0, usualVersionLength), head)
	if err != nil {
		return vfs.Version{}, err
	}

	for _, part := range head.Parts {
		known := part.Root.Head()
		content = appendNumber(content, int64(known.RetentionChanges))
		content = appendNumber(content, known.Oldest)
	}
	return vfs.Version{Content: string(content), Instance: instanceOf(head)}, nil
}

// tableVersion is for what follows from a table's state. Commits to other tables leave it as it is.
func tableVersion(table *snapshots.Table) vfs.Version {
	var instance uint64
	for _, part := range table.Parts {
		instance += part.Root.ID()
	}
	content := appendTable(make([]byte, 0, usualVersionLength), table)
	return vfs.Version{Content: string(content), Instance: instance}
}

// tableTextVersion is for a text about a table, which may also name the point that it is seen from.
func tableTextVersion(ctx context.Context, table *snapshots.Table) (vfs.Version, error) {
	content, err := appendPoint(ctx, make([]byte, 0, usualVersionLength), table.Point)
	if err != nil {
		return vfs.Version{}, err
	}
	content = appendTable(content, table)
	return vfs.Version{Content: string(content), Instance: instanceOf(table.Point)}, nil
}

// instanceOf changes when a root of a point is closed and another is opened under its name.
// The sum is enough, since a root that is opened later has a higher id.
func instanceOf(point snapshots.Point) uint64 {
	var instance uint64
	for _, part := range point.Parts {
		instance += part.Root.ID()
	}
	return instance
}

func appendPoint(ctx context.Context, content []byte, point snapshots.Point) ([]byte, error) {
	for _, part := range point.Parts {
		made, err := part.Time(ctx)
		if err != nil {
			return nil, err
		}

		if point.Lake.IsUnion() { // only then do paths and texts show the root's name
			content = appendWord(content, part.Root.Name)
		}
		content = appendWord(content, part.Root.LakeID())
		content = appendNumber(content, part.Number)
		content = appendNumber(content, made.UnixMicro())
	}
	if expiries := point.TableExpiries(); expiries > 0 {
		content = appendNumber(content, expiries)
	}
	return content, nil
}

func appendTable(content []byte, table *snapshots.Table) []byte {
	for _, part := range table.Parts {
		content = appendWord(content, part.Root.LakeID())
		content = appendNumber(content, int64(part.State.ID))
		content = appendNumber(content, part.State.Since)
		content = appendNumber(content, part.State.Micros)
	}
	return content
}

func appendWord(content []byte, word string) []byte {
	content = append(content, word...)
	return append(content, ' ')
}

func appendNumber(content []byte, number int64) []byte {
	content = strconv.AppendInt(content, number, 10)
	return append(content, ' ')
}
