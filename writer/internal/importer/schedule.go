package importer

import (
	"context"
	"maps"
	"slices"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// events is what may change at a version.
type events struct {
	// names is set if a schema or a view may.
	names  bool
	tables map[int64]*tableEvents
}

type tableEvents struct {
	// redefined is set if the table's name, columns, partitioning or comments may change.
	redefined    bool
	ended, begun []*placedPiece
}

// placedPiece is a source's piece, with its place in the order of files.
type placedPiece struct {
	*lakes.Piece
	position int
}

type pieceKey struct {
	table     int64
	signature string
}

// at returns the events of the first version that sees a change made at another. If none to be
// imported does, they are thrown away.
func (im *importer) at(version int64) *events {
	position := im.todo.Position(version)
	if position == len(im.todo) {
		return &events{}
	}
	return &im.events[position]
}

func (e *events) of(table int64) *tableEvents {
	if e.tables == nil {
		e.tables = map[int64]*tableEvents{}
	}
	if e.tables[table] == nil {
		e.tables[table] = &tableEvents{}
	}
	return e.tables[table]
}

// schedule sorts every change of the source under its version. What is older than the first to import falls under that.
func (im *importer) schedule(ctx context.Context) error {
	im.events = make([]events, len(im.todo))
	im.scheduleNames()

	pieces, err := im.source.Pieces(ctx, slices.Sorted(maps.Keys(im.outline.Tables)), im.versionsToAsk(), im.files)
	if err != nil {
		return err
	}
	if im.recordsChanges {
		for _, p := range pieces {
			im.known[pieceKey{table: p.Table, signature: p.Signature}] = p
		}
	}
	pieces = slices.DeleteFunc(pieces, func(p *lakes.Piece) bool { return !im.todo.See(p.Life) })
	if err := im.findFiles(ctx, pieces); err != nil {
		return err
	}

	for position, p := range pieces {
		if p.Problem != nil && !im.choice.skipUnsupported {
			return im.explainProblem(p)
		}
		placed := &placedPiece{Piece: p, position: position}
		atBegin := im.at(p.Begin).of(p.Table)
		atBegin.begun = append(atBegin.begun, placed)
		atEnd := im.at(p.End).of(p.Table)
		atEnd.ended = append(atEnd.ended, placed)
	}
	return nil
}

// versionsToAsk are those to do and, if the rows that the first of them deleted are wanted, the one before.
func (im *importer) versionsToAsk() lakes.Versions {
	if im.recordsChanges && im.last >= 0 {
		return im.outline.Versions.From(im.last)
	}
	return im.todo
}

func (im *importer) scheduleNames() {
	im.events[0].names = true
	for _, s := range im.outline.Schemas {
		im.at(s.Begin).names = true
		im.at(s.End).names = true
	}
	for _, v := range im.outline.Views {
		im.at(v.Begin).names = true
		im.at(v.End).names = true
	}

	for id, t := range im.outline.Tables {
		for _, version := range redefinitions(t) {
			im.at(version).of(id).redefined = true
		}
	}
	for id := range im.tables { // which the source may have forgotten
		im.at(im.firstFor(id)).of(id).redefined = true
	}
}

// firstFor is the first version at which a table is to be brought in step with the source.
func (im *importer) firstFor(id int64) int64 {
	table := im.outline.Tables[id]
	if table == nil {
		return im.todo[0].ID
	}
	return max(table.Since, im.todo[0].ID)
}

// redefinitions returns the versions at which a table's name or definition may change.
func redefinitions(t *lakes.Table) []int64 {
	versions := slices.Clone(t.Redefinitions)
	for _, name := range t.Names {
		versions = append(versions, name.Begin, name.End)
	}
	return versions
}

// redefinedAt returns the versions to import that are the first to see each of a table's redefinitions.
func (im *importer) redefinedAt(id int64) []int64 {
	var versions []int64
	for _, version := range redefinitions(im.outline.Tables[id]) {
		if later := im.todo.From(version); len(later) > 0 {
			versions = append(versions, later[0].ID)
		}
	}
	slices.Sort(versions)
	return slices.Compact(versions)
}

// keepsColumns reports whether the root has a table, with the columns that it has at every version to import.
func (im *importer) keepsColumns(id int64) bool {
	t := im.tables[id]
	if t == nil {
		return false
	}

	for _, version := range im.redefinedAt(id) {
		_, definition, err := im.define(id, version, quietly)
		if err != nil || !schema.SameColumns(t.definition.Columns, definition.GetColumns()) {
			return false
		}
	}
	return true
}

// findFiles pins each file that a piece may be made from, so that a missing one is refused before anything is
// committed. It passes over the pieces that the root has and will keep as they are, so that following a lake
// costs no request for each old file.
func (im *importer) findFiles(ctx context.Context, pieces []*lakes.Piece) error {
	keepsColumns := map[int64]bool{}
	for id := range im.outline.Tables {
		keepsColumns[id] = im.keepsColumns(id)
	}

	var needed []*lakes.File
	piecesOf := map[*lakes.File][]*lakes.Piece{}
	for _, p := range pieces {
		if p.File == nil {
			continue
		}
		if err := im.files.reach(ctx, p.File.Location); err != nil {
			return err
		}
		isKept := keepsColumns[p.Table] && im.tables[p.Table].holds(p.Signature) && p.Has(im.firstFor(p.Table))
		if isKept {
			continue
		}
		if piecesOf[p.File] == nil {
			needed = append(needed, p.File)
		}
		piecesOf[p.File] = append(piecesOf[p.File], p)
	}

	return im.files.Each(ctx, "finding files", len(needed), func(ctx context.Context, i int) error {
		_, err := im.files.pin(ctx, needed[i])
		if !fault.Invalid.Is(err) {
			return err
		}
		for _, p := range piecesOf[needed[i]] {
			p.Problem = err
		}
		return nil
	})
}
