// Package importer brings a DuckLake's snapshots into a root.
//
// At each snapshot, a DuckLake table is some pieces: a data file less what has been deleted from it, the
// part of a merged file that one snapshot added, or the inlined rows that one snapshot added. Each piece
// becomes ordinary files, by the code that delete and alter use, and those carry the piece's signature.
// An import goes through the snapshots, and redoes only the pieces that the catalog says have changed.
// It starts by comparing all signatures, so it does not mind that DuckLake rewrites its own past.
package importer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/lakes/ducklake"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/stage"
	"google.golang.org/protobuf/proto"
)

// Writer is what an import needs of the root's writer.
type Writer struct {
	Job    *stage.Job
	Read   func(context.Context, func(*catalog.Catalog) error) error
	Commit func(context.Context, func(context.Context, *catalog.Txn) error) error
	// Allow lets the writer read a prefix, and with remember, later writers on this machine too.
	Allow func(ctx context.Context, prefix store.Location, remember bool) error
}

type importer struct {
	Writer
	request *api.ImportRequest
	choice  choice
	*source
	// todo are the snapshots to bring over, and last the one before them, or -1.
	todo []ducklake.Snapshot
	last int64
	// events has what may have changed at each of todo, by its position there.
	events []events
	tables map[int64]*table
	// origins has every table's, and doubtful the tables whose columns cannot be shown at some snapshot.
	origins  map[int64][]*origin
	doubtful map[int64]bool
	leftOut  map[int64]*records.LeftOut
	// schemas, by their folded names, and views are what the root has at the snapshot in hand.
	schemas map[string]string
	views   map[names.Table]*records.View
}

// A commit takes at most this many snapshots, and starts no other once it has this many files.
const (
	snapshotsPerCommit = 256
	filesPerCommit     = 2048
)

func newImporter(writer Writer, request *api.ImportRequest, from *source) *importer {
	return &importer{
		Writer:   writer,
		request:  request,
		source:   from,
		last:     -1,
		tables:   map[int64]*table{},
		origins:  map[int64][]*origin{},
		doubtful: map[int64]bool{},
		leftOut:  map[int64]*records.LeftOut{},
		schemas:  map[string]string{},
		views:    map[names.Table]*records.View{},
	}
}

// Check reports what a first import would refuse by the catalog alone, so that no root need be made for it.
func Check(ctx context.Context, job *stage.Job, request *api.ImportRequest) error {
	from, err := openSource(ctx, job, request)
	if err != nil {
		return fmt.Errorf("%s: %w", request.Catalog, err)
	}
	defer from.close(ctx)

	empty := &catalog.Catalog{Head: &records.Head{Snapshot: -1}}
	return newImporter(Writer{Job: job}, request, from).begin(ctx, empty)
}

// Run imports what the root lacks. What it commits stays unseen until the last commit, and a later run goes on from it.
func Run(ctx context.Context, writer Writer, request *api.ImportRequest) (*api.ImportResponse, error) {
	from, err := openSource(ctx, writer.Job, request)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", request.Catalog, err)
	}
	defer from.close(ctx)

	im := newImporter(writer, request, from)
	var head int64
	err = im.Read(ctx, func(current *catalog.Catalog) error {
		head = current.Head.Snapshot
		return im.begin(ctx, current)
	})
	if err != nil {
		return nil, err
	}

	err = im.bringOver(ctx)
	// A lake that is being followed must not be left closed to other commits by a fault in a later snapshot.
	showsPart := head >= 0 && ctx.Err() == nil
	if err != nil && showsPart {
		return nil, errors.Join(err, im.publish(ctx, head))
	}
	if err != nil {
		return nil, err
	}
	if err := im.publish(ctx, head); err != nil {
		return nil, err
	}

	if im.Macros > 0 {
		im.Job.Notice("the DuckLake's %d macros are not imported", im.Macros)
	}
	notices := im.Job.Notices()
	for _, out := range im.stillLeftOut() { // each by name, however many there are
		notices = append(notices, fmt.Sprintf("%s is left out from snapshot %d on: %s", out.Name, out.Snapshot, out.Reason))
	}
	return &api.ImportResponse{Snapshot: im.last, Imported: int64(len(im.todo)), Notices: notices}, nil
}

