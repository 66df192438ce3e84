package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/joined"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// begin settles which versions and tables to bring over, and takes up what the root has.
func (im *importer) begin(ctx context.Context, current *catalog.Catalog) (err error) {
	earlier := current.Head.Import
	if err := im.chooseVersions(ctx, current); err != nil {
		return err
	}
	im.settleChanges(earlier)
	im.choice, err = newChoice(im.request, earlier)
	if err != nil {
		return err
	}
	if err := im.resume(ctx, current); err != nil {
		return err
	}

	narrowed, unknown := im.choice.narrow(im.outline, im.tables)
	im.outline = narrowed
	if len(unknown) > 0 && earlier == nil {
		return fault.NotFound.Errorf("the %s has never had a table or view named %s (a name with a dot in it needs double quotes)",
			im.outline.Kind, strings.Join(unknown, " or "))
	}

	for _, out := range earlier.GetLeftOut() {
		if im.outline.Tables[out.TableId] != nil {
			im.leftOut[out.TableId] = proto.CloneOf(out)
		}
	}
	return im.checkDefinitions()
}

// settleChanges decides from where on the root has its changes on record. Once it keeps them, it goes on doing so.
func (im *importer) settleChanges(earlier *records.Import) {
	switch {
	case earlier != nil && earlier.ChangesAfter != nil:
		im.changesAfter = earlier.ChangesAfter
	case im.recordsChanges && earlier != nil:
		im.changesAfter = new(earlier.Snapshot)
	case im.recordsChanges:
		im.changesAfter = new(im.todo[0].ID)
	}
	im.recordsChanges = im.changesAfter != nil
}

// chooseVersions picks those to bring over, once it is sure that they continue what the root has.
func (im *importer) chooseVersions(ctx context.Context, current *catalog.Catalog) error {
	versions := im.outline.Versions
	if earlier := current.Head.Import; earlier != nil {
		im.last = earlier.Snapshot
		im.todo = versions.From(earlier.Snapshot + 1)
		return im.checkSameHistory(ctx, current)
	}

	if current.Head.Snapshot >= 0 {
		return fault.Conflict.Errorf("the root holds a lake that was not imported; import into a new root")
	}
	from, err := im.firstWanted()
	if err != nil {
		return err
	}
	im.todo = versions.From(from)
	if len(im.todo) == 0 {
		return fault.Invalid.Errorf("‹from_snapshot› is %d, but the %s's newest snapshot is %d", from, im.outline.Kind, versions.Newest())
	}
	return nil
}

// firstWanted is the version with which a first import is to begin.
func (im *importer) firstWanted() (int64, error) {
	if im.request.FromTime != nil {
		return im.versionAt(im.request.FromTime.AsTime()), nil
	}
	_, isRenumbered := im.source.(*joined.Source)
	if isRenumbered && im.request.FromSnapshot != nil {
		return im.versionLabelled(*im.request.FromSnapshot)
	}
	return im.request.GetFromSnapshot(), nil
}

// versionAt is the version that the source had at an instant, or zero if it had none.
func (im *importer) versionAt(instant time.Time) (id int64) {
	for _, version := range im.outline.Versions {
		if version.Micros <= instant.UnixMicro() {
			id = version.ID
		}
	}
	return id
}

// versionLabelled finds a version by the source's own number for it, where the import gives it another.
func (im *importer) versionLabelled(number int64) (int64, error) {
	if len(im.outline.Tables) > 1 {
		return 0, fault.Invalid.Errorf("the tables of a %s have no numbers in common; give ‹from_snapshot› an instant, such as 2026-12-25", im.outline.Kind)
	}
	for _, version := range im.outline.Versions {
		if version.Label == strconv.FormatInt(number, 10) {
			return version.ID, nil
		}
	}
	return 0, fault.Invalid.Errorf("the %s has no version %d; give ‹from_snapshot› one that rlfs log shows after @version/, or an instant", im.outline.Kind, number)
}

