package arrowmeta

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/rlfs/rlfs/internal/model/schema"
)

const (
	maxMetadata = 16 << 20
	// Arrow takes two levels for a map.
	maxDepth = 2*schema.MaxDepth + 1
)

var errMetadata = errors.New("a message's metadata is damaged, over the limit of 16 MiB, or nested deeper than the limit of 64")

// fileMagic is how Arrow's file format begins, where a stream has a length.
const fileMagic = "ARRO"

// Refusal is the error for input that is sound, but of a kind that cannot be read.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Checked passes an IPC stream on, and fails at the first message whose metadata is not safe to decode.
// It never reads past the message that is asked for, so a live feed is not kept waiting.
func Checked(stream io.Reader) io.Reader {
	return &checked{body: io.LimitedReader{R: stream}, dictionaryViews: map[int64]*int{}}
}

type checked struct {
	head bytes.Buffer
	body io.LimitedReader
	// The schema's fields of a view type, in a record batch and in each dictionary. arrow-go reads
	// a count of buffers for each, even past the end of the list of counts.
	batchViews      int
	dictionaryViews map[int64]*int
}

func (c *checked) Read(p []byte) (int, error) {
	if c.head.Len() == 0 && c.body.N == 0 {
		if err := c.next(); err != nil {
			return 0, err
		}
	}
	if c.head.Len() > 0 {
		return c.head.Read(p)
	}
	return c.body.Read(p)
}

// next reads a message up to its body.
func (c *checked) next() error {
	c.head.Reset()
	length, err := c.take(4)
	if err == nil && binary.LittleEndian.Uint32(length) == continuation {
		length, err = c.take(4)
	}
	if err != nil {
		return err
	}

	size := int64(binary.LittleEndian.Uint32(length))
	switch {
	case size == 0: // the stream's end
		return nil
	case string(length) == fileMagic:
		return Refusal("the input is an Arrow file, not a stream; write it with pyarrow's ipc.new_stream or Polars' write_ipc_stream")
	case size > maxMetadata:
		return errMetadata
	}

	message, err := c.take(size)
	if err != nil {
		return err
	}
	c.body.N, err = c.bodyLength(message)
	if err != nil {
		return err
	}

	if envelope := root(message); envelope.GetByteSlot(slot(messageKind), 0) != kindSchema {
		return nil
	}
	fields, _ := Fields(c.head.Bytes()) // arrow-go reports a schema that is damaged
	return refuseWideIntegers(fields)
}

// refuseWideIntegers names the column, which arrow-go's own refusal does not.
func refuseWideIntegers(fields []Field) error {
	if at := slices.IndexFunc(fields, Field.holdsWideIntegers); at >= 0 {
		return Refusal("column " + fields[at].Name + " holds Polars' 128-bit integers, which Arrow does not define; cast it to Decimal(38, 0)")
	}
	return nil
}

func (f Field) holdsWideIntegers() bool {
	return f.Type == Int128 || f.Type == Uint128 || slices.ContainsFunc(f.Children, Field.holdsWideIntegers)
}

func (c *checked) take(count int64) ([]byte, error) {
	start := c.head.Len()
	_, err := io.CopyN(&c.head, c.body.R, count)
	if errors.Is(err, io.EOF) && c.head.Len() > 0 {
		err = io.ErrUnexpectedEOF
	}
	return c.head.Bytes()[start:c.head.Len():c.head.Len()], err
}

// bodyLength first checks every count by which arrow-go would allocate.
func (c *checked) bodyLength(metadata []byte) (length int64, err error) {
	defer func() {
		if recover() != nil {
			err = errMetadata
		}
	}()
	message := root(metadata)
	safe, header := message.each(messageMetadata, isSafePair), message.child(messageHeader)
	switch message.GetByteSlot(slot(messageKind), 0) {
	case kindSchema:
		safe = safe && header.each(schemaMetadata, isSafePair) && c.areSafeFields(header, schemaFields, 0, &c.batchViews)
	case kindDictionary:
		views, known := c.dictionaryViews[header.GetInt64Slot(slot(dictionaryID), 0)]
		safe = safe && known && isSafeBatch(header.child(dictionaryData), *views)
	case kindBatch:
		safe = safe && isSafeBatch(header, c.batchViews)
	}
	if length = message.GetInt64Slot(slot(messageBodyLength), 0); !safe || length < 0 {
		return 0, errMetadata
	}
	return length, nil
}

func isSafePair(pair table) bool {
	return pair.spend(len(pair.text(pairKey)) + len(pair.text(pairValue)))
}

// areSafeFields also counts the views among them.
func (c *checked) areSafeFields(parent table, n, depth int, parentViews *int) bool {
	return parent.each(n, func(field table) bool {
		views := parentViews
		if field.offset(fieldDictionary) != 0 {
			encoding := field.child(fieldDictionary)
			views = new(int)
			c.dictionaryViews[encoding.GetInt64Slot(slot(dictionaryID), 0)] = views
		}
		cost := len(field.text(fieldName))
		switch field.GetByteSlot(slot(fieldTypeKind), 0) {
		case typeTimestamp:
			cost += len(field.child(fieldType).text(typeZone))
		case typeUnion:
			cost += field.child(fieldType).length(typeIDs)
		case typeBinaryView, typeTextView:
			*views++
		}
		return depth <= maxDepth && field.spend(cost) && field.each(fieldMetadata, isSafePair) && c.areSafeFields(field, fieldChildren, depth+1, views)
	})
}

func isSafeBatch(batch table, views int) bool {
	const bufferEntry = 16
	for i := range batch.length(batchVariadicCounts) {
		buffers := batch.GetUint64(batch.Vector(batch.offset(batchVariadicCounts)) + flatbuffers.UOffsetT(8*i))
		if buffers > uint64(len(batch.Bytes)/bufferEntry) {
			return false
		}
	}
	return batch.length(batchVariadicCounts) >= views
}
