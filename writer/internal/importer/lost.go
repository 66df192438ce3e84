package importer

import (
	"context"
	"errors"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Delta's vacuum and its kin delete the files of old versions, and leave those versions in the log. An import passes over them.

// narrowed is a source with fewer versions.
type narrowed struct {
	lakes.Source
	outline *lakes.Outline
}

func (n narrowed) Outline() *lakes.Outline { return n.outline }

// withoutLost takes over the source of a single table, and leaves out the versions after one that have lost a file.
// The newest stays in any case, so that it fails.
func (s *selection) withoutLost(ctx context.Context, source lakes.Source, after int64) (lakes.Source, error) {
	outline := *source.Outline()
	doubtful := outline.Versions.From(after + 1)
	doubtful = doubtful[:max(len(doubtful)-1, 0)]
	if len(doubtful) == 0 {
		return source, nil
	}

	lost, err := s.lostVersions(ctx, source, doubtful)
	if err != nil {
		source.Close(ctx)
		return nil, err
	}
	if len(lost) == 0 {
		return source, nil
	}

	outline.Versions = nil
	var followsLost bool
	for _, version := range source.Outline().Versions {
		version.AfterGap = followsLost
		followsLost = lost[version.ID]
		if !followsLost {
			outline.Versions = append(outline.Versions, version)
		}
	}
	name := outline.Tables[lakes.OnlyTable].LastName()
	s.writer.Job.Notice("%s: some files are gone, so the import passes over %s", name, english.Plural(len(lost), "old version", ""))
	return narrowed{Source: source, outline: &outline}, nil
}

// lostVersions looks for the files of the pieces that have ended.
func (s *selection) lostVersions(ctx context.Context, source lakes.Source, doubtful lakes.Versions) (map[int64]bool, error) {
	files := newSourceFiles(s.writer, source.Outline(), policy{})
	pieces, err := source.Pieces(ctx, []int64{lakes.OnlyTable}, source.Outline().Versions, files)
	if err != nil {
		return nil, err
	}
	newest := source.Outline().Versions.Newest()
	pieces = slices.DeleteFunc(slices.Clone(pieces), func(p *lakes.Piece) bool { return p.File == nil || p.Has(newest) || !doubtful.See(p.Life) })

	isLost := make([]bool, len(pieces))
	err = files.Each(ctx, "looking for old files", len(pieces), func(ctx context.Context, i int) error {
		err := files.findAllOf(ctx, pieces[i])
		isLost[i] = errors.Is(err, ErrMissingFile)
		if isLost[i] || fault.Invalid.Is(err) { // which the import itself reports
			return nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}

	// Each lost piece raises a count where it begins, and lowers it where it ends.
	changes := make([]int, len(doubtful)+1)
	for i, p := range pieces {
		if isLost[i] {
			changes[doubtful.Position(p.Begin)]++
			changes[doubtful.Position(p.End)]--
		}
	}
	lost := map[int64]bool{}
	count := 0
	for i, version := range doubtful {
		count += changes[i]
		if count > 0 {
			lost[version.ID] = true
		}
	}
	return lost, nil
}

// findAllOf fails unless a piece's file is there, and those that say what is deleted from it.
func (f *sourceFiles) findAllOf(ctx context.Context, p *lakes.Piece) error {
	if _, err := f.pin(ctx, p.File); err != nil {
		return err
	}
	if p.Deleted == nil {
		return nil
	}
	deletes, err := p.Deleted(ctx, f)
	if err != nil {
		return err
	}

	for _, keys := range deletes.Keys {
		if _, err := f.pin(ctx, keys.File); err != nil {
			return err
		}
	}
	return nil
}
