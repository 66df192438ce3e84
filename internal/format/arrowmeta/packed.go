package arrowmeta

import (
	"encoding/binary"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"
)

// Codec is how the buffers of a batch are compressed.
type Codec byte

// The codecs.
const (
	LZ4  Codec = 0
	Zstd Codec = 1
)

// Each buffer of a compressed batch begins with its size once unpacked, or with NotPacked, in PrefixSize bytes.
const (
	PrefixSize = 8
	NotPacked  = -1
)

// spanSize is that of a buffer's offset and length in the metadata.
const spanSize = 2 * flatbuffers.SizeInt64

// Packed is one buffer of a compressed batch.
type Packed struct {
	Data []byte
	// Size is what it claims to unpack to.
	Size int64
	// IsPlain is set if the writer has left it as it was.
	IsPlain bool
}

// Packed returns the buffers of a compressed batch of rows, and none for any other message.
func (m Message) Packed() (codec Codec, buffers []Packed, err error) {
	defer recoverAs(&err, errMetadata)

	batch := root(m.Metadata).child(messageHeader)
	if m.kind() != kindBatch || !batch.has(batchCompression) {
		return 0, nil, nil
	}
	codec = Codec(batch.child(batchCompression).kind(compressionCodec))
	if codec != LZ4 && codec != Zstd {
		return 0, nil, errMetadata
	}

	for i := range batch.length(batchBuffers) {
		at := batch.element(batchBuffers, i, spanSize)
		start := batch.GetInt64(at)
		length := batch.GetInt64(at + flatbuffers.SizeInt64)
		buffer := packedOf(m.Body[start : start+length])
		if buffer.Size < 0 {
			return 0, nil, errMetadata
		}
		buffers = append(buffers, buffer)
	}
	return codec, buffers, nil
}

func packedOf(stored []byte) Packed {
	if len(stored) == 0 {
		return Packed{IsPlain: true}
	}

	data := stored[PrefixSize:]
	size := int64(binary.LittleEndian.Uint64(stored))
	if size == NotPacked {
		return Packed{Data: data, Size: int64(len(data)), IsPlain: true}
	}
	return Packed{Data: data, Size: size}
}

// Span is where a buffer lies in a body.
type Span struct{ Start, Length int64 }

// WithBody returns a batch with another body, which has a span for each of the buffers that Packed gave.
func (m Message) WithBody(body []byte, spans []Span) Message {
	metadata := slices.Clip(slices.Clone(m.Metadata))
	batch := root(metadata).child(messageHeader)
	for i, span := range spans {
		at := batch.element(batchBuffers, i, spanSize)
		batch.MutateInt64(at, span.Start)
		batch.MutateInt64(at+flatbuffers.SizeInt64, span.Length)
	}
	return Message{Metadata: metadata, Body: body}
}
