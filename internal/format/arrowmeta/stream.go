package arrowmeta

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

const (
	// continuation comes before a message's length, except in streams from before Arrow 0.15.
	continuation = 0xffffffff
	lengthSize   = 4
	// fileMagic is how Arrow's file format begins, where a stream has a length.
	fileMagic = "ARRO"

	maxMetadata = 16 << 20
)

var errMetadata = errors.New("a message's metadata is damaged, over the limit of 16 MiB, or nested deeper than the limit of 64")

// Refusal is the error for input that is sound, but of a kind that cannot be read.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Checked passes an IPC stream on, and fails at the first message whose metadata is not safe to decode.
// It never reads past the message that is asked for, so a live feed is not kept waiting.
func Checked(stream io.Reader) io.Reader {
	return &checked{body: io.LimitedReader{R: stream}, counts: newCountCheck()}
}

type checked struct {
	// head and body are what is left to pass on of the current message. The head is all that comes before the body.
	head bytes.Buffer
	body io.LimitedReader

	counts *countCheck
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
	length, err := c.readLength()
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

	metadata, err := c.readHead(size)
	if err != nil {
		return err
	}
	c.body.N, err = c.counts.check(metadata)
	if err != nil {
		return err
	}

	if root(metadata).kind(messageKind) != kindSchema {
		return nil
	}
	fields, _ := Fields(c.head.Bytes()) // arrow-go reports a schema that is damaged
	hideExtensions(metadata)
	return refuseWideIntegers(fields)
}

func (c *checked) readLength() ([]byte, error) {
	first, err := c.readHead(lengthSize)
	if err != nil {
		return nil, err
	}
	if binary.LittleEndian.Uint32(first) != continuation {
		return first, nil
	}
	return c.readHead(lengthSize)
}

// readHead adds bytes of the stream to the head, and returns them.
func (c *checked) readHead(count int64) ([]byte, error) {
	start := c.head.Len()
	_, err := io.CopyN(&c.head, c.body.R, count)
	if errors.Is(err, io.EOF) && c.head.Len() > 0 {
		return nil, io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, err
	}
	return slices.Clip(c.head.Bytes()[start:]), nil // clipped, so that a bad offset cannot reach past them
}

// refuseWideIntegers names the column, which arrow-go's own refusal does not.
func refuseWideIntegers(fields []Field) error {
	for _, field := range fields {
		if field.holdsWideIntegers() {
			return Refusal("column " + field.Name + " holds Polars' 128-bit integers, which Arrow does not define; cast it to Decimal(38, 0)")
		}
	}
	return nil
}

func (f Field) holdsWideIntegers() bool {
	return f.Type == Int128 || f.Type == Uint128 || slices.ContainsFunc(f.Children, Field.holdsWideIntegers)
}
