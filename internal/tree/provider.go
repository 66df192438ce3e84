package tree

import (
	"context"
	"time"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

// storedProvider is the vfs.Provider of a table's files in one root, as they are stored.
type storedProvider struct{ *snapshots.TableData }

func (s storedProvider) Check(ctx context.Context, number uint64) error {
	_, err := s.Record(ctx, number)
	return err
}

func (s storedProvider) Stat(ctx context.Context, number uint64) (vfs.Data, error) {
	record, err := s.Record(ctx, number)
	if err != nil {
		return vfs.Data{}, err
	}
	return dataNode(s.TableData, catalog.EntryOf(number, record)), nil
}

func (s storedProvider) Foresee(ctx context.Context, number uint64, read vfs.Range) (ranges []vfs.Range) {
	for _, chunk := range s.TableData.Foresee(ctx, number, blockcache.Chunk(read)) {
		ranges = append(ranges, vfs.Range(chunk))
	}
	return ranges
}

func dataNode(data *snapshots.TableData, entry catalog.Entry) vfs.Data {
	return vfs.Data{Provider: storedProvider{TableData: data}, Number: entry.Number, Size: entry.Size, ModTime: time.UnixMicro(entry.Micros)}
}
