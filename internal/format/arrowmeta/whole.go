package arrowmeta

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// fileHead is how the file format begins. It ends with fileTail.
const (
	fileHead = fileTail + "\x00\x00"
	fileTail = "ARROW1"
)

// HeadSize is how many bytes HasMagic needs.
const HeadSize = len(fileHead)

var (
	errCutShort = errors.New("it ends within a message")
	errNoEnd    = errors.New("it lacks the mark that ends a stream, so its writer may have failed, or was not closed")
	errTrailing = errors.New("more bytes follow the stream's end; if they are another stream, give each as a file of its own")
)

// HasMagic reports whether some bytes begin as an Arrow stream or file does. No text begins so.
func HasMagic(head []byte) bool { return isFile(head) || startsWithContinuation(head) }

func isFile(head []byte) bool { return bytes.HasPrefix(head, []byte(fileHead)) }

func startsWithContinuation(data []byte) bool {
	return len(data) >= lengthSize && binary.LittleEndian.Uint32(data) == continuation
}

// Message is a schema, a dictionary or a batch of rows.
type Message struct{ Metadata, Body []byte }

// Whole divides a complete stream or file into messages that are safe to decode, and copies no values.
// Unlike Checked, it demands proof that no message is missing.
type Whole struct {
	// Schema is the first message, as it was written. Next gives the others.
	Schema Message
	// PlainSchema is the one to give arrow-go. It has ExtensionKey, and bytes for 128-bit integers.
	PlainSchema Message

	next   func() (Message, error)
	counts *countCheck
}

// OpenWhole tells the two formats apart by their first bytes.
func OpenWhole(data []byte) (w *Whole, err error) {
	defer recoverAs(&err, errMetadata)

	w = &Whole{counts: newCountCheck()}
	if isFile(data) {
		file, err := openFile(data)
		if err != nil {
			return nil, err
		}
		w.next = file.next
	} else {
		w.next = (&wholeStream{rest: data}).next
	}

	first, err := w.Next()
	if errors.Is(err, io.EOF) {
		return nil, errors.New("it has no schema")
	}
	if err != nil {
		return nil, err
	}
	if first.kind() != kindSchema {
		return nil, errors.New("it does not begin with a schema")
	}

	w.Schema = first
	w.PlainSchema.Metadata = slices.Clip(slices.Clone(first.Metadata))
	hideExtensions(w.PlainSchema.Metadata)
	spellWideIntegersAsBytes(w.PlainSchema.Metadata)
	return w, nil
}

// Next returns io.EOF after the last message.
func (w *Whole) Next() (Message, error) {
	message, err := w.next()
	if err != nil {
		return Message{}, err
	}

	_, err = w.counts.check(message.Metadata)
	if err != nil {
		return Message{}, err
	}
	return message, nil
}

func (m Message) kind() byte { return root(m.Metadata).kind(messageKind) }

// Framed is a message's metadata with its length in front, as a Parquet footer keeps a schema.
func (m Message) Framed() []byte {
	framed := binary.LittleEndian.AppendUint32(nil, continuation)
	framed = binary.LittleEndian.AppendUint32(framed, uint32(len(m.Metadata)))
	return append(framed, m.Metadata...)
}

// wholeStream is what is left of a stream.
type wholeStream struct{ rest []byte }

func (s *wholeStream) next() (Message, error) {
	if len(s.rest) == 0 { // the format allows this, but a stream that was cut between two batches looks the same
		return Message{}, errNoEnd
	}

	message, rest, err := cutMessage(s.rest)
	if errors.Is(err, io.EOF) && len(rest) > 0 {
		return Message{}, errTrailing
	}
	if err != nil {
		return Message{}, err
	}
	s.rest = rest
	return message, nil
}

// cutMessage returns the message with which some bytes begin, or io.EOF for the mark of a stream's end.
func cutMessage(data []byte) (message Message, rest []byte, err error) {
	defer recoverAs(&err, errMetadata)

	if startsWithContinuation(data) {
		data = data[lengthSize:]
	}
	if len(data) < lengthSize {
		return Message{}, nil, errCutShort
	}
	size := int64(binary.LittleEndian.Uint32(data))
	data = data[lengthSize:]
	switch {
	case size == 0:
		return Message{}, data, io.EOF
	case size > maxMetadata:
		return Message{}, nil, errMetadata
	case size > int64(len(data)):
		return Message{}, nil, errCutShort
	}

	message.Metadata = slices.Clip(data[:size]) // clipped, so that a bad offset cannot reach past it
	data = data[size:]
	metadata := root(message.Metadata)
	bodySize := metadata.GetInt64Slot(slot(messageBodyLength), 0)
	if bodySize > int64(len(data)) {
		return Message{}, nil, errCutShort
	}
	message.Body = slices.Clip(data[:bodySize])
	return message, data[bodySize:], nil
}

// recoverAs is deferred, to turn the panic at a bad offset into an error.
func recoverAs(err *error, damaged error) {
	if recover() != nil {
		*err = damaged
	}
}
