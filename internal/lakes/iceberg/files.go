package iceberg

import (
	"context"
	"maps"
	"slices"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// prepare fills in files that have just come. It reads the position deletes whose entries do not say what they are for.
func (t *timeline) prepare(ctx context.Context, came []*liveFile) error {
	var unread []*liveFile
	for _, f := range came {
		f.name = t.home.lastingName(f.path)
		f.identity = digestOf(f.name, f.partition.identity, f.sequence, f.rows, f.size, f.offset, f.keyIDs)
		f.problem = t.resolve(f)

		if f.problem != nil || f.content != positionDeletes {
			continue
		}
		if f.target == "" {
			unread = append(unread, f)
		} else {
			f.targets = []string{f.target}
		}
	}
	if len(unread) == 0 {
		return nil
	}

	return t.files.Each(ctx, "reading deletes", len(unread), func(ctx context.Context, i int) error {
		byFile, err := t.readPositions(ctx, t.files, unread[i])
		if err != nil {
			return err
		}
		unread[i].targets = slices.Collect(maps.Keys(byFile))
		return nil
	})
}

// resolve finds where a file is, and how it is read. It returns the file's problem.
func (t *timeline) resolve(f *liveFile) error {
	if f.format != "PARQUET" && !f.isVector() {
		return fault.Invalid.Errorf("the Iceberg table's file %s is %s, and rlfs reads only Parquet; have the table's files rewritten as that",
			f.name, names.Abbreviate(f.format))
	}
	if f.isEncrypted {
		return encrypted(f.name)
	}
	location, err := t.home.locate(f.path)
	if err != nil {
		return err
	}

	f.file = &lakes.File{Location: location, Size: f.size, SizeIsHint: true, Rows: lakes.UnknownRows}
	switch f.content {
	case dataRows:
		t.shareDataFile(f)
	case equalityDeletes:
		return t.resolveKeys(f)
	default:
	}
	return nil
}

func (t *timeline) shareDataFile(f *liveFile) {
	same := digestOf(f.name, f.partition.identity, f.rows, f.size)
	if earlier := t.shared[same]; earlier != nil {
		f.file = earlier
		return
	}
	t.shared[same] = f.file

	if f.rows >= 0 { // a table that was taken over from Hive may not have counted them
		f.file.Rows = f.rows
	}

	m, e := t.metadata, f.entry // so that the file does not keep the whole timeline in memory
	f.file.Interpret = func(parsed *footer.Footer, definition *schema.Definition) (lakes.Reading, error) {
		return m.interpret(e, parsed, definition)
	}
}

// pieceOf returns a data file less what the version in hand deletes from it.
func (t *timeline) pieceOf(f *liveFile) *lakes.Piece {
	if t.data.isRepeated(f) {
		problem := fault.Invalid.Errorf("snapshot %s lists the file %s more than once, which leaves its rows undefined", t.at.snapshot.ID, f.name)
		return &lakes.Piece{Signature: f.name + " " + f.identity + " repeated", Problem: problem}
	}

	applying := t.deletes.applyingTo(f)
	piece := &lakes.Piece{Signature: f.name + " " + digestOf(f.identity, t.quirks, applying.digest()), File: f.file}
	if applying.isEmpty() {
		return piece
	}

	s := t.state
	piece.Deleted = func(ctx context.Context, files lakes.Files) (lakes.Deletes, error) {
		return s.readDeletes(ctx, files, f.entry, applying)
	}
	return piece
}
