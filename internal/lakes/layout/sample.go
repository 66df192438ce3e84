package layout

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/format/hive"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// sample is what some of the files under a folder show.
type sample struct {
	objects *store.Store
	// isPartial is set if there are more files.
	isPartial bool
	// hasTable is set for a Delta or an Iceberg table, and other is the first lake of any other kind.
	hasTable bool
	other    *hive.Lake
	// hasParquet is set for a file that is named so. bare is the key of the first whose name has no ending.
	hasParquet bool
	bare       string
}

func newSample(objects *store.Store, folder string, files []store.Info) *sample {
	s := &sample{objects: objects}
	for _, file := range files {
		s.add(file, strings.TrimPrefix(file.Key, folder))
	}
	return s
}

func (s *sample) add(file store.Info, relative string) {
	top, _, _ := strings.Cut(relative, "/")
	if hive.IsHidden(top) {
		return
	}

	owner := lakeOf(s.objects, file.Key)
	name := path.Base(relative)
	switch {
	case owner != nil:
		s.addLake(owner)
	case hive.IsHidden(relative):
	case hive.IsParquetName(name):
		s.hasParquet = true
	case hive.MayBeData(name) && file.Size >= magicSize && s.bare == "":
		s.bare = file.Key
	}
}

func (s *sample) addLake(found *hive.Lake) {
	if found.Kind == hive.DeltaTable || found.Kind == hive.IcebergTable {
		s.hasTable = true
	} else if s.other == nil {
		s.other = found
	}
}

const magicSize = 4

// hasRows reports whether there is plain Parquet. It reads the start of one file if no name says so.
func (s *sample) hasRows(ctx context.Context) (bool, error) {
	if s.hasParquet || s.bare == "" {
		return s.hasParquet, nil
	}

	head := make([]byte, magicSize)
	_, err := s.objects.ReadInto(ctx, s.bare, 0, head)
	if isOutage(ctx, err) {
		return false, err
	}
	return footer.HasMagic(head), nil
}

// isOutage tells an error that may pass from one that only means that something cannot be seen.
func isOutage(ctx context.Context, err error) bool {
	return err != nil && (errors.Is(err, store.ErrUnavailable) || ctx.Err() != nil)
}

// takeSample looks at the first files in the subfolders, unless that has been done or they are all partitions.
func (p *probe) takeSample(ctx context.Context) error {
	if p.sample != nil {
		return nil
	}
	first := slices.IndexFunc(p.subfolders, func(name string) bool { return !hive.IsKey(name) })
	if first < 0 {
		p.sample = &sample{objects: p.objects, isPartial: p.level.Next != ""}
		return nil
	}

	files, err := p.firstFiles(ctx, p.subfolders[first:])
	if isOutage(ctx, err) {
		return err
	}
	p.sample = newSample(p.objects, p.folder, files)
	p.sample.isPartial = err != nil || len(files) == firstNames || p.level.Next != ""
	return nil
}

func (p *probe) firstFiles(ctx context.Context, subfolders []string) (files []store.Info, _ error) {
	if !p.objects.Location.IsLocal() {
		return p.objects.List(ctx, p.folder, p.folder+subfolders[0], firstNames)
	}

	for _, name := range subfolders {
		for entry, err := range Walk(ctx, p.objects, p.folder+name+"/") {
			if err != nil {
				return files, err
			}
			files = append(files, store.Info{Key: entry.Path, Size: entry.Size})
			if len(files) == firstNames {
				return files, nil
			}
		}
	}
	return files, nil
}

func lakeOf(objects *store.Store, key string) *hive.Lake {
	return hive.LakeOfFile(objects.Location.Join(key).String())
}

// refusal says why a place that belongs to a lake is no table.
func refusal(owner *hive.Lake, place store.Location) error {
	if owner.Kind == hive.RlfsRoot && owner.Folder == place.String() {
		return fault.Invalid.Errorf("%s is an rlfs root, whose data/ also keeps rows that were deleted or replaced; "+
			"give it as a root of its own, and if it has lost its manifest/, restore that from a backup", place)
	}
	return owner.Refusal(place.String())
}