// begin settles which snapshots and tables to bring over, and takes up what the root has.
func (im *importer) begin(ctx context.Context, current *catalog.Catalog) (err error) {
	earlier := current.Head.Import
	if err := im.choose(ctx, current); err != nil {
		return err
	}
	im.choice, err = newChoice(im.request, earlier)
	if err != nil {
		return err
	}
	if err := im.resume(ctx, current); err != nil {
		return err
	}

	unknown := im.narrow(im.choice.names, im.tables)
	if len(unknown) > 0 && earlier == nil {
		return fault.NotFound.Errorf("the DuckLake has never had a table or view named %s (a name with a dot in it needs double quotes)", strings.Join(unknown, " or "))
	}
	for _, out := range earlier.GetLeftOut() {
		if im.Tables[out.TableId] != nil {
			im.leftOut[out.TableId] = proto.CloneOf(out)
		}
	}
	return im.checkDefinitions()
}

// publish lets readers see the snapshots that have been brought over since a head.
func (im *importer) publish(ctx context.Context, head int64) error {
	if im.last <= head {
		return nil
	}
	return im.Commit(ctx, func(ctx context.Context, txn *catalog.Txn) error { return txn.Publish(ctx, im.last) })
}

// choose picks the snapshots to bring over, once it is sure that they continue what the root has.
func (im *importer) choose(ctx context.Context, current *catalog.Catalog) error {
	from, earlier := im.request.GetFromSnapshot(), current.Head.Import
	if earlier == nil && current.Head.Snapshot >= 0 {
		return fault.Conflict.Errorf("the root holds a lake that was not imported; import into a new root")
	}
	if earlier != nil {
		if err := im.checkSameHistory(ctx, current); err != nil {
			return err
		}
		im.last, from = earlier.Snapshot, earlier.Snapshot+1
	}
	im.todo = im.Snapshots[sort.Search(len(im.Snapshots), func(i int) bool { return im.Snapshots[i].ID >= from }):]
	if len(im.todo) == 0 && earlier == nil {
		return fault.Invalid.Errorf("‹from_snapshot› is %d, but the DuckLake's newest snapshot is %d", from, im.Snapshots[len(im.Snapshots)-1].ID)
	}
	return nil
}

func (im *importer) checkSameHistory(ctx context.Context, current *catalog.Catalog) error {
	last := current.Head.Import.Snapshot
	diverged := func(why string, args ...any) error {
		return fault.Conflict.Errorf("the root and the DuckLake have diverged: %s; import into a new root", fmt.Sprintf(why, args...))
	}
	if current.Head.Snapshot > last {
		return diverged("the root has commits of its own after snapshot %d", last)
	}
	if newest := im.Snapshots[len(im.Snapshots)-1].ID; newest < last {
		return diverged("the root has snapshot %d, and the DuckLake's newest is %d", last, newest)
	}
	fingerprint := strings.TrimPrefix(string(current.Head.Import.Fingerprint), partialMark)
	if !slices.ContainsFunc(im.Schemas, func(s ducklake.Schema) bool { return s.UUID == fingerprint }) {
		return diverged("it is not the DuckLake that the root was imported from")
	}
	// The newest snapshot that both still have must be the same commit.
	at := sort.Search(len(im.Snapshots), func(i int) bool { return im.Snapshots[i].ID > last }) - 1
	if at < 0 || im.Snapshots[at].ID < current.Head.Oldest {
		return nil
	}
	theirs := im.Snapshots[at]
	ours, err := current.Commits(ctx, []int64{theirs.ID})
	if errors.Is(err, lsm.ErrDamaged) && theirs.ID != last || err == nil && ours[0].Micros != theirs.Micros {
		return diverged("their snapshots %d are different commits", theirs.ID)
	}
	return err
}

// events is what may have changed at a snapshot.
type events struct {
	// names is set if a schema or a view may have.
	names  bool
	tables map[int64]*tableEvents
}

type tableEvents struct {
	// redefined is set if the table's name, columns, partitioning or comments may have.
	redefined bool
	origins   map[*origin]bool
}

