package stage

import (
	"context"
	"os"
	"slices"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
)

// The engine's cost for a file is far above that for a row group, and grows with the number of files.
// So it is given small files in bundles: local files that hold the row groups of many.
const (
	bundleFrom    = 16
	bundledBelow  = 1 << 20
	bundleFooters = 2 << 20
)

// Source returns a table function over local copies of some of a table's files, with the rows in their order.
func (j *Job) Source(ctx context.Context, files []*File) (string, error) {
	if len(files) < bundleFrom {
		paths, err := j.Paths(ctx, files)
		return engine.ReadSQL(paths), err
	}

	runs := bundleRuns(files)
	paths := make([][]string, len(runs))
	err := Parallel(ctx, parallelWrites, len(runs), func(ctx context.Context, i int) (err error) {
		if runs[i][0].Size >= bundledBelow {
			paths[i], err = j.Paths(ctx, runs[i])
			return err
		}
		paths[i], err = j.bundle(ctx, runs[i])
		return err
	})
	return engine.ReadSQL(slices.Concat(paths...)), err
}

// bundleRuns divides files, in order, into runs of large ones, and runs of small ones whose footers fit in memory.
func bundleRuns(files []*File) (runs [][]*File) {
	var footers int64
	for i, f := range files {
		footers += f.FooterSize
		if i == 0 || footers > bundleFooters || (f.Size < bundledBelow) != (files[i-1].Size < bundledBelow) {
			runs = append(runs, nil)
			footers = f.FooterSize
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], f)
	}
	return runs
}

// bundle copies files to as few local ones as their forms allow.
func (j *Job) bundle(ctx context.Context, files []*File) (paths []string, err error) {
	footers := make([]*footer.Footer, len(files))
	err = Parallel(ctx, parallelFiles, len(files), func(ctx context.Context, i int) (err error) {
		footers[i], err = j.Footer(ctx, files[i])
		return err
	})
	if err != nil {
		return nil, err
	}

	sources := map[*footer.Footer]*File{}
	var rows [][]footer.Tile
	for i, parsed := range footers {
		sources[parsed] = files[i]
		for _, group := range parsed.Groups {
			rows = append(rows, []footer.Tile{{From: parsed, Group: group}})
		}
		goesOn := i+1 < len(files) && footers[i+1].Alike(parsed)
		if goesOn || len(rows) == 0 {
			continue
		}

		path, err := j.stitch(ctx, rows, sources)
		if err != nil {
			return nil, err
		}
		paths, rows = append(paths, path), nil
	}
	return paths, nil
}

// stitch writes a local file that is made of other files' row groups.
func (j *Job) stitch(ctx context.Context, rows [][]footer.Tile, sources map[*footer.Footer]*File) (string, error) {
	pieces, err := footer.Stitch(rows)
	if err != nil {
		return "", err
	}
	return j.writePieces(ctx, pieces, sources)
}

// writePieces writes a local file from pieces, of which only the first and the last are bytes.
func (j *Job) writePieces(ctx context.Context, pieces []footer.Piece, sources map[*footer.Footer]*File) (string, error) {
	return j.writeTemp(func(out *os.File) error {
		var parts []part
		var size int64
		for _, piece := range pieces {
			if piece.From != nil {
				parts = append(parts, sources[piece.From].slice(piece.Offset, piece.Length)...)
			}
			if _, err := out.WriteAt(piece.Bytes, size); err != nil {
				return err
			}
			size += piece.Length
		}
		return j.copyParts(ctx, out, pieces[0].Length, parts)
	})
}
