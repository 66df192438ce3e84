package replica

import (
	"encoding/json"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/snapshots"
)

// watermarkFormat changes when older files must be rebuilt.
const watermarkFormat = 1

// watermark says what a replica holds.
type watermark struct {
	Format int        `json:"format"`
	Label  string     `json:"label"`
	Parts  []partMark `json:"parts"`
	// Indexes are the ids of the indexed columns, and Churn the rows deleted and inserted since they were built.
	Indexes []int64 `json:"indexes"`
	Churn   int64   `json:"churn"`
	// Doubtful are the columns that may have an index, after a kill while they were being changed.
	Doubtful []int64 `json:"doubtful"`
}

// partMark is a table's state in one root. Its time tells it from a state of the same number in a root
// that has since been restored from a backup.
type partMark struct {
	Lake       string `json:"lake"`
	Table      uint64 `json:"table"`
	Snapshot   int64  `json:"snapshot"`
	Since      int64  `json:"since"`
	Micros     int64  `json:"micros"`
	Definition []byte `json:"definition"`
}

// markOf is the watermark of a replica that equals a table, and has no index.
func markOf(table *snapshots.Table) *watermark {
	mark := &watermark{Format: watermarkFormat, Label: table.Point.Label()}
	for _, part := range table.Parts {
		definition, _ := proto.Marshal(part.Definition) // it has been decoded, so it can be encoded
		mark.Parts = append(mark.Parts, partMark{
			Lake:       part.Root.LakeID(),
			Table:      part.State.ID,
			Snapshot:   part.Number,
			Since:      part.State.Since,
			Micros:     part.State.Micros,
			Definition: definition,
		})
	}
	return mark
}

// isOf reports whether a state of the mark's table is the one that was marked.
func (m partMark) isOf(state *catalog.Table) bool {
	return m.Since == state.Since && m.Micros == state.Micros
}

// columns are those that the part had, or nil if they cannot be decoded.
func (m partMark) columns() []*schema.Column {
	definition := &schema.Definition{}
	if err := proto.Unmarshal(m.Definition, definition); err != nil {
		return nil
	}
	return definition.Columns
}

// readMark returns the attached file's watermark, or nil if it has none that this version can use.
func (r *replica) readMark(s *engine.Session) *watermark {
	var encoded string
	if err := s.Row("SELECT mark FROM "+r.watermarkTable(), &encoded); err != nil {
		return nil
	}

	mark := &watermark{}
	if err := json.Unmarshal([]byte(encoded), mark); err != nil {
		return nil
	}
	if mark.Format != watermarkFormat {
		return nil
	}
	return mark
}

func (r *replica) writeMark(s *engine.Session, mark *watermark) error {
	encoded, err := json.Marshal(mark)
	if err != nil {
		return err
	}
	return s.Exec("UPDATE "+r.watermarkTable()+" SET mark = ?", string(encoded))
}
