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

// folderTree is the top Folder, with about how many bytes they all take.
type folderTree struct {
	top  *Folder
	cost int64
}

// Folders sorts the table's files into partitions. It fails while any file straddles them.
func (t *Table) Folders(ctx context.Context) (*Folder, error) {
	key := selectionKey{version: t.Version(), name: "folders"}
	cost := func(tree folderTree) int64 { return tree.cost }
	tree, err := remember(ctx, t.Point.Lake.roots, key, cost, func() (folderTree, error) { return t.makeFolders(ctx) })
	if err != nil {
		return nil, err
	}
	return tree.top, nil
}

func (t *Table) makeFolders(ctx context.Context) (folderTree, error) {
	keys, err := t.partitions()
	if err != nil {
		return folderTree{}, err
	}
	folderCost := 128 + 24*len(t.Parts) // a Folder and its place in a map, and a slice for each part

	tree := folderTree{top: &Folder{Files: make(Listing, len(t.Parts))}}
	leaves := map[folderPath]*Folder{}
	for i, part := range t.Parts {
		ownKeys := partitioning.KeysOf(part.Definition) // the columns' ids may differ between roots
		paths, err := judge(ctx, part, "folder", func(file Detail) (folderPath, error) { return t.folderOf(part, ownKeys, file) })
		if err != nil {
			return folderTree{}, err
		}

		for at, path := range paths.Answers {
			leaf := leaves[path]
			if leaf == nil {
				leaf = tree.top.descend(path.Value())
				leaves[path] = leaf
				tree.cost += int64(len(path.Value()) + len(keys)*folderCost)
			}
			leaf.Files[i] = append(leaf.Files[i], paths.Files[at])
			tree.cost += 2 * entrySize
		}
	}

	if len(leaves) == 0 { // an empty table is shown with one file of no rows, which needs a folder
		folder := tree.top
		for _, key := range keys {
			folder = folder.descend(key.Segment(nil) + "/")
		}
	}
	return tree, nil
}

// partitions returns the table's partition keys, or an error if its roots disagree on them.
func (t *Table) partitions() ([]Partitioning, error) {
	first := partitioning.KeysOf(t.Parts[0].Definition)
	for _, part := range t.Parts[1:] {
		other := partitioning.KeysOf(part.Definition)
		if fmt.Sprint(other) != fmt.Sprint(first) {
			return nil, fmt.Errorf("table %s is partitioned by %s in root %s, but by %s in root %s",
				t.Name(), first, t.Parts[0].Root.Name, other, part.Root.Name)
		}
	}
	return first, nil
}

func (t *Table) folderOf(part Part, keys []Partitioning, file Detail) (folderPath, error) {
	var path strings.Builder
	for _, key := range keys {
		value, known := key.OfFile(file.Partition, file.Stats, file.Rows)
		if !known {
			return folderPath{}, t.straddles(part, file)
		}
		if err := key.CheckValue(value); err != nil {
			// The cause is quoted and not wrapped, since its kind would blame the caller.
			return folderPath{}, fmt.Errorf("table %s: %s", t.Name(), err.Error())
		}
		path.WriteString(key.Segment(value) + "/")
	}
	return unique.Make(path.String()), nil
}

// straddles is the error for a file that is not known to lie in one partition.
func (t *Table) straddles(part Part, file Detail) error {
	advice := "split it with rlfs compact on the root " + part.Root.Location().String()
	if part.IsMirrored() || part.Number < part.Root.Head().Snapshot { // compact can change neither
		advice = "at this snapshot, read data/ or @prune instead"
	}
	return fmt.Errorf("file %s of table %s may hold rows of several partitions; %s", part.Data().NameOf(file.Entry), t.Name(), advice)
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
