package describe

import "github.com/rlfs/rlfs/internal/lakes/description"

// spooledFile is a description.File in a form that gob keeps exactly. Gob reads a pointer to zero back as nil, and an
// empty slice too, which would turn "no NULLs" into "unknown", and an empty text into NULL.
type spooledFile struct {
	Name       string
	Rows, Size int64
	FooterSize optional[int64]
	Partition  []spooledValue
	Stats      []spooledStats
}

type spooledValue struct {
	Known, IsNull bool
	Value         []byte
}

type spooledStats struct {
	Size, Values, Nulls optional[int64]
	HasNaN              optional[bool]
	Least, Most         optional[description.Bound]
	Exact               bool
}

type optional[T any] struct {
	IsSet bool
	Value T
}

func optionalOf[T any](pointer *T) optional[T] {
	if pointer == nil {
		return optional[T]{}
	}
	return optional[T]{IsSet: true, Value: *pointer}
}

func (o optional[T]) pointer() *T {
	if !o.IsSet {
		return nil
	}
	return &o.Value
}

func spooled(file description.File) spooledFile {
	out := spooledFile{Name: file.Name, Rows: file.Rows, Size: file.Size, FooterSize: optionalOf(file.FooterSize)}
	for _, value := range file.Partition {
		out.Partition = append(out.Partition, spooledValue{Known: value.Known, IsNull: value.Value == nil, Value: value.Value})
	}

	for _, stats := range file.Stats {
		out.Stats = append(out.Stats, spooledStats{
			Size:   optionalOf(stats.Size),
			Values: optionalOf(stats.Values),
			Nulls:  optionalOf(stats.Nulls),
			HasNaN: optionalOf(stats.HasNaN),
			Least:  optionalOf(stats.Least),
			Most:   optionalOf(stats.Most),
			Exact:  stats.Exact,
		})
	}
	return out
}

func (f spooledFile) described() description.File {
	out := description.File{Name: f.Name, Rows: f.Rows, Size: f.Size, FooterSize: f.FooterSize.pointer()}
	for _, value := range f.Partition {
		described := description.PartitionValue{Known: value.Known}
		if !value.IsNull {
			described.Value = append([]byte{}, value.Value...)
		}
		out.Partition = append(out.Partition, described)
	}

	for _, stats := range f.Stats {
		out.Stats = append(out.Stats, description.Stats{
			Size:   stats.Size.pointer(),
			Values: stats.Values.pointer(),
			Nulls:  stats.Nulls.pointer(),
			HasNaN: stats.HasNaN.pointer(),
			Least:  describedBound(stats.Least),
			Most:   describedBound(stats.Most),
			Exact:  stats.Exact,
		})
	}
	return out
}

func describedBound(spooled optional[description.Bound]) *description.Bound {
	bound := spooled.pointer()
	if bound != nil && bound.Order == nil {
		bound.Order = []byte{}
	}
	return bound
}
