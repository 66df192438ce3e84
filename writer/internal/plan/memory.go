package plan

import (
	"crypto/sha256"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// Memory keeps the results of work on files from one attempt at a request to the next.
type Memory struct{ results sync.Map }

// workKey says what work a result is of: a mutation's, of some kind, on a file. The other fields are what
// else the result depends on, and are zero where it does not.
type workKey struct {
	mutation int
	kind     string
	file     any

	// shape is the table's, and earlierShape is the one that the file is brought from.
	shape, earlierShape shapeHash
	// table is set in place of shape if the result serves any definition that the table has had.
	table uint64
	// read is set for a mutation whose SQL reads the lake. Its work is good only for one head.
	read *catalog.HeadRecord
}

// shapeHash stands for a table's columns and partition keys.
type shapeHash [sha256.Size]byte

func hashShape(definition *schema.Definition) shapeHash {
	shape := &schema.Definition{Columns: definition.Columns, PartitionBy: definition.PartitionBy}
	encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(shape) // the commit reports a definition that cannot be encoded
	return sha256.Sum256(encoded)
}

// workKey names some of the current mutation's work on a table as it now is.
func (p *Plan) workKey(t *table, kind string, file any) workKey {
	return workKey{mutation: p.mutation, kind: kind, file: file, shape: hashShape(t.definition), read: p.headRead()}
}

func (p *Plan) headRead() *catalog.HeadRecord {
	if !p.readsLake {
		return nil
	}
	return p.catalog.Head
}

// openKey names the opening of the current mutation's inputs, which depends on no table.
func (p *Plan) openKey() workKey { return workKey{mutation: p.mutation, kind: "open"} }

// convertKey names the conversion of an input. A later attempt can use a file that was converted for any definition
// in the catalog, and bring it up to date. That is not so for a definition that this plan has made, whose new
// columns may get other ids next time.
func (p *Plan) convertKey(t *table) workKey {
	const kind = "convert"
	if t.hasNewDefinition() {
		return p.workKey(t, kind, nil)
	}
	return workKey{mutation: p.mutation, kind: kind, table: t.base.ID, read: p.headRead()}
}

// catchUpKey names the work of bringing new rows up to a table's present definition.
func (p *Plan) catchUpKey(t *table) workKey { return p.workKey(t, "catch up", nil) }

// evolveKey names the editing of a file, which depends on both the old definition and the new.
func (p *Plan) evolveKey(from, to *schema.Definition) workKey {
	return workKey{mutation: p.mutation, kind: "evolve", shape: hashShape(to), earlierShape: hashShape(from)}
}

// of names the same work on another file, without hashing the definition again.
func (k workKey) of(file any) workKey {
	k.file = file
	return k
}

// remember returns the result of some work, which it does only if no earlier attempt has succeeded in it.
func remember[T any](m *Memory, key workKey, work func() (T, error)) (T, error) {
	if result, ok := m.results.Load(key); ok {
		return result.(T), nil
	}

	result, err := work()
	if err != nil {
		return result, err
	}
	m.results.Store(key, result)
	return result, nil
}
