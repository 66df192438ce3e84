// Package importer brings the versions of another lake into a root, each as the snapshot of the same number.
//
// At each version, a table is some pieces (see lakes.Piece). Each piece becomes ordinary files, by the code
// that delete and alter use, and those carry the piece's signature. An import goes through the versions, and
// makes only the pieces that begin at each. It starts by comparing all signatures, so it does not mind a
// lake that rewrites its own past, as DuckLake does.
package importer

import (
	"context"
	"errors"
	"fmt"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/stage"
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
	policy
	request *api.ImportRequest
	choice  choice
	source  lakes.Source
	outline *lakes.Outline
	files   *sourceFiles

	// todo are the versions to bring over, and last the one before them, or -1.
	todo lakes.Versions
	last int64
	// events has what may change at each of todo, by its position there.
	events []events

	// wanted has the source's pieces at the version in hand, by table and signature.
	wanted map[int64]map[string]*placedPiece
	// known has every piece that the source has given, which may also be those of the last version that the root has.
	known map[pieceKey]*lakes.Piece
	// changesAfter is the snapshot after which the root has changes on record, if it keeps them.
	changesAfter *int64
	digests      map[*schema.Definition]uint64
	// tables, schemas (by their folded names) and views are what the root has at the version in hand.
	tables  map[int64]*table
	schemas map[string]string
	views   map[names.Table]*records.View
	// doubtful has the tables whose columns cannot be shown at some version.
	doubtful map[int64]bool
	leftOut  map[int64]*records.LeftOut
}

func newImporter(writer Writer, request *api.ImportRequest, source lakes.Source, p policy) (*importer, error) {
	outline := source.Outline()
	if err := outline.Check(); err != nil {
		return nil, err
	}

	return &importer{
		Writer:   writer,
		policy:   p,
		request:  request,
		source:   source,
		outline:  outline,
		files:    newSourceFiles(writer, outline, p),
		last:     -1,
		wanted:   map[int64]map[string]*placedPiece{},
		known:    map[pieceKey]*lakes.Piece{},
		digests:  map[*schema.Definition]uint64{},
		tables:   map[int64]*table{},
		schemas:  map[string]string{},
		views:    map[names.Table]*records.View{},
		doubtful: map[int64]bool{},
		leftOut:  map[int64]*records.LeftOut{},
	}, nil
}

// Check reports what a first import would refuse by the source's metadata alone, so that no root need be made for it.
func Check(ctx context.Context, source lakes.Source, request *api.ImportRequest) error {
	im, err := newImporter(Writer{}, request, source, policyOf(request, source.Outline()))
	if err != nil {
		return err
	}
	empty := &catalog.Catalog{Head: &records.Head{Snapshot: -1}}
	return im.begin(ctx, empty)
}

// Run imports what the root lacks. What it commits stays unseen until the last commit, and a later run goes on from it.
func Run(ctx context.Context, writer Writer, source lakes.Source, request *api.ImportRequest) (*api.ImportResponse, error) {
	im, err := newImporter(writer, request, source, policyOf(request, source.Outline()))
	if err != nil {
		return nil, err
	}

	return im.run(ctx)
}

func (im *importer) run(ctx context.Context) (*api.ImportResponse, error) {
	var head int64
	err := im.Read(ctx, func(current *catalog.Catalog) error {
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
	return &api.ImportResponse{Snapshot: im.last, Imported: int64(len(im.todo)), Notices: im.notices()}, nil
}

func (im *importer) notices() []string {
	notices := append(im.Job.Notices(), im.outline.Notices...)
	for _, out := range im.stillLeftOut() { // each by name, however many there are
		notices = append(notices, fmt.Sprintf("%s is left out from snapshot %d on: %s", out.Name, out.Snapshot, out.Reason))
	}
	return notices
}

// publish lets readers see the snapshots that have been brought over since a head.
func (im *importer) publish(ctx context.Context, head int64) error {
	if im.last <= head {
		return nil
	}
	return im.Commit(ctx, func(ctx context.Context, txn *catalog.Txn) error { return txn.Publish(ctx, im.last) })
}
