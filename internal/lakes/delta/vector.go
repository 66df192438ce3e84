package delta

import (
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/google/uuid"

	"github.com/rlfs/rlfs/internal/format/deletions"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// vector says where a deletion vector is, which is a set of the positions of a data file's deleted rows.
type vector struct {
	Storage     string `json:"storageType"`
	Text        string `json:"pathOrInlineDv"`
	Offset      int64  `json:"offset"`
	Size        int64  `json:"sizeInBytes"`
	Cardinality int64  `json:"cardinality"`
}

// The kinds of storage, which say what a vector's text is.
const (
	storedInline   = "i"
	storedByUUID   = "u"
	storedAbsolute = "p"
)

// vectorID tells apart the vectors of one data file. It is zero for none.
type vectorID struct {
	storage, text string
	offset        int64
}

func (v *vector) id() vectorID {
	if v == nil {
		return vectorID{}
	}
	return vectorID{storage: v.Storage, text: v.Text, offset: v.Offset}
}

// vectorReader reads the vector of one data file.
type vectorReader struct {
	*table
	vector *vector
	of     *dataFile
	files  lakes.Files
}

// read returns the positions of the file's deleted rows.
func (r vectorReader) read(ctx context.Context) ([]int64, error) {
	if err := r.checkBounds(); err != nil {
		return nil, err
	}
	positions, err := r.readPositions(ctx)
	if err != nil {
		return nil, err
	}

	rows := r.of.rows.Load()
	isPastTheEnd := rows > 0 && len(positions) > 0 && positions[len(positions)-1] >= rows
	if isPastTheEnd {
		return nil, r.damagedInLog(fmt.Errorf("it deletes row %d of a file that has %d", positions[len(positions)-1], rows))
	}
	return positions, nil
}

func (r vectorReader) checkBounds() error {
	const mostOffset = 1 << 48

	v := r.vector
	switch {
	case v.Size < 0 || v.Cardinality < 0 || v.Offset < 0:
		return r.damagedInLog(errors.New("its size, cardinality or offset is negative"))
	case v.Offset > mostOffset:
		return r.damagedInLog(errors.New("its offset is past any file's end"))
	case v.Size > r.access.Memory || v.Cardinality > r.access.Memory/deletions.PositionBytes:
		return fault.Invalid.Errorf("its deletion vector, of %d bytes and %d rows, does not fit in the budget of memory; raise ‹memory›", v.Size, v.Cardinality)
	}
	return nil
}

func (r vectorReader) damagedInLog(cause error) error {
	return fault.Invalid.Errorf("the log's deletion vector for %s is damaged: %s", r.of.Location, cause.Error())
}

func (r vectorReader) readPositions(ctx context.Context) ([]int64, error) {
	if r.vector.Storage == storedInline {
		positions, err := parseInline(r.vector)
		if err != nil {
			return nil, r.damagedInLog(err)
		}
		return positions, nil
	}

	location, err := r.locateVector(r.vector)
	if err != nil {
		return nil, r.damagedInLog(err)
	}
	record, err := r.readRecord(ctx, location)
	if err != nil {
		return nil, err
	}
	positions, err := parseRecord(record, r.vector.Cardinality)
	if err != nil {
		return nil, damaged(location, fmt.Errorf("the vector at byte %d: %w", r.vector.Offset, err))
	}
	return positions, nil
}

func parseInline(v *vector) ([]int64, error) {
	data, err := decodeZ85(v.Text)
	if err != nil {
		return nil, err
	}
	padding := int64(len(data)) - v.Size
	if padding < 0 || padding >= z85Bytes {
		return nil, fmt.Errorf("it has %d bytes, not %d", len(data), v.Size)
	}
	return deletions.Exactly(data[:v.Size], v.Cardinality)
}

func (t *table) locateVector(v *vector) (store.Location, error) {
	const uuidLetters = 20

	if v.Storage == storedAbsolute {
		return t.locate(v.Text)
	}
	if v.Storage != storedByUUID {
		return store.Location{}, fmt.Errorf("its storage type is %q", v.Storage)
	}

	prefixLength := max(len(v.Text)-uuidLetters, 0)
	data, err := decodeZ85(v.Text[prefixLength:])
	if err != nil {
		return store.Location{}, err
	}
	id, err := uuid.FromBytes(data)
	if err != nil {
		return store.Location{}, err
	}

	key := path.Join(v.Text[:prefixLength], "deletion_vector_"+id.String()+".bin")
	if err := store.CheckKey(key); err != nil {
		return store.Location{}, err
	}
	return t.folder.Location.Join(key), nil
}

// formatBytes come first in a file of vectors, before the records.
const formatBytes = 1

// readRecord asks for one vector's bytes alone, since a file may have those of thousands of data files.
func (r vectorReader) readRecord(ctx context.Context, location store.Location) ([]byte, error) {
	holder, key, err := r.access.Places.Find(location.String())
	if err != nil {
		return nil, err
	}

	record := make([]byte, r.vector.Size+deletions.RecordOverhead)
	_, err = holder.ReadInto(ctx, key, max(r.vector.Offset, formatBytes), record)
	switch {
	case store.IsMissing(err):
		return nil, r.explainMissing(ctx, location, err)
	case errors.Is(err, store.ErrSize):
		return nil, damaged(location, errors.New("it is too short"))
	case err != nil:
		return nil, err
	}
	return record, nil
}

// explainMissing has the importer find for itself that a file is gone. It then treats the version
// as it does any other that vacuum has taken a file from.
func (r vectorReader) explainMissing(ctx context.Context, location store.Location, cause error) error {
	return r.files.With(ctx, location, func(string) error { return cause })
}

func parseRecord(record []byte, cardinality int64) ([]int64, error) {
	data, err := deletions.Unwrap(record)
	if err != nil {
		return nil, err
	}
	return deletions.Exactly(data, cardinality)
}
