package importer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes/ducklake"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// origin is where some of a table's rows are in the DuckLake: a data file, or the inlined rows that one snapshot added.
type origin struct {
	table *ducklake.Table
	ducklake.Life
	// name is the same from one import to the next, and position orders the origins.
	name     string
	position int

	data     *ducklake.DataFile
	location store.Location
	// foreign is the file where the DuckLake has it, and file the one that pieces are made from.
	foreign, file *stage.File
	// arrivals are the snapshots at which the rows of a merged file begin.
	arrivals []int64
	// snapshots is a local file of just the column that says so for each row.
	snapshots string
	deletions []deletions
	// problem is why the file cannot be shown, if that was found ahead and its table may be left out.
	problem error

	inlined ducklake.Inlined
	batches []ducklake.InlinedBatch
}

// deletions are positions that are deleted during some snapshots.
type deletions struct {
	ducklake.Life
	positions []int64
}

func byPosition(a, b *origin) int { return a.position - b.position }

// originsOf returns those that any snapshot to import can see.
func (im *importer) originsOf(t *ducklake.Table) (origins []*origin) {
	for _, f := range t.Files {
		origins = append(origins, &origin{table: t, Life: f.Life, name: fmt.Sprintf("file %d %.4x", f.ID, sha256.Sum256([]byte(f.Path.Text))), data: f})
	}
	for _, inlined := range t.Inlined {
		for _, batch := range inlined.Batches {
			name := fmt.Sprint(inlined.Name, " ", batch.Begin)
			if n := len(origins); n == 0 || origins[n-1].name != name {
				origins = append(origins, &origin{table: t, Life: ducklake.Life{Begin: batch.Begin}, name: name, inlined: inlined})
			}
			o := origins[len(origins)-1]
			o.batches, o.End = append(o.batches, batch), max(o.End, batch.End)
		}
	}
	return slices.DeleteFunc(origins, func(o *origin) bool {
		return !im.sees(o.Life) || !slices.ContainsFunc(t.Names, func(name ducklake.TableName) bool {
			return im.sees(ducklake.Life{Begin: max(o.Begin, name.Begin), End: min(o.End, name.End)})
		})
	})
}

// sees reports whether any snapshot to import lies in a life.
func (im *importer) sees(life ducklake.Life) bool {
	first, _ := slices.BinarySearchFunc(im.todo, life.Begin, func(s ducklake.Snapshot, id int64) int { return cmp.Compare(s.ID, id) })
	return first < len(im.todo) && im.todo[first].ID < life.End
}

// moments are the snapshots at which the origin's pieces may change.
func (o *origin) moments() []int64 {
	moments := append([]int64{o.Begin, o.End}, o.arrivals...)
	for _, d := range o.deletions {
		moments = append(moments, d.Begin, d.End)
	}
	for _, batch := range o.batches {
		moments = append(moments, batch.End)
	}
	return moments
}

// prepare finds every file, so that a missing one is refused before anything is committed, and reads
// when rows begin and end where only the files say.
func (im *importer) prepare(ctx context.Context, origins []*origin) (err error) {
	var locations []store.Location
	for i, o := range origins {
		if o.position = i; o.data == nil {
			continue
		}
		if o.location, err = im.locate(o.table, o.data.Path); err != nil {
			return err
		}
		locations = append(locations, o.location)
		for _, d := range o.data.DeleteFiles {
			location, err := im.locate(o.table, d.Path)
			if locations = append(locations, location); err != nil {
				return err
			}
		}
	}
	if err := im.reach(ctx, locations); err != nil {
		return err
	}
	return im.Job.Each(ctx, "finding files", len(origins), func(ctx context.Context, i int) error {
		o := origins[i]
		if o.data == nil {
			return nil
		}
		_, err := im.Job.Step(ctx, func(step *stage.Job) ([]*stage.File, error) { return nil, im.prepareFile(ctx, step, o) })
		if im.choice.skipUnsupported && fault.Invalid.Is(err) {
			o.problem = err
			return nil
		}
		return err
	})
}

func (im *importer) prepareFile(ctx context.Context, step *stage.Job, o *origin) (err error) {
	bySnapshot := map[int64][]int64{}
	for _, d := range o.data.InlinedDeletes {
		bySnapshot[d.Snapshot] = append(bySnapshot[d.Snapshot], d.Position)
	}
	o.addDeletions(ducklake.Life{End: ducklake.Open}, bySnapshot)
	for _, d := range o.data.DeleteFiles {
		if !im.sees(d.Life) {
			continue
		}
		location, err := im.locate(o.table, d.Path)
		if err == nil {
			bySnapshot, err = im.readDeletes(ctx, step, location, d.Format, o.data.Rows)
		}
		if err != nil {
			return err
		}
		o.addDeletions(d.Life, bySnapshot)
	}
	if !im.willBuild(o) { // so a lake that is followed costs no request for each file that it has already
		return nil
	}
	if err := im.pin(ctx, o); err != nil {
		return err
	}
	if last := o.data.PartialMax; last == nil || *last <= im.todo[0].ID {
		return nil
	}
	return im.readArrivals(ctx, o)
}

