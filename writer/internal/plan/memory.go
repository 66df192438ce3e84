package plan

import (
	"crypto/sha256"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/model/schema"
)

// Memory keeps the results of work on files from one attempt at a request to the next.
type Memory struct{ results sync.Map }

// workKey says what work a result is of: a mutation's, on a file, for a table with a definition.
type workKey struct {
	mutation   int
	kind       string
	file       any
	definition string
}

// workKey names a piece of the current mutation's work on a table as it now is.
func (p *Plan) workKey(t *table, kind string, file any) workKey {
	shape := &schema.Definition{Columns: t.definition.Columns, PartitionBy: t.definition.PartitionBy}
	encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(shape) // the commit reports a definition that cannot be encoded
	sum := sha256.Sum256(encoded)
	return workKey{mutation: p.mutation, kind: kind, file: file, definition: string(sum[:])}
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
