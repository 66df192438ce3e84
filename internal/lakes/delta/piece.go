package delta

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// piece is what one add action stands for.
type piece struct {
	lakes.Piece
	add *fileAction
}

func (s *source) newPiece(add *fileAction, then *shape) *piece {
	ofFile := signFile(add, then)
	p := &piece{add: add, Piece: lakes.Piece{Table: lakes.OnlyTable, Signature: signPiece(ofFile, add)}}
	if then.refusal != nil {
		p.Problem = then.refusal
		return p
	}

	file, err := s.dataFile(ofFile, add, then)
	if err != nil {
		p.Problem = fault.Invalid.Errorf("a file of the Delta table %s cannot be read: %w", s.folder.Location, err)
		return p
	}
	p.File = &file.File

	if add.Vector != nil {
		p.Deleted = func(ctx context.Context, files lakes.Files) (lakes.Deletes, error) {
			positions, err := vectorReader{table: s.table, vector: add.Vector, of: file, files: files}.read(ctx)
			return lakes.Deletes{Positions: positions}, err
		}
	}
	return p
}

// signFile hashes what the log says of a data file and of how to read it.
func signFile(add *fileAction, then *shape) string {
	parts := []string{add.identity, strconv.FormatInt(add.Size, 10), then.layout}
	for _, name := range slices.Sorted(maps.Keys(add.PartitionValues)) {
		if value := add.PartitionValues[name]; value != "" { // a checkpoint may leave out a NULL
			parts = append(parts, name, value)
		}
	}
	return sign(parts...)
}

// signPiece takes in the file's time too, which tells apart two tables whose writer did not give files unique names.
func signPiece(ofFile string, add *fileAction) string {
	deleted := add.Vector.id()
	return sign(ofFile, strconv.FormatInt(add.Modified, 10), deleted.storage, deleted.text, strconv.FormatInt(deleted.offset, 10))
}

// sign avoids fmt and a hash's own buffers, since each commit that is followed has it sign all of a table's files.
func sign(parts ...string) string {
	joined := make([]byte, 0, 256)
	for _, part := range parts {
		joined = binary.AppendUvarint(joined, uint64(len(part)))
		joined = append(joined, part...)
	}
	sum := sha256.Sum256(joined)
	return hex.EncodeToString(sum[:hashBytes])
}
