package snapshots

import (
	"context"
	"fmt"
	"strings"
	"unique"

	"github.com/rlfs/rlfs/internal/model/partitioning"
)

// Folder is a level of a table's partitions: more folders by their names, or at the last level, files.
type Folder struct {
	Folders map[string]*Folder
	Files   Listing
}

// folderPath is the segments of a file's partition, each followed by a slash, which no segment has.
type folderPath = unique.Handle[string]

// Folders sorts the table's files into partitions. It fails while any file straddles them.
func (t *Table) Folders(ctx context.Context) (*Folder, error) {
	return remember(ctx, t.Point.Lake.roots, selectionKey{t.Version(), "folders"}, func() (*Folder, int64, error) {
		return t.makeFolders(ctx)
	})
}

func (t *Table) makeFolders(ctx context.Context) (top *Folder, cost int64, err error) {
	keys, err := t.partitions()
	if err != nil {
		return nil, 0, err
	}

	top = &Folder{Files: make(Listing, len(t.Parts))}
	leaves := map[folderPath]*Folder{}
	for i, part := range t.Parts {
		own := partitioning.KeysOf(part.Definition)
		paths, err := judge(ctx, part, "folder", func(file Detail) (folderPath, error) { return t.folderOf(part, own, file) })
		if err != nil {
			return nil, 0, err
		}

		for at, path := range paths.answers {
			if leaves[path] == nil {
				leaves[path] = top.descend(path.Value())
				cost += int64(len(path.Value()) + len(keys)*(128+24*len(t.Parts)))
			}
			leaves[path].Files[i] = append(leaves[path].Files[i], paths.files[at])
			cost += 2 * entrySize
		}
	}

	if len(leaves) == 0 { // the file of no rows needs a folder
		folder := top
		for _, key := range keys {
			folder = folder.descend(key.Segment(nil) + "/")
		}
	}
	return top, cost, nil
}

func (t *Table) folderOf(part Part, keys []partitioning.Key, file Detail) (folderPath, error) {
	var path strings.Builder
	for _, key := range keys {
		value, known := key.OfFile(file.Partition, file.Stats, file.Rows)
		if !known {
			return folderPath{}, t.straddles(part, file)
		}
		if err := key.CheckValue(value); err != nil {
			return folderPath{}, fmt.Errorf("table %s: %s", t.Name(), err.Error())
		}
		path.WriteString(key.Segment(value) + "/")
	}
	return unique.Make(path.String()), nil
}

// descend returns the folder at a path, which it makes if need be.
func (f *Folder) descend(path string) *Folder {
	segment, rest, found := strings.Cut(path, "/")
	if !found {
		return f
	}

	if f.Folders == nil {
		f.Folders = map[string]*Folder{}
	}
	if f.Folders[segment] == nil {
		f.Folders[segment] = &Folder{Files: make(Listing, len(f.Files))}
	}
	return f.Folders[segment].descend(rest)
}
