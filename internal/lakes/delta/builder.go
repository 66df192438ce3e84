package delta

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// builder makes a source out of the snapshots that a replay passes. At each version that is wanted it looks
// only at the files that commits have named since the last, so a long history costs no more than its log.
type builder struct {
	*source
	// wanted are the versions still to come.
	wanted lakes.Versions

	// touched has the identities of the files that may have changed. If allTouched is set, any may have.
	touched    map[string]bool
	allTouched bool

	// The rest is as of the last version that was wanted.
	protocol *protocol
	metadata *metadata
	shape    *shape
	// living are by the identities of their files.
	living map[string]*piece
}

func newBuilder(t *table, versions lakes.Versions) *builder {
	return &builder{source: newSource(t, versions), wanted: versions, touched: map[string]bool{}, living: map[string]*piece{}}
}

// jumpTo takes a snapshot that may have nothing in common with the last.
func (b *builder) jumpTo(s *snapshot) error {
	b.allTouched = true
	return b.visit(s)
}

// stepTo takes a snapshot that a commit has made of the last.
func (b *builder) stepTo(s *snapshot, c *commit) error {
	if !b.allTouched {
		for _, file := range c.files {
			b.touched[file.identity] = true
		}
	}
	return b.visit(s)
}

func (b *builder) visit(s *snapshot) error {
	if len(b.wanted) == 0 || s.version != b.wanted[0].ID {
		return nil
	}
	b.wanted = b.wanted[1:]

	if s.protocol == nil || s.metadata == nil {
		return fault.Invalid.Errorf("%s lacks the protocol or the metaData action that a first commit must have; put back a sound copy of it",
			b.folder.Location.Join(commitKey(0)))
	}
	if s.protocol != b.protocol || s.metadata != b.metadata {
		b.redefine(s)
	}

	if b.allTouched {
		b.touchAll(maps.Keys(b.living))
		b.touchAll(maps.Keys(s.files))
	}
	for identity := range b.touched {
		b.update(identity, s)
	}
	b.touched = map[string]bool{} // since clearing a map costs as much as the most that it has held
	b.allTouched = false

	if err := b.access.CheckFileCount(len(b.pieces)); err != nil {
		return fmt.Errorf("the Delta table %s: %w", b.folder.Location, err)
	}
	return nil
}

func (b *builder) touchAll(identities iter.Seq[string]) {
	for identity := range identities {
		b.touched[identity] = true
	}
}

func (b *builder) redefine(s *snapshot) {
	if b.metadata == nil || b.metadata.ID != s.metadata.ID {
		b.mark(s)
	}
	b.protocol = s.protocol
	b.metadata = s.metadata

	next := newShape(s.protocol, s.metadata)
	if b.shape != nil && b.shape.equals(next) {
		return
	}
	if b.shape != nil && b.shape.layout != next.layout {
		b.allTouched = true
	}
	b.shape = next

	b.shapes = append(b.shapes, next)
	defined := b.outline.Tables[lakes.OnlyTable]
	defined.Redefinitions = append(defined.Redefinitions, s.version)
	maps.Copy(b.storedAs, next.storedAs)
}

// mark notes the table's id. REPLACE TABLE may give it another, so each id has a life: a root that
// was imported before that is recognised by the old one, and then stores the new.
func (b *builder) mark(s *snapshot) {
	marks := b.outline.Marks
	next := lakes.Mark{Life: lakes.Life{End: lakes.Open}, Text: kind + " " + s.metadata.ID}
	if len(marks) > 0 {
		marks[len(marks)-1].End = s.version
		next.Begin = s.version
	}
	b.outline.Marks = append(marks, next)
}

// update ends a file's piece and begins another, if the file is not as it was.
func (b *builder) update(identity string, s *snapshot) {
	var next *piece
	if add := s.files[identity]; add != nil {
		next = b.newPiece(add, b.shape)
	}
	old := b.living[identity]
	if old != nil && next != nil && old.Signature == next.Signature {
		return
	}

	if old != nil {
		old.End = s.version
		delete(b.living, identity)
	}
	if next != nil {
		next.Life = lakes.Life{Begin: s.version, End: lakes.Open}
		b.living[identity] = next
		b.pieces = append(b.pieces, next)
	}
}

// finish orders the pieces by the times of their files. The order of the log would not do, since a checkpoint has its own.
func (b *builder) finish() *source {
	slices.SortFunc(b.pieces, func(p, q *piece) int {
		return cmp.Or(
			cmp.Compare(p.add.Modified, q.add.Modified),
			cmp.Compare(p.add.identity, q.add.identity),
			cmp.Compare(p.Begin, q.Begin),
		)
	})
	return b.source
}
