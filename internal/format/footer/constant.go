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
	w := pageWriter{codec: codecNone, encoding: encodingPlain}
	switch {
	case value == nil: // the levels say it all
	case physical == typeBoolean: // it has no dictionary encoding, so its bits are written out
		w.codec = codecZstd
	default:
		w.addDictionary(physical, encodePlain(leaf.column, value))
		meta = object{i64(metaDictionaryPage, 0)}
	}

	firstData := int64(len(w.pages))
	for left := rows; left > 0; left -= constantPageRows {
		w.addData(leaf, value, min(left, constantPageRows))
	}

	encodings := [][]byte{varint(encodingPlain), varint(encodingRLE)}
	if w.encoding != encodingPlain {
		encodings = append(encodings, varint(w.encoding))
	}
	return w.pages, meta.with(
		i32(metaType, physical),
		list(metaEncodings, wireI32, encodings...),
		i32(metaCodec, w.codec),
		i64(metaValues, rows),
		i64(metaUncompressed, int64(w.uncompressed)),
		i64(metaCompressed, int64(len(w.pages))),
		i64(metaDataPage, firstData),
		nested(metaStats, constantStats(leaf.column, value, rows)...),
	)
}

// pageWriter gathers the pages of a constant chunk.
type pageWriter struct {
	codec, encoding int64
	pages           []byte
	uncompressed    int
}

// addDictionary adds a dictionary of one value, which the data pages then refer to.
func (w *pageWriter) addDictionary(physical int64, plain []byte) {
	if physical == typeBytes {
		length := binary.LittleEndian.AppendUint32(nil, uint32(len(plain)))
		plain = append(length, plain...)
	}
	w.add(dictionaryPage, nested(pageDictionary, i32(headerValues, 1), i32(headerEncoding, encodingPlain)), plain)
	w.encoding = encodingDictionary
}

func (w *pageWriter) addData(leaf writtenLeaf, value scalar.Key, rows int64) {
	var body []byte
	if leaf.maxRepetition > 0 {
		body = appendLevels(body, rows, 0)
	}

	switch {
	case value == nil:
		body = appendLevels(body, rows, 0)
	case w.encoding == encodingDictionary:
		const indexBits = 1
		body = appendLevels(body, rows, leaf.maxDefinition)
		body = append(body, indexBits)
		body = appendRun(body, rows, 0)
	default:
		var eightBooleans byte
		if value.Int() != 0 {
			eightBooleans = 0xff
		}
		body = appendLevels(body, rows, leaf.maxDefinition)
		body = append(body, bytes.Repeat([]byte{eightBooleans}, int(rows+7)/8)...)
	}

	header := nested(pageData,
		i32(headerValues, rows),
		i32(headerEncoding, w.encoding),
		i32(headerDefinitionLevels, encodingRLE),
		i32(headerRepetition, encodingRLE),
	)
	w.add(dataPage, header, body)
}

func (w *pageWriter) add(kind int64, details wireField, body []byte) {
	stored := body
	if w.codec == codecZstd {
		stored = compressor.EncodeAll(body, nil)
	}
	header := object{i32(pageType, kind), i32(pageUncompressed, int64(len(body))), i32(pageCompressed, int64(len(stored))), details}.encode()

	w.pages = append(w.pages, header...)
	w.pages = append(w.pages, stored...)
	w.uncompressed += len(header) + len(body)
}

func constantStats(c *schema.Column, value scalar.Key, rows int64) object {
	if value == nil {
		return object{i64(statsNulls, rows)}
	}

	const longestBound = 1024
	stats := object{i64(statsNulls, 0)}
	plain := string(encodePlain(c, value))
	isFloat := schema.FamilyOf(c) == schema.Floats
	isNaN := isFloat && math.IsNaN(value.Float())
	if !schema.IsOrdered(c) || len(plain) > longestBound || isNaN {
		return stats
	}

	stats = append(stats, text(statsMax, plain), text(statsMin, plain))
	if isFloat {
		stats = append(stats, i64(statsNaNs, 0))
	}
	return stats
}

// appendRun appends one value, repeated, in Parquet's run-length encoding.
func appendRun(out []byte, count int64, value int) []byte {
	return append(binary.AppendUvarint(out, uint64(count)<<1), byte(value))
}

// appendLevels appends one repetition or definition level for every row of a page.
func appendLevels(out []byte, count int64, level int) []byte {
	run := appendRun(nil, count, level)
	return append(binary.LittleEndian.AppendUint32(out, uint32(len(run))), run...)
}

// Constant returns a file whose rows all have the given values, by id, and are otherwise NULL.
// The same arguments give the same bytes, in every release.
func Constant(columns []*schema.Column, values map[int64]scalar.Key, rows int64) ([]byte, error) {
	edit := Edit{From: &Footer{}, Columns: columns, Constants: values}
	if rows > 0 {
		edit.Groups = []Group{{Rows: rows}}
	}
	segments, _, err := edit.Apply()
	if err != nil {
		return nil, err
	}
	return segments[0].Bytes, nil
}