// pin finds an origin's data file, once.
func (im *importer) pin(ctx context.Context, o *origin) error {
	if o.foreign != nil {
		return nil
	}
	file, err := im.open(ctx, o.location)
	if err != nil {
		return err
	}
	if file.Size != o.data.Size {
		return fault.Invalid.Errorf("the DuckLake's file %s has %d bytes, not the %d in its catalog; restore it, or skip its snapshots with ‹from_snapshot›", o.location, file.Size, o.data.Size)
	}
	o.foreign = file
	return nil
}

func (o *origin) addDeletions(life ducklake.Life, bySnapshot map[int64][]int64) {
	for _, snapshot := range slices.Sorted(maps.Keys(bySnapshot)) {
		o.deletions = append(o.deletions, deletions{ducklake.Life{Begin: max(life.Begin, snapshot), End: life.End}, bySnapshot[snapshot]})
	}
}

// readDeletes returns a delete file's positions by the snapshot from which each counts, which is zero if it does not say.
func (im *importer) readDeletes(ctx context.Context, step *stage.Job, location store.Location, format string, rows int64) (bySnapshot map[int64][]int64, err error) {
	file, err := im.open(ctx, location)
	if err != nil {
		return nil, err
	}
	path, err := step.Path(ctx, file)
	if err != nil {
		return nil, err
	}
	bySnapshot = map[int64][]int64{}
	switch format {
	case "puffin":
		var data []byte
		if data, err = os.ReadFile(path); err == nil {
			bySnapshot[0], err = ducklake.ReadVector(data, rows)
		}
	case "parquet":
		err = im.Job.Engine.With(ctx, func(s *engine.Session) error {
			source, since := engine.ReadSQL([]string{path}), "0"
			columns, err := s.Describe("SELECT * FROM " + source)
			if slices.ContainsFunc(columns, func(c engine.ResultColumn) bool { return c.Name == ducklake.SnapshotColumn }) {
				since = "coalesce(" + names.Identifier(ducklake.SnapshotColumn) + ", 0)"
			}
			var position, snapshot int64
			return cmp.Or(err, s.Each("SELECT pos, "+since+" FROM "+source, nil, []any{&position, &snapshot}, func() error {
				if bySnapshot[snapshot] = append(bySnapshot[snapshot], position); position < 0 || position >= rows {
					return fault.Invalid.Errorf("it deletes row %d of a file of %d", position, rows)
				}
				return nil
			}))
		})
	default:
		err = fault.Invalid.Errorf("its format, %s, is not one of DuckLake %s", format, ducklake.Version)
	}
	if err != nil {
		return nil, fmt.Errorf("the DuckLake's delete file %s: %w", location, err)
	}
	return bySnapshot, nil
}

func (im *importer) readArrivals(ctx context.Context, o *origin) error {
	parsed, err := im.Job.Footer(ctx, o.foreign)
	if err != nil {
		return fmt.Errorf("%s: %w", o.location, err)
	}
	at := schema.Index(parsed.Columns, ducklake.SnapshotColumn)
	if at < 0 || parsed.Rows == 0 {
		return nil
	}
	if o.snapshots, err = im.Job.Subset(ctx, o.foreign, parsed, parsed.Groups, parsed.Columns[at:at+1]); err != nil {
		return err
	}
	return im.Job.Engine.With(ctx, func(s *engine.Session) error {
		var arrival int64
		o.arrivals = nil
		return s.Each("SELECT DISTINCT snapshot FROM "+o.snapshotsSQL()+" ORDER BY 1", nil, []any{&arrival}, func() error {
			o.arrivals = append(o.arrivals, arrival)
			return nil
		})
	})
}

// snapshotsSQL is a table of each row's position in a merged file, and the snapshot that it begins at.
func (o *origin) snapshotsSQL() string {
	return fmt.Sprintf("(SELECT file_row_number AS position, greatest(%s, %d) AS snapshot FROM %s)", footer.SubsetName(0), o.Begin, engine.ReadSQL([]string{o.snapshots}))
}

// fetch readies the files that pieces are about to be made from. Unless they stay in place, each is
// copied into the root once, and all its pieces are extents of that copy.
func (im *importer) fetch(ctx context.Context, origins []*origin) error {
	origins = slices.DeleteFunc(origins, func(o *origin) bool { return o.file != nil || o.problem != nil })
	files := make([]*stage.File, len(origins))
	err := stage.Parallel(ctx, 16, len(origins), func(ctx context.Context, i int) error {
		if err := im.pin(ctx, origins[i]); err != nil {
			return err
		}
		if im.request.InPlace {
			files[i] = origins[i].foreign
			return nil
		}
		copies, err := im.Job.Step(ctx, func(step *stage.Job) ([]*stage.File, error) {
			copied, err := step.Detach(ctx, origins[i].foreign, func(string) bool { return true })
			return []*stage.File{copied}, err
		})
		if err == nil {
			files[i] = copies[0]
		}
		return err
	})
	byTable := map[int64][]*stage.File{}
	for i, o := range origins {
		o.file, byTable[o.table.ID] = files[i], append(byTable[o.table.ID], files[i])
	}
	for _, id := range slices.Sorted(maps.Keys(byTable)) {
		if err == nil {
			err = im.Job.Store(ctx, byTable[id])
		}
	}
	return err
}
