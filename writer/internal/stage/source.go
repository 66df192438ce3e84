package stage

import (
	"context"
	"slices"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
)

// The engine's cost for a file is far above that for a row group, and grows with the number of files.
// So it is given small files in bundles: local files that hold the row groups of many.
const (
	// bundleFrom is the number of files from which that is worth it, and bundledBelow the size of a small one.
	bundleFrom   = 16
	bundledBelow = 1 << 20
	// bundleFooters bounds the footers of one bundle's files, which are all in memory at once.
	bundleFooters = 2 << 20
)

// Source returns a table function over local copies of some of a table's files, with the rows in their order.
func (j *Job) Source(ctx context.Context, files []*File) (string, error) {
	paths, err := j.sourcePaths(ctx, files)
	if err != nil {
		return "", err
	}
	return engine.ReadSQL(paths), nil
}

func (j *Job) sourcePaths(ctx context.Context, files []*File) ([]string, error) {
	if len(files) < bundleFrom {
		return j.Paths(ctx, files)
	}

	runs := bundleRuns(files)
	paths := make([][]string, len(runs))
	err := Parallel(ctx, parallelWrites, len(runs), func(ctx context.Context, i int) (err error) {
		if isBundled(runs[i][0]) {
			paths[i], err = j.bundle(ctx, runs[i])
		} else {
			paths[i], err = j.Paths(ctx, runs[i])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return slices.Concat(paths...), nil
}

func isBundled(f *File) bool { return f.Size < bundledBelow }

// bundleRuns divides files, in order, into runs of large ones, and runs of small ones whose footers fit in memory.
func bundleRuns(files []*File) (runs [][]*File) {
	var footers int64
	for i, f := range files {
		isLikeTheLast := i > 0 && isBundled(f) == isBundled(files[i-1])
		if !isLikeTheLast || footers+f.FooterSize > bundleFooters {
			runs = append(runs, nil)
			footers = 0
		}

		last := len(runs) - 1
		runs[last] = append(runs[last], f)
		footers += f.FooterSize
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

	sources := filesByFooter{}
	var groups [][]footer.Tile
	for i, parsed := range footers {
		sources[parsed] = files[i]
		for _, group := range parsed.Groups {
			groups = append(groups, []footer.Tile{{From: parsed, Group: group}})
		}
		nextJoins := i+1 < len(files) && footers[i+1].Alike(parsed)
		if nextJoins || len(groups) == 0 {
			continue
		}

		path, err := j.stitch(ctx, groups, sources)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
		groups = nil
	}
	return paths, nil
}
