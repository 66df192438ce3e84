package stage

import (
	"slices"

	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
)

// filesByFooter says where the bytes are that a footer.Segment names only by their file's footer.
type filesByFooter map[*footer.Footer]*File

// fragmentsOf is for a segment that is a range of a file.
func (files filesByFooter) fragmentsOf(segment footer.Segment) []fragment {
	return files[segment.From].slice(segment.Offset, segment.Length)
}

// edit applies a footer edit. The converted files are those that its Converted footers describe.
func (j *Job) edit(f *File, edit footer.Edit, converted []*File) (*File, error) {
	segments, parsed, err := edit.Apply()
	if err != nil {
		return nil, err
	}

	sources := filesByFooter{edit.From: f}
	for i, c := range converted {
		sources[edit.Converted[i]] = c
	}
	made, err := j.join(segments, sources)
	if err != nil {
		return nil, err
	}

	made.Partition = f.Partition
	if removesNothing(edit) { // the old footer is no reason to rewrite its object, so it still counts as held
		made.held = heldBy(f)
	}
	made = made.described(parsed, nansAfterEdit(f, converted))
	keepBounds(made.Stats, f.Stats, edit.Unbounded)
	return made, nil
}

// join makes a file out of segments. It copies nothing but those that are bytes.
func (j *Job) join(segments []footer.Segment, sources filesByFooter) (*File, error) {
	f := &File{}
	add := func(frag fragment) {
		f.fragments = appendFragment(f.fragments, frag)
		f.Size += frag.length
	}

	for _, segment := range segments {
		if segment.From != nil {
			for _, frag := range sources.fragmentsOf(segment) {
				add(frag)
			}
			continue
		}

		spilled, err := j.spill.addBytes(segment.Bytes)
		if err != nil {
			return nil, err
		}
		add(spilled)
	}
	return f, nil
}

// removesNothing reports whether an edit keeps every chunk of its file.
func removesNothing(edit footer.Edit) bool {
	if len(edit.Groups) != len(edit.From.Groups) || len(edit.Converted) > 0 || len(edit.Replacements) > 0 {
		return false
	}

	kept := map[int64]bool{}
	for _, leaf := range schema.Leaves(edit.Columns...) {
		kept[leaf.Column().Id] = true
	}
	for _, leaf := range schema.Leaves(edit.From.Columns...) {
		if !kept[leaf.Column().Id] {
			return false
		}
	}
	return true
}

// heldBy returns how many bytes of each object a file counts as using.
func heldBy(f *File) map[string]int64 {
	held := map[string]int64{}
	for _, use := range f.Record(0).Objects {
		held[use.Name] = use.Held
	}
	return held
}

// nansAfterEdit is knownNaNs for an edited file. Of a converted row group it is only ever known that a
// column has no NaN, so the column has none if that is known of every group.
func nansAfterEdit(original *File, converted []*File) map[int64]bool {
	hasNaN := knownNaNs(original.Stats)
	if len(converted) == 0 {
		return hasNaN
	}

	for id := range knownNaNs(converted[0].Stats) {
		isUnknown := func(group *File) bool { return scalar.StatsOf(group.Stats, id).HasNan == nil }
		if !slices.ContainsFunc(converted, isUnknown) {
			hasNaN[id] = false
		}
	}
	return hasNaN
}

// keepBounds gives back to some columns the bounds that were taken out of a footer. Bounds that would
// mislead a reader still serve the catalog, which knows of the NaN.
func keepBounds(stats, original *records.Stats, unbounded map[int64]bool) {
	for _, column := range stats.Columns {
		if !unbounded[column.ColumnId] {
			continue
		}
		if old := scalar.StatsOf(original, column.ColumnId); old != nil {
			column.Min = old.Min
			column.Max = old.Max
		}
	}
}
