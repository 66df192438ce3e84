package iceberg

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/twmb/avro"

	"github.com/rlfs/rlfs/internal/lakes"
)

// entryRecord is a record of a manifest.
type entryRecord struct {
	Status   int64  `avro:"status"`
	Sequence *int64 `avro:"sequence_number"`
	File     struct {
		Content   content        `avro:"content"`
		Path      string         `avro:"file_path"`
		Format    string         `avro:"file_format"`
		Partition map[string]any `avro:"partition"`
		Rows      int64          `avro:"record_count"`
		Size      int64          `avro:"file_size_in_bytes"`
		NaNCounts []nanCount     `avro:"nan_value_counts"`
		Key       []byte         `avro:"key_metadata"`
		KeyIDs    []int64        `avro:"equality_ids"`
		Target    string         `avro:"referenced_data_file"`
		Offset    int64          `avro:"content_offset"`
		Length    int64          `avro:"content_size_in_bytes"`
	} `avro:"data_file"`
}

type nanCount struct {
	ID    int64 `avro:"key"`
	Count int64 `avro:"value"`
}

// The statuses of an entry.
const (
	existing = iota
	added
	deleted
)

var entryFields = []avroField{
	{id: 0, name: "status", isRequired: true},
	{id: 3, name: "sequence_number"},
	{id: 2, name: "data_file", isRequired: true, fields: []avroField{
		{id: 134, name: "content"},
		{id: 100, name: "file_path", isRequired: true},
		{id: 101, name: "file_format", isRequired: true},
		{id: 102, name: "partition"},
		{id: 103, name: "record_count", isRequired: true},
		{id: 104, name: "file_size_in_bytes", isRequired: true},
		{id: 137, name: "nan_value_counts"},
		{id: 131, name: "key_metadata"},
		{id: 135, name: "equality_ids"},
		{id: 143, name: "referenced_data_file"},
		{id: 144, name: "content_offset"},
		{id: 145, name: "content_size_in_bytes"},
	}},
}

// entriesOf returns the files that a manifest has, without those that it marks as deleted.
func (s *state) entriesOf(ctx context.Context, ref manifestRef) ([]*entry, error) {
	return s.caches.manifests.Load(ctx, ref, func() (entries []*entry, cost int64, err error) {
		const unpacking = 4
		weight := min(max(ref.length, 0), s.caches.mostInFlight/unpacking) * unpacking
		if err := s.caches.inFlight.Acquire(ctx, weight); err != nil {
			return nil, 0, err
		}
		defer s.caches.inFlight.Release(weight)

		parser := &manifestParser{ref: ref, specs: s.specs, access: s.access}
		err = s.parseFile(ctx, "manifest", ref.path, parser.parse)
		return parser.entries, parser.cost, err
	})
}

// manifestParser reads one manifest.
type manifestParser struct {
	ref    manifestRef
	specs  map[int64]*spec
	access lakes.Access

	spec *spec
	// partitionNames has the name in the file of each of the spec's fields.
	partitionNames []string
	hasSequences   bool
	// partitions are by their identity, so that entries share them.
	partitions map[string]*partition

	entries []*entry
	cost    int64
}

func (p *manifestParser) parse(data []byte) error {
	file, err := openAvro(data, entryFields, p.access.Memory)
	if err != nil {
		return err
	}
	defer file.Close()

	if err := p.readHeader(file); err != nil {
		return err
	}
	if err := eachRecord(file, p.add); err != nil {
		return err
	}

	// Avro has no mark at its end. Either figure alone is wrong in some sound tables.
	lacksEntries := p.ref.liveFiles == unknown || int64(len(p.entries)) < p.ref.liveFiles
	if lacksEntries && int64(len(data)) < p.ref.length {
		return fmt.Errorf("it is cut short, at %d of %d bytes", len(data), p.ref.length)
	}
	return nil
}

func (p *manifestParser) readHeader(file *avroFile) (err error) {
	specID := p.ref.specID
	if specID == unknown {
		specID, err = headerSpecID(file)
		if err != nil {
			return err
		}
	}
	p.spec = p.specs[specID]
	if p.spec == nil {
		return fmt.Errorf("its partition spec, %d, is not in the table's metadata", specID)
	}

	p.partitions = map[string]*partition{}
	p.hasSequences = file.typeAt("sequence_number") != nil
	var inFile []avro.SchemaField
	if record := file.typeAt("data_file", "partition"); record != nil {
		inFile = record.Fields
	}
	p.partitionNames, err = p.spec.namesIn(inFile)
	return err
}

func headerSpecID(file *avroFile) (int64, error) {
	text := file.Metadata()["partition-spec-id"]
	if text == nil {
		return 0, nil
	}
	return strconv.ParseInt(string(text), 10, 32)
}

// namesIn finds the spec's fields in a manifest's record of a partition. Format 1 did not keep their ids,
// so there they go by position.
func (s *spec) namesIn(record []avro.SchemaField) ([]string, error) {
	byID := make([]string, 0, len(s.Fields))
	for _, f := range s.Fields {
		if at := findField(record, f.ID, f.Name); at >= 0 {
			byID = append(byID, record[at].Name)
		}
	}
	if len(byID) == len(s.Fields) {
		return byID, nil
	}

	if len(record) != len(s.Fields) {
		return nil, fmt.Errorf("its partitions have %d values, but its spec has %d fields", len(record), len(s.Fields))
	}
	byPosition := make([]string, len(record))
	for i, f := range record {
		byPosition[i] = f.Name
	}
	return byPosition, nil
}

func (p *manifestParser) add(r *entryRecord) (err error) {
	if r.Status == deleted {
		return nil
	}

	f := &r.File
	e := &entry{
		content: f.Content, path: f.Path, format: strings.ToUpper(f.Format), isEncrypted: len(f.Key) > 0,
		rows: f.Rows, size: f.Size, nanCounts: f.NaNCounts,
		keyIDs: f.KeyIDs, target: f.Target, offset: f.Offset, length: f.Length,
	}
	if err := e.check(); err != nil {
		return err
	}
	e.sequence, err = p.sequenceOf(r)
	if err != nil {
		return err
	}
	e.partition, err = p.partitionOf(f.Partition)
	if err != nil {
		return err
	}

	p.entries = append(p.entries, e)
	p.cost += e.cost()
	if p.cost > p.access.Memory {
		return errTooLarge
	}
	return p.access.CheckFileCount(len(p.entries))
}

func (p *manifestParser) sequenceOf(r *entryRecord) (int64, error) {
	switch {
	case r.Status != added && r.Status != existing:
		return 0, fmt.Errorf("%s has an unknown status, %d", r.File.Path, r.Status)
	case r.Sequence != nil:
		return *r.Sequence, nil
	case r.Status == added:
		return p.ref.sequence, nil
	case !p.hasSequences || p.ref.sequence == 0:
		return 0, nil
	}
	return 0, errors.New(r.File.Path + " is older than the manifest, but has no sequence number")
}

func (p *manifestParser) partitionOf(record map[string]any) (*partition, error) {
	values := make([]any, len(p.partitionNames))
	for i, name := range p.partitionNames {
		values[i] = record[name]
	}
	made, err := newPartition(p.spec, values)
	if err != nil {
		return nil, err
	}

	if same := p.partitions[made.identity]; same != nil {
		return same, nil
	}
	const bare = 128
	p.partitions[made.identity] = made
	p.cost += int64(bare + 2*len(made.identity))
	return made, nil
}