// position returns the place in todo of the first snapshot that sees a change made at another.
func (im *importer) position(snapshot int64) int {
	return sort.Search(len(im.todo), func(i int) bool { return im.todo[i].ID >= snapshot })
}

// at returns the events at a snapshot's position, or nil if that is past the last.
func (im *importer) at(snapshot int64) *events {
	position := im.position(snapshot)
	if position == len(im.todo) {
		return nil
	}
	return &im.events[position]
}

func (e *events) of(table int64) *tableEvents {
	if e == nil {
		return &tableEvents{origins: map[*origin]bool{}}
	}
	if e.tables == nil {
		e.tables = map[int64]*tableEvents{}
	}
	if e.tables[table] == nil {
		e.tables[table] = &tableEvents{origins: map[*origin]bool{}}
	}
	return e.tables[table]
}

// schedule sorts every change in the catalog under its snapshot. What is older than the first to import falls under that.
func (im *importer) schedule(ctx context.Context) error {
	im.events = make([]events, len(im.todo))
	im.events[0].names = true
	mark := func(life ducklake.Life, set func(*events)) {
		for _, snapshot := range []int64{life.Begin, life.End} {
			if e := im.at(snapshot); e != nil {
				set(e)
			}
		}
	}
	rename := func(e *events) { e.names = true }
	for _, s := range im.Schemas {
		mark(s.Life, rename)
	}
	for _, v := range im.Views {
		mark(v.Life, rename)
		for _, comment := range im.Comments[v.ID] {
			mark(comment.Life, rename)
		}
	}
	var origins []*origin
	for _, id := range slices.Sorted(maps.Keys(im.Tables)) {
		t := im.Tables[id]
		for _, life := range im.definitionLives(t) {
			mark(life, func(e *events) { e.of(id).redefined = true })
		}
		im.origins[id] = im.originsOf(t)
		origins = append(origins, im.origins[id]...)
	}
	for id := range im.tables { // which the DuckLake may have forgotten
		im.events[0].of(id).redefined = true
	}
	if err := im.prepare(ctx, origins); err != nil {
		return err
	}
	for _, o := range origins {
		for _, snapshot := range o.moments() {
			im.at(snapshot).of(o.table.ID).origins[o] = true
		}
	}
	return nil
}

func (im *importer) definitionLives(t *ducklake.Table) (lives []ducklake.Life) {
	for _, name := range t.Names {
		lives = append(lives, name.Life)
	}
	for _, column := range t.Columns {
		lives = append(lives, column.Life)
	}
	for _, comment := range slices.Concat(t.ColumnComments, im.Comments[t.ID]) {
		lives = append(lives, comment.Life)
	}
	for _, partitioning := range t.Partitionings {
		lives = append(lives, partitioning.Life)
	}
	return lives
}

func (im *importer) bringOver(ctx context.Context) error {
	if len(im.todo) == 0 {
		return nil
	}
	if err := im.schedule(ctx); err != nil {
		return err
	}

	im.Job.Begin("importing snapshots", int64(len(im.todo)))
	for next := 0; next < len(im.todo); {
		end, arriving := next, map[*origin]bool{}
		for ; end < len(im.todo) && end-next < snapshotsPerCommit && len(arriving) < filesPerCommit; end++ {
			for _, changed := range im.events[end].tables {
				for o := range changed.origins {
					mayBeLeftOut := im.doubtful[o.table.ID] || im.leftOut[o.table.ID] != nil
					if !mayBeLeftOut && im.needsFile(o, im.todo[end].ID) {
						arriving[o] = true
					}
				}
			}
		}
		if err := im.fetch(ctx, slices.SortedFunc(maps.Keys(arriving), byPosition)); err != nil {
			return err
		}
		var steps []*step
		for ; next < end; next++ {
			s, err := im.plan(ctx, im.todo[next], im.events[next], next == 0)
			if err != nil {
				return fmt.Errorf("snapshot %d of the DuckLake: %w", im.todo[next].ID, err)
			}
			steps, im.events[next] = append(steps, s), events{}
			im.Job.Advance(1)
		}
		if err := im.commit(ctx, steps); err != nil {
			return err
		}
	}
	return nil
}
