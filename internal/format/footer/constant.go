package footer

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/klauspost/compress/zstd"

	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// constantPageRows keeps a page within what readers decode at once.
const constantPageRows = 1 << 20

var compressor, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))

// The encoder makes its channel on first use, which must not be inside a test's fake-time bubble.
func init() { compressor.EncodeAll([]byte{0}, nil) }

// constantChunk encodes a leaf that has one value, or NULL at the top level, in every row. Run-length
// encoding makes that a few dozen bytes. The offsets in its metadata count from the chunk's start.
func constantChunk(leaf writtenLeaf, value scalar.Key, rows int64) (pages []byte, meta object) {
	physical, _ := storage(leaf.column)
	codec, encoding, uncompressed := int64(codecNone), int64(encodingPlain), 0
	addPage := func(kind int64, header wireField, body []byte) {
		stored := body
		if codec == codecZstd {
			stored = compressor.EncodeAll(body, nil)
		}
		encoded := object{i32(pageType, kind), i32(pageUncompressed, int64(len(body))), i32(pageCompressed, int64(len(stored))), header}.encode()
		pages, uncompressed = append(append(pages, encoded...), stored...), uncompressed+len(encoded)+len(body)
	}
	stats, level := object{i64(statsNulls, rows)}, 0
	if value != nil {
		plain := encodePlain(leaf.column, value)
		stats, level = constantStats(leaf.column, value, string(plain)), leaf.maxDefinition
		if physical == typeBytes {
			plain = append(binary.LittleEndian.AppendUint32(nil, uint32(len(plain))), plain...)
		}
		if physical == typeBoolean { // which has no dictionary encoding
			codec = codecZstd
		} else {
			encoding, meta = encodingDictionary, object{i64(metaDictionaryPage, 0)}
			addPage(dictionaryPage, nested(pageDictionary, i32(headerValues, 1), i32(headerEncoding, encodingPlain)), plain)
		}
	}
	firstData := int64(len(pages))
	for left := rows; left > 0; left -= constantPageRows {
		count := min(left, constantPageRows)
		var body []byte
		if leaf.maxRepetition > 0 {
			body = appendLevels(body, count, 0)
		}
		if body = appendLevels(body, count, level); encoding == encodingDictionary {
			body = appendRun(append(body, 1), count, 0) // indexes one bit wide, all zero
		} else if value != nil {
			body = append(body, bytes.Repeat([]byte{byte(-value.Int())}, int(count+7)/8)...)
		}
		addPage(dataPage, nested(pageData, i32(headerValues, count), i32(headerEncoding, encoding),
			i32(headerDefinitionLevels, encodingRLE), i32(headerRepetition, encodingRLE)), body)
	}
	encodings := [][]byte{varint(encodingPlain), varint(encodingRLE)}
	if encoding != encodingPlain {
		encodings = append(encodings, varint(encoding))
	}
	return pages, meta.with(i32(metaType, physical), list(metaEncodings, wireI32, encodings...), i32(metaCodec, codec), i64(metaValues, rows),
		i64(metaUncompressed, int64(uncompressed)), i64(metaCompressed, int64(len(pages))), i64(metaDataPage, firstData), nested(metaStats, stats...))
}

func constantStats(c *schema.Column, value scalar.Key, plain string) object {
	const longest = 1024
	stats := object{i64(statsNulls, 0)}
	isFloat := schema.FamilyOf(c) == schema.Floats
	if !schema.IsOrdered(c) || len(plain) > longest || isFloat && math.IsNaN(value.Float()) {
		return stats
	}
	if stats = append(stats, text(statsMax, plain), text(statsMin, plain)); isFloat {
		stats = append(stats, i64(statsNaNs, 0))
	}
	return stats
}

func appendRun(out []byte, count int64, value int) []byte {
	return append(binary.AppendUvarint(out, uint64(count)<<1), byte(value))
}

func appendLevels(out []byte, count int64, level int) []byte {
	run := appendRun(nil, count, level)
	return append(binary.LittleEndian.AppendUint32(out, uint32(len(run))), run...)
}
