package layout

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/format/hive"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// dated matches a year, or a year and more of a date or a time: 2026, 2026-01-31, 20260131, 2026-01-31T09.
var dated = regexp.MustCompile(`^(19|20)\d\d([-_.]?\d\d([-_.]?\d\d([-_.T ]?[\d:._-]+Z?)?)?)?$`)

// judge decides on a folder that is neither Delta nor Iceberg.
func (p *probe) judge(ctx context.Context) (Folder, error) {
	owner := p.owner()
	if owner != nil {
		return Folder{Kind: Unreadable, Problem: refusal(owner, p.location())}, nil
	}
	if p.sample.hasTable { // a stray file does not make one table of a warehouse
		return Folder{Kind: Folders}, nil
	}

	own := newSample(p.objects, p.folder, p.level.Objects)
	hasRows, err := own.hasRows(ctx)
	if err != nil {
		return Folder{}, err
	}
	if hasRows || slices.ContainsFunc(p.subfolders, hive.IsKey) {
		return Folder{Kind: Parquet}, nil
	}
	return p.judgeBySubfolders(ctx)
}

// owner returns the lake that the folder is, or is a part of, as far as the names that were seen show it.
func (p *probe) owner() *hive.Lake {
	here := p.location().String()
	if p.has(hudiMetadata) {
		return &hive.Lake{Kind: hive.HudiTable, Folder: here}
	}
	for _, object := range p.level.Objects {
		found := lakeOf(p.objects, object.Key)
		if found != nil {
			return found
		}
	}

	sampled := p.sample.other
	if sampled == nil {
		return nil
	}
	isBelow := strings.HasPrefix(sampled.Folder, here+"/")
	if isBelow {
		return nil
	}
	return sampled
}

func (p *probe) judgeBySubfolders(ctx context.Context) (Folder, error) {
	hasRows, err := p.sample.hasRows(ctx)
	if err != nil {
		return Folder{}, err
	}

	other := p.sample.other
	if !hasRows && other != nil && p.holdsOnly(other) {
		return Folder{Kind: Folders, Problem: refusal(other, p.location())}, nil
	}
	if !hasRows && !p.sample.isPartial {
		return p.judgeWithoutRows(), nil
	}

	isMarked := slices.ContainsFunc(p.level.Objects, func(object store.Info) bool { return hive.MarksTable(path.Base(object.Key)) })
	hasOtherNames := slices.ContainsFunc(p.subfolders, func(name string) bool { return !dated.MatchString(name) })
	if isMarked || !hasOtherNames { // or has no subfolder so far, as when the first page has only Spark's checksums
		return Folder{Kind: Parquet}, nil
	}
	return Folder{Kind: Folders}, nil
}

// holdsOnly reports whether what the sample has not reached is unlikely to be anything but more of one lake.
func (p *probe) holdsOnly(other *hive.Lake) bool {
	if !p.sample.isPartial {
		return true
	}
	looksLikeDataPath := len(p.subfolders) == 1 || strings.HasSuffix(p.location().String(), ".files")
	return other.Kind == hive.DuckLake && looksLikeDataPath
}

func (p *probe) judgeWithoutRows() Folder {
	var examples []string
	for _, key := range p.level.Folders {
		examples = append(examples, strings.TrimPrefix(key, p.folder))
	}
	for _, object := range p.level.Objects {
		examples = append(examples, path.Base(object.Key))
	}
	return Folder{Kind: Nothing, Examples: examples[:min(len(examples), 3)]}
}