func (im *importer) checkSameHistory(ctx context.Context, current *catalog.Catalog) error {
	kind, versions := im.outline.Kind, im.outline.Versions
	if current.Head.Snapshot > im.last {
		return im.diverged("the root has commits of its own after snapshot %d", im.last)
	}
	if versions.Newest() < im.last {
		return im.diverged("the root has snapshot %d, and the %s's newest is %d", im.last, kind, versions.Newest())
	}

	fingerprint := strings.TrimPrefix(string(current.Head.Import.Fingerprint), partialMark)
	if !slices.ContainsFunc(im.outline.Marks, func(m lakes.Mark) bool { return m.Text == fingerprint }) {
		return im.diverged("it is not the %s that the root was imported from", kind)
	}

	// The newest snapshot that both still have must be the same commit.
	at := versions.Position(im.last+1) - 1
	if at < 0 || versions[at].ID < current.Head.Oldest {
		return nil
	}
	theirs := versions[at]
	ours, err := current.Commits(ctx, []int64{theirs.ID})
	neverHadIt := errors.Is(err, lsm.ErrDamaged) && theirs.ID != im.last
	if err != nil && !neverHadIt {
		return err
	}
	if neverHadIt || ours[0].Micros != theirs.Micros {
		return im.diverged("their snapshots %d are different commits", theirs.ID)
	}
	return nil
}

func (im *importer) diverged(why string, args ...any) error {
	return fault.Conflict.Errorf("the root and the %s have diverged: %s; import into a new root", im.outline.Kind, fmt.Sprintf(why, args...))
}

// record is what a later run needs to go on from a version.
func (im *importer) record(version int64) *records.Import {
	oldest := slices.IndexFunc(im.outline.Marks, func(m lakes.Mark) bool { return m.Has(version) })
	fingerprint := im.outline.Marks[max(oldest, 0)].Text
	if im.choice.isPartial() {
		fingerprint = partialMark + fingerprint
	}

	var cursors []*records.Cursor
	if tables, isJoined := im.source.(*joined.Source); isJoined {
		cursors = tables.Cursors(version)
	}
	return &records.Import{
		Cursors:         cursors,
		Snapshot:        version,
		Fingerprint:     []byte(fingerprint),
		Tables:          im.choice.names,
		SkipUnsupported: im.choice.skipUnsupported,
		LeftOut:         im.stillLeftOut(),
		ChangesAfter:    im.changesAfter,
	}
}

// resume takes up what an earlier import left.
func (im *importer) resume(ctx context.Context, current *catalog.Catalog) error {
	if im.last < 0 || len(im.todo) == 0 {
		return nil
	}

	schemas, err := current.Schemas(ctx, im.last)
	if err != nil {
		return err
	}
	for _, s := range schemas {
		im.schemas[names.Fold(s.GetName())] = s.GetName()
	}

	members, err := current.Members(ctx, im.last)
	if err != nil {
		return err
	}
	for _, m := range members {
		if m.View != nil {
			im.views[m.Name] = m.View
			continue
		}
		if theirs := im.outline.Tables[sourceID(m.Table)]; theirs != nil && theirs.Since == lakes.Open { // it stays as it is
			continue
		}
		im.tables[sourceID(m.Table)], err = resumeTable(ctx, current, m, im.last)
		if err != nil {
			return err
		}
	}
	return nil
}

func resumeTable(ctx context.Context, current *catalog.Catalog, member catalog.Member, snapshot int64) (*table, error) {
	state, err := current.Table(ctx, member.Table, snapshot)
	if err != nil {
		return nil, err
	}
	definition, err := current.Definition(ctx, state.ID, state.Definition)
	if err != nil {
		return nil, err
	}
	entries, err := current.Files(ctx, state)
	if err != nil {
		return nil, err
	}

	held := map[string]*plan.PieceFiles{}
	err = plan.EachStoredFile(ctx, current, state.ID, entries, nil, func(file plan.StoredFile) {
		signature := file.Record.Source
		if held[signature] == nil {
			held[signature] = &plan.PieceFiles{Signature: signature}
		}

		p := held[signature]
		p.Files = append(p.Files, stage.Stored(file.Record, file.Stats))
		p.Entries = append(p.Entries, file.Entry)
	})
	if err != nil {
		return nil, err
	}
	return &table{name: member.Name, definition: definition, held: held}, nil
}
