package layout

import (
	"context"
	"slices"

	"github.com/rlfs/rlfs/internal/format/hive"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// CheckNotInside refuses a file or a folder that is a part of another lake. It asks only about the folders
// above that the names on the way make likely, all at once. One that may not be listed counts as no table.
func CheckNotInside(ctx context.Context, access lakes.Access, place store.Location, isFile bool) error {
	byName := hive.LakeOfFile(place.String())
	if byName != nil {
		return refusal(byName, place)
	}

	suspects := suspectsAbove(place, isFile)
	guilty := make([]bool, len(suspects))

	access.Progress = nil
	err := access.Each(ctx, "", len(suspects), func(ctx context.Context, i int) error {
		var err error
		guilty[i], err = suspects[i].check(ctx, access.Places)
		if isOutage(ctx, err) {
			return err
		}
		return nil
	})
	if err != nil {
		return err
	}

	nearest := slices.Index(guilty, true)
	if nearest < 0 {
		return nil
	}
	owner := &hive.Lake{Kind: suspects[nearest].kind, Folder: suspects[nearest].folder.String()}
	return refusal(owner, place)
}

// suspect is a folder that may be a table of some kind.
type suspect struct {
	folder store.Location
	kind   hive.LakeKind
}

// suspectsAbove returns the nearest first.
func suspectsAbove(place store.Location, isFile bool) (suspects []suspect) {
	isLikely := true
	for {
		parent, name := place.Split()
		if name == "" {
			return suspects
		}

		isLikely = isLikely && (isFile || hive.MayBeWithinTable(name))
		if isLikely && name != "data" {
			suspects = append(suspects, suspect{parent, hive.DeltaTable})
		}
		if isLikely || name == "data" { // under which Iceberg's writers have made folders of many shapes
			suspects = append(suspects, suspect{parent, hive.IcebergTable})
		}
		place = parent
		isFile = false
	}
}

func (s suspect) check(ctx context.Context, places *store.Places) (bool, error) {
	objects, err := places.Peek(ctx, s.folder)
	if err != nil {
		return false, err
	}
	defer objects.Close()

	if s.kind == hive.DeltaTable {
		return isDelta(ctx, objects, "")
	}
	return isIceberg(ctx, objects, "")
}
