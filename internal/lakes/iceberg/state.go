package iceberg

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// state is the table as one metadata file describes it.
type state struct {
	*found
	access lakes.Access
	name   names.Table
	// line has at least one version.
	line   []point
	caches *caches
}

// Summary has the newest version.
func (s *state) Summary() *lakes.Outline {
	return s.outline(lakes.Versions{s.describe(s.line[len(s.line)-1])})
}

func (s *state) outline(versions lakes.Versions) *lakes.Outline {
	outline := lakes.OutlineOfTable("Iceberg table", s.name, s.mark, versions)
	outline.Data = s.home.objects.Location
	return outline
}

// Numbers returns the ids of the main line's versions.
func (s *state) Numbers(context.Context, int64) ([]int64, error) {
	ids := make([]int64, len(s.line))
	for i, p := range s.line {
		ids[i] = p.id
	}
	return ids, nil
}

// Describe returns some versions of the main line.
func (s *state) Describe(_ context.Context, ids []int64) (lakes.Versions, error) {
	versions := make(lakes.Versions, len(ids))
	for i, id := range ids {
		p, exists := s.onLine(id)
		if !exists {
			return nil, noVersion(id)
		}
		versions[i] = s.describe(p)
	}
	return versions, nil
}

// onLine also knows the tails that earlier looks found, though the metadata no longer tells of them.
func (s *state) onLine(id int64) (point, bool) {
	at, exists := slices.BinarySearchFunc(s.line, id, func(p point, id int64) int { return cmp.Compare(p.id, id) })
	if exists {
		return s.line[at], true
	}

	tail, wasSeen := s.caches.tails.Get(id)
	if !wasSeen {
		return point{}, false
	}
	hasExpired := tail.snapshot != nil && s.snapshots[tail.snapshot.ID] == nil
	return tail, !hasExpired
}

func noVersion(id int64) error {
	return fault.NotFound.Errorf("the Iceberg table has no version %d; it may have expired", id)
}

// Labels lists the snapshots' ids, oldest first, and then the tags and branches.
func (s *state) Labels(context.Context, int64) (labels []lakes.Label, err error) {
	byTime := func(a, b *snapshot) int { return cmp.Compare(a.Millis, b.Millis) }
	for _, one := range slices.SortedStableFunc(slices.Values(s.Snapshots), byTime) {
		labels = append(labels, lakes.Label{Name: string(one.ID)})
	}

	refs := append(slices.Collect(maps.Keys(s.Refs)), mainBranch)
	slices.Sort(refs)
	for _, name := range slices.Compact(refs) {
		if s.byID(name) == nil && s.byRef(name) != nil {
			labels = append(labels, lakes.Label{Name: name, IsAlias: true})
		}
	}
	return labels, nil
}

// Find returns the version of a snapshot, a tag or a branch. Of a snapshot that was current twice, it is the later.
func (s *state) Find(_ context.Context, _ int64, label string) (lakes.Version, error) {
	wanted := cmp.Or(s.byID(label), s.byRef(label))
	if wanted == nil {
		return lakes.Version{}, fault.NotFound.Errorf("the Iceberg table has no snapshot, tag or branch %q", label)
	}

	for _, p := range slices.Backward(s.line) {
		if p.snapshot == wanted && !p.isTail {
			return s.describe(p), nil
		}
	}
	return s.describe(s.aside(wanted)), nil
}

func (m *metadata) byID(label string) *snapshot { return m.snapshots[snapshotID(label)] }

func (m *metadata) byRef(name string) *snapshot {
	if name == mainBranch {
		return m.current
	}
	target, exists := m.Refs[name]
	if !exists {
		return nil
	}
	return m.snapshots[target.SnapshotID]
}

// Open reads only manifest lists, and those only if the table has had several partitionings.
func (s *state) Open(ctx context.Context, versions lakes.Versions) (lakes.Source, error) {
	if err := s.refusal(); err != nil {
		return nil, err
	}

	points := make([]point, len(versions))
	for i, v := range versions {
		p, exists := s.pointOf(v)
		if !exists {
			return nil, noVersion(v.ID)
		}
		points[i] = p
	}
	if err := s.findSpecs(ctx, points); err != nil {
		return nil, err
	}

	outline := s.outline(versions)
	table := outline.Tables[lakes.OnlyTable]
	for i := 1; i < len(points); i++ {
		if points[i].schema != points[i-1].schema || points[i].spec != points[i-1].spec {
			table.Redefinitions = append(table.Redefinitions, points[i].id)
		}
	}
	return &source{state: s, outline: outline, points: points}, nil
}

// findSpecs gives each version a partitioning, which a snapshot does not record. It is the one that all
// its data files have, and failing that, the table's present one.
func (s *state) findSpecs(ctx context.Context, points []point) error {
	for i := range points {
		points[i].spec = s.specs[s.DefaultSpecID]
	}
	if len(s.specs) == 1 {
		return nil
	}

	return s.access.Each(ctx, "reading manifest lists", len(points), func(ctx context.Context, i int) error {
		if points[i].isTail {
			return nil
		}
		refs, err := s.manifestsOf(ctx, points[i].snapshot)
		if err != nil {
			return err
		}
		points[i].spec = cmp.Or(s.specs[commonSpecID(refs)], points[i].spec)
		return nil
	})
}

// commonSpecID is unknown unless there are data files, and all have one spec.
func commonSpecID(refs []manifestRef) int64 {
	var ids []int64
	for _, ref := range refs {
		if !ref.hasDeletes && ref.liveFiles != 0 {
			ids = append(ids, ref.specID)
		}
	}

	ids = slices.Compact(ids)
	if len(ids) != 1 {
		return unknown
	}
	return ids[0]
}

// pointOf returns false unless the table still has the version, with the same rows.
func (s *state) pointOf(v lakes.Version) (p point, exists bool) {
	if labelled := s.byID(v.Label); labelled != nil {
		p = s.aside(labelled)
		p.id = v.ID
		return p, s.stamp(p) == v.Stamp
	}

	p, exists = s.onLine(v.ID)
	return p, exists && s.stamp(p) == v.Stamp
}
