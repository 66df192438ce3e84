package iceberg

import (
	"path"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/lakes"
)

// point is the table at one version.
type point struct {
	id int64
	// snapshot is nil if the table has no rows then, and schema if the metadata has lost it.
	snapshot *snapshot
	schema   *tableSchema
	// before is the snapshot of the version before this one on the main line, if there is one.
	before *snapshot
	// spec is set when the version is opened.
	spec *spec

	// isTail is set for the tail, which is the version that shows what was changed after the last snapshot.
	isTail  bool
	isAside bool
}

// mainLine returns the versions that have been the table's current one, in order.
func mainLine(m *metadata) (line []point) {
	for _, entry := range m.history() {
		s := m.snapshots[entry.SnapshotID]
		if s == nil {
			continue
		}

		next := m.pointAt(entry.Millis, s)
		for len(line) > 0 && line[len(line)-1].id >= next.id { // ids must ascend, though writers' clocks need not
			line = line[:len(line)-1]
		}
		if len(line) > 0 {
			next.before = line[len(line)-1].snapshot
		}
		line = append(line, next)
	}

	tail := point{id: m.UpdatedMillis*1000 + 1, snapshot: m.current, schema: m.currentSchema, isTail: true}
	if len(line) == 0 {
		return []point{tail}
	}

	last := line[len(line)-1]
	isUpToDate := last.snapshot == m.current && last.schema == m.currentSchema && !m.mayHaveNewSpec(last.id/1000)
	if isUpToDate {
		return line
	}
	tail.id = max(tail.id, last.id+1)
	tail.before = last.snapshot
	return append(line, tail)
}

// history is the snapshot log, or failing that, the current snapshot and its ancestors.
func (m *metadata) history() (entries []logEntry) {
	if len(m.SnapshotLog) > 0 {
		return m.SnapshotLog
	}

	s := m.current
	for s != nil && len(entries) < len(m.Snapshots) { // parents may form a loop
		entries = append(entries, logEntry{SnapshotID: s.ID, Millis: s.Millis})
		s = m.snapshots[s.ParentID]
	}
	slices.Reverse(entries)
	return entries
}

// mayHaveNewSpec reports whether the partitioning may have changed after a time. A snapshot does not say which it had.
func (m *metadata) mayHaveNewSpec(millis int64) bool {
	if len(m.Specs) < 2 {
		return false
	}
	if len(m.MetadataLog) == 0 {
		return m.UpdatedMillis > millis
	}
	previousFile := m.MetadataLog[len(m.MetadataLog)-1]
	return previousFile.Millis >= millis
}

func (m *metadata) pointAt(millis int64, s *snapshot) point {
	p := point{id: millis * 1000, snapshot: s, schema: m.currentSchema}
	hasOnlyOne := len(m.Schemas) == 1 && m.Schemas[0] == m.OnlySchema
	if s.SchemaID != nil && !hasOnlyOne {
		p.schema = m.schemas[*s.SchemaID]
	}
	return p
}

func (m *metadata) aside(s *snapshot) point {
	p := m.pointAt(s.Millis, s)
	p.isAside = true
	return p
}

func (m *metadata) describe(p point) lakes.Version {
	v := lakes.Version{ID: p.id, Micros: p.id, Stamp: m.stamp(p), Aside: p.isAside}
	if p.isTail {
		return v
	}

	v.Label = string(p.snapshot.ID)
	v.Changes = []lakes.Change{p.change()}
	v.KeepsRows = p.followsParent() && p.snapshot.Summary.Operation == "replace"
	return v
}

func (m *metadata) stamp(p point) string {
	var id snapshotID
	var manifests []string
	if p.snapshot != nil {
		id = p.snapshot.ID
		for _, recorded := range slices.Concat([]string{p.snapshot.ManifestList}, p.snapshot.Manifests) {
			manifests = append(manifests, path.Base(recorded))
		}
	}
	return "iceberg " + digestOf(m.mark, id, manifests, p.schema.digest(), m.mappingQuirks(p.schema))
}

func (p point) followsParent() bool {
	return p.before != nil && p.snapshot.ParentID == p.before.ID
}

func (p point) change() lakes.Change {
	isRollback := p.before != nil && !p.followsParent() && p.snapshot.Millis <= p.before.Millis
	if isRollback { // the summary tells of the time when the snapshot was new
		return lakes.Change{Table: lakes.OnlyTable, Operation: "rollback"}
	}

	s := p.snapshot.Summary
	change := lakes.Change{
		Table:        lakes.OnlyTable,
		Operation:    strings.ToLower(string(s.Operation)),
		FilesAdded:   s.AddedFiles.count(),
		FilesRemoved: s.DeletedFiles.count(),
	}
	if s.Operation != "replace" {
		change.RowsInserted = s.AddedRows.count()
		change.RowsDeleted = max(s.DeletedRows.count()+s.AddedPositions.count()-s.FormerPositions.count(), 0)
	}
	return change
}
