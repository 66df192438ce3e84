package arrowfile

import (
	"errors"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/file"
)

// maxRow bounds the memory of one row, which no row group can divide.
const maxRow = 64 << 20

var errLargeRow = errors.New("the row is over the limit of 64 MiB in memory; write the frame as Parquet instead")

// tally counts the bytes that the leaves hold.
type tally struct{ bytes, beforeRow int }

func (t *tally) beginRow() { t.beforeRow = t.bytes }

func (t *tally) hasRoomFor(bytes int) bool { return t.bytes-t.beforeRow+bytes <= maxRow }

// leaf holds one column chunk until its row group is full.
type leaf struct {
	values            values
	defined, repeated []int16
	held              *tally
}

func newLeafColumn(at place, kind arrow.DataType) (*column, error) {
	stored, err := formOf(kind)
	if err != nil {
		return nil, at.refuse(err)
	}
	node, err := stored.node(at)
	if err != nil {
		return nil, at.refuse(err)
	}

	l := &leaf{values: stored.values, held: at.held}
	add := func(from arrow.Array, i int, repeated int16) error {
		if err := l.values.add(from, i, l.held); err != nil {
			return at.refuse(err)
		}
		l.addLevels(at.defined, repeated)
		return nil
	}
	return &column{place: at, node: node, leaves: []*leaf{l}, addPresent: add}, nil
}

func (l *leaf) addLevels(defined, repeated int16) {
	l.defined = append(l.defined, defined)
	l.repeated = append(l.repeated, repeated)
	l.held.bytes += int(unsafe.Sizeof(defined) + unsafe.Sizeof(repeated))
}

// writeTo leaves the leaf empty. It keeps no room, since the next row group may fill other leaves.
func (l *leaf) writeTo(group file.SerialRowGroupWriter) error {
	chunk, err := group.NextColumn()
	if err != nil {
		return err
	}
	if err := l.values.writeTo(chunk, l.defined, l.repeated); err != nil {
		return err
	}

	l.defined = nil
	l.repeated = nil
	return chunk.Close()
}

// values are those of a leaf that are not NULL, in one of Parquet's physical types.
type values interface {
	add(from arrow.Array, i int, held *tally) error
	writeTo(chunk file.ColumnChunkWriter, defined, repeated []int16) error
}

// reader gives one value of an array in the form in which it is stored, or says why it has none.
type reader[T any] func(from arrow.Array, i int) (T, error)

// scalars are values of a fixed size.
type scalars[T any] struct {
	read reader[T]
	list []T
}

func (s *scalars[T]) add(from arrow.Array, i int, held *tally) error {
	value, err := s.read(from, i)
	if err != nil {
		return err
	}
	s.list = append(s.list, value)
	held.bytes += int(unsafe.Sizeof(value))
	return nil
}

func (s *scalars[T]) writeTo(chunk file.ColumnChunkWriter, defined, repeated []int16) error {
	typed := chunk.(interface {
		WriteBatch(values []T, defined, repeated []int16) (int64, error)
	})
	_, err := typed.WriteBatch(s.list, defined, repeated)
	s.list = nil
	return err
}

// blobs are values that are bytes. They are copied, since a row group outlasts the batches of its rows.
type blobs[T ~[]byte] struct{ scalars[T] }

func (b *blobs[T]) add(from arrow.Array, i int, held *tally) error {
	value, err := b.read(from, i)
	if err != nil {
		return err
	}
	if !held.hasRoomFor(len(value)) {
		return errLargeRow
	}

	b.list = append(b.list, append(T{}, value...))
	held.bytes += int(unsafe.Sizeof(value)) + len(value)
	return nil
}
