package render

import (
	"encoding/binary"
	"fmt"
	"os"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/names"
)

// DuckDB writes two unused parts of its blocks of text as it found them in memory. An overlay must have the same bytes each
// time, and must not show its readers the process's memory, so those gaps are cleared afterwards.
//
// The sizes here belong to the storage version that createCatalogSQL asks for.
const (
	fileHeadersSize = 3 * 4096
	blockSize       = 256 << 10
	checksumSize    = 8

	// A block of short strings has their size and where they end, then an offset for each, the gap, and the strings.
	textHeaderSize = 8
	offsetSize     = 4
	// A block of long strings ends with the id of the next. In the last of a chain, that is the gap.
	nextIDSize = 8
)

// textBlock is a block that may have a gap.
type textBlock struct {
	id int64
	// shortStrings counts those that the block starts with. It is zero for the last block of long strings.
	shortStrings int64
}

// textBlocksSQL lists them for a table. A block that is too full to share starts with its strings.
const textBlocksSQL = `
	WITH texts AS (FROM pragma_storage_info(%s) WHERE segment_type = 'VARCHAR' AND compression = 'Uncompressed')
	SELECT block_id, count FROM texts WHERE block_id >= 0 AND block_offset = 0
	UNION ALL
	SELECT additional_block_ids[-1], 0 FROM texts WHERE len(additional_block_ids) > 0`

// findTextBlocks looks through some tables of the catalog that is being written, after its checkpoint.
func findTextBlocks(s *engine.Session, tables []string) ([]textBlock, error) {
	var blocks []textBlock
	for _, table := range tables {
		var block textBlock
		query := fmt.Sprintf(textBlocksSQL, names.Literal("ducklake_"+table))
		err := s.Each(query, nil, []any{&block.id, &block.shortStrings}, func() error {
			blocks = append(blocks, block)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return blocks, nil
}

// clearGaps changes a file that DuckDB has closed.
func clearGaps(path string, blocks []textBlock) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()

	data := make([]byte, blockSize)
	for _, block := range blocks {
		offset := fileHeadersSize + block.id*blockSize
		if _, err := file.ReadAt(data, offset); err != nil {
			return err
		}
		if err := block.clearGap(data); err != nil {
			return err
		}
		if _, err := file.WriteAt(data, offset); err != nil {
			return err
		}
	}
	return file.Close()
}

func (b textBlock) clearGap(data []byte) error {
	body := data[checksumSize:]
	start, end := b.gap(body)
	isInside := start <= end && end <= int64(len(body))
	if !isInside || binary.LittleEndian.Uint64(data) != checksum(body) {
		return fmt.Errorf("DuckDB has laid out block %d of the catalog in an unknown way", b.id)
	}

	clear(body[start:end])
	binary.LittleEndian.PutUint64(data, checksum(body))
	return nil
}

func (b textBlock) gap(body []byte) (start, end int64) {
	if b.shortStrings == 0 {
		return int64(len(body)) - nextIDSize, int64(len(body))
	}

	stringsSize := int64(binary.LittleEndian.Uint32(body))
	stringsEnd := int64(binary.LittleEndian.Uint32(body[4:]))
	return textHeaderSize + b.shortStrings*offsetSize, stringsEnd - stringsSize
}

// checksum is that of DuckDB's format, for a whole number of words.
func checksum(body []byte) uint64 {
	sum := uint64(5381)
	for at := 0; at < len(body); at += 8 {
		sum ^= binary.LittleEndian.Uint64(body[at:]) * 0xbf58476d1ce4e5b9
	}
	return sum
}
