package iceberg

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

const newestFormat = 3

// metadata is what rlfs needs of a metadata file.
type metadata struct {
	Format        int        `json:"format-version"`
	UUID          string     `json:"table-uuid"`
	Location      string     `json:"location"`
	UpdatedMillis int64      `json:"last-updated-ms"`
	LastColumnID  int32      `json:"last-column-id"`
	Properties    properties `json:"properties"`

	Schemas         []*tableSchema `json:"schemas"`
	CurrentSchemaID *int64         `json:"current-schema-id"`
	Specs           []*spec        `json:"partition-specs"`
	DefaultSpecID   int64          `json:"default-spec-id"`
	// Format 1 may have these in place of the four above.
	OnlySchema *tableSchema     `json:"schema"`
	OnlySpec   []partitionField `json:"partition-spec"`

	Snapshots         []*snapshot    `json:"snapshots"`
	CurrentSnapshotID snapshotID     `json:"current-snapshot-id"`
	SnapshotLog       []logEntry     `json:"snapshot-log"`
	MetadataLog       []logEntry     `json:"metadata-log"`
	Refs              map[string]ref `json:"refs"`
	EncryptionKeys    []struct{}     `json:"encryption-keys"`

	// name says which file it is, in messages, and digest is of all its text.
	name, digest string
	// mark is the table's identity.
	mark string

	snapshots map[snapshotID]*snapshot
	schemas   map[int64]*tableSchema
	specs     map[int64]*spec
	// current is nil if the table has no rows yet.
	current       *snapshot
	currentSchema *tableSchema
	mapping       func() (*nameMapping, error)
}

type properties struct {
	Comment       lenientText `json:"comment"`
	NameMapping   lenientText `json:"schema.name-mapping.default"`
	MetadataPath  lenientText `json:"write.metadata.path"`
	EncryptionKey lenientText `json:"encryption.key-id"`
}

// parseMetadata reads a metadata file, gzipped or not. It accepts a table that cannot be shown, which refusal is for.
func parseMetadata(name string, data []byte, memory int64) (*metadata, error) {
	m := &metadata{name: name}
	err := m.parse(data, memory)
	if err != nil && m.Format > newestFormat { // it need not look like those that we know
		return nil, m.refusal()
	}
	if err != nil {
		return nil, m.damaged(err)
	}
	return m, nil
}

func (m *metadata) damaged(err error) error {
	return fault.Invalid.Errorf("the Iceberg metadata %s cannot be read: %s", m.name, err.Error())
}

func (m *metadata) parse(data []byte, memory int64) error {
	data, err := unpack(data, largestFile(memory))
	if err != nil {
		return err
	}
	if err := decodeJSON(data, m, memory); err != nil {
		return err
	}

	switch {
	case m.Format < 1:
		return errors.New("it has no format-version")
	case m.Location == "" && m.Format <= newestFormat:
		return errors.New("it has no location")
	case !isTime(m.UpdatedMillis):
		return errors.New("its last-updated-ms is out of range")
	}
	if err := m.indexSchemas(); err != nil {
		return err
	}
	if err := m.indexSpecs(); err != nil {
		return err
	}
	if err := m.indexSnapshots(); err != nil {
		return err
	}

	m.digest = digest(data)
	m.mark = m.UUID
	if m.UUID == "" { // format 1 did not need one
		m.mark = digest([]byte(m.Location))
	}
	m.mapping = sync.OnceValues(func() (*nameMapping, error) { return parseMapping(m, memory) })
	return nil
}

// isTime reports whether milliseconds can be the id of a version.
func isTime(millis int64) bool { return millis >= 0 && millis < math.MaxInt64/1000-1 }

func (m *metadata) indexSchemas() error {
	if len(m.Schemas) == 0 && m.OnlySchema != nil {
		m.Schemas = []*tableSchema{m.OnlySchema}
	}
	if m.CurrentSchemaID == nil && m.OnlySchema != nil {
		m.CurrentSchemaID = &m.OnlySchema.ID
	}
	if slices.Contains(m.Schemas, nil) || m.CurrentSchemaID == nil {
		return errors.New("it lacks a schema")
	}

	m.schemas = map[int64]*tableSchema{}
	for _, s := range m.Schemas {
		if m.schemas[s.ID] != nil {
			return fmt.Errorf("it has two schemas numbered %d", s.ID)
		}
		m.schemas[s.ID] = s
	}
	m.currentSchema = m.schemas[*m.CurrentSchemaID]
	if m.currentSchema == nil {
		return fmt.Errorf("it lacks its current schema, %d", *m.CurrentSchemaID)
	}
	return nil
}

func (m *metadata) indexSpecs() error {
	if len(m.Specs) == 0 {
		m.Specs = []*spec{{ID: m.DefaultSpecID, Fields: m.OnlySpec}}
	}

	m.specs = map[int64]*spec{}
	for _, s := range m.Specs {
		if s == nil || m.specs[s.ID] != nil {
			return errors.New("one of its partition specs is null, or has another's number")
		}
		m.specs[s.ID] = s
	}
	if m.specs[m.DefaultSpecID] == nil {
		return fmt.Errorf("it lacks its default partition spec, %d", m.DefaultSpecID)
	}
	return nil
}

// refusal says why no version of the table can be shown, or is nil.
func (m *metadata) refusal() error {
	if m.Format > newestFormat {
		return fault.Invalid.Errorf("%s has Iceberg's format version %d, and rlfs reads 1 to %d", m.name, m.Format, newestFormat)
	}
	if len(m.EncryptionKeys) > 0 || m.Properties.EncryptionKey != "" {
		return encrypted(m.name)
	}
	return nil
}

func encrypted(file string) error {
	return fault.Invalid.Errorf("%s uses Iceberg's encryption, which rlfs cannot read", file)
}
