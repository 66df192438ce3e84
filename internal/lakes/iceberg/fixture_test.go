package iceberg

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/deletions/vectortest"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/lakestest"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
)

type object = map[string]any

var tableName = names.Table{Schema: "main", Name: "t"}

// writtenAt is where the tables of these tests say that they are.
const writtenAt = "s3://elsewhere/t"

// table writes an Iceberg table's metadata by hand, and opens it. Its data files are not there.
// It is also the lakes.Files for that.
type table struct {
	t      testing.TB
	access *lakestest.Access
	dir    string
	lake   lakes.Lake

	// json is the next metadata file.
	json object
	// commits counts the metadata files, and names those in them.
	commits, names int
	snapshots      int64
	copies         atomic.Int64
}

// newTable has the columns id and part. Spec 0 has no fields, and spec 1 has part.
func newTable(t testing.TB) *table {
	access := lakestest.NewAccess(t)
	b := &table{t: t, access: access, dir: filepath.Join(access.Scratch.Path, "t")}
	b.json = object{
		"format-version": 2, "table-uuid": "one", "location": writtenAt, "last-updated-ms": 500, "last-column-id": 2,
		"current-schema-id": 0, "schemas": []any{schemaOf(0, column(1, "id", "long"), column(2, "part", "string"))},
		"default-spec-id": 0, "partition-specs": []any{specOf(0), specOf(1, "identity")},
	}
	return b
}

func column(id int, name string, kind any) object {
	return object{"id": id, "name": name, "type": kind}
}

func schemaOf(id int, fields ...object) object {
	return object{"type": "struct", "schema-id": id, "fields": fields}
}

// specOf has some transforms of column 2.
func specOf(id int, transforms ...string) object {
	fields := []object{}
	for i, transform := range transforms {
		fields = append(fields, object{"source-id": 2, "field-id": 1000 + i, "name": fmt.Sprint("p", i), "transform": transform})
	}
	return object{"spec-id": id, "fields": fields}
}

func (b *table) push(key string, value any) {
	list, _ := b.json[key].([]any)
	b.json[key] = append(list, value)
}

// evolve makes a new schema the current one.
func (b *table) evolve(fields ...object) {
	id := len(b.json["schemas"].([]any))
	b.push("schemas", schemaOf(id, fields...))
	b.json["current-schema-id"] = id
}

// write makes a file, and returns the path that the table records for it.
func (b *table) write(key string, data []byte) string {
	path := filepath.Join(b.dir, key)
	assert.NoError(b.t, os.MkdirAll(filepath.Dir(path), 0o700))
	assert.NoError(b.t, os.WriteFile(path, data, 0o600))
	return writtenAt + "/" + key
}

func (b *table) remove(key string) { assert.NoError(b.t, os.RemoveAll(filepath.Join(b.dir, key))) }

func (b *table) newName(format string) string {
	b.names++
	return fmt.Sprintf(format, b.names)
}

func (b *table) text() []byte { return assert.Must(json.Marshal(b.json)) }

// commit writes the next metadata file, as a catalog names it.
func (b *table) commit() {
	b.write(fmt.Sprintf("metadata/%05d-%s.metadata.json", b.commits, b.json["table-uuid"]), b.text())
	b.commits++
}

// listed is a file in a manifest.
type listed struct {
	// fields are those of data_file that are not as usual.
	fields   object
	status   int
	sequence *int64
}

func dataFile(name string) listed {
	return listed{status: added, fields: object{"file_path": writtenAt + "/data/" + name}}
}

func (l listed) with(field string, value any) listed {
	l.fields = maps.Clone(l.fields)
	l.fields[field] = value
	return l
}

func (l listed) in(part any) listed { return l.with("partition", object{"p0": part}) }

// since is the entry of a file that an earlier snapshot added.
func (l listed) since(sequence int64) listed {
	l.status = existing
	l.sequence = &sequence
	return l
}

func equalityFile(name string, ids ...int) listed {
	return dataFile(name).with("content", 2).with("equality_ids", ids)
}

// positionFile takes rows such as ('a', 0), with the names of data files.
func (b *table) positionFile(name, rows string) listed {
	b.write("data/"+name, nil)
	query := fmt.Sprintf("COPY (SELECT '%s/data/' || name AS file_path, pos::BIGINT AS pos FROM (VALUES %s) AS v(name, pos)) TO '%s/data/%s' (FORMAT parquet)",
		writtenAt, rows, b.dir, name)
	assert.NoError(b.t, b.access.Engine.With(b.t.Context(), func(s *engine.Session) error { return s.Exec(query) }))
	return dataFile(name).with("content", 1)
}

func vectorBlob(positions ...uint64) []byte {
	return vectortest.Record(vectortest.Vector(positions...))
}

// puffinFile has a vector for each of some data files.
func (b *table) puffinFile(name string, positions map[string][]uint64) (entries []listed) {
	data := []byte("PFA1")
	for _, target := range slices.Sorted(maps.Keys(positions)) {
		blob := vectorBlob(positions[target]...)
		entries = append(entries, dataFile(name).with("content", 1).with("file_format", "puffin").
			with("referenced_data_file", writtenAt+"/data/"+target).with("record_count", len(positions[target])).
			with("content_offset", len(data)).with("content_size_in_bytes", len(blob)))
		data = append(data, blob...)
	}
	b.write("data/"+name, data)
	return entries
}

const entrySchema = `{"type": "record", "name": "manifest_entry", "fields": [
	{"name": "status", "type": "int", "field-id": 0},
	{"name": "sequence_number", "type": ["null", "long"], "field-id": 3},
	{"name": "data_file", "field-id": 2, "type": {"type": "record", "name": "r2", "fields": [
		{"name": "content", "type": "int", "default": 0, "field-id": 134},
		{"name": "file_path", "type": "string", "field-id": 100},
		{"name": "file_format", "type": "string", "default": "PARQUET", "field-id": 101},
		{"name": "partition", "default": {}, "field-id": 102, "type": {"type": "record", "name": "r102", "fields": [
			{"name": "p0", "type": ["null", %s], "default": null, "field-id": 1000}]}},
		{"name": "record_count", "type": "long", "default": 10, "field-id": 103},
		{"name": "file_size_in_bytes", "type": "long", "default": 100, "field-id": 104},
		{"name": "split_offsets", "type": {"type": "array", "items": "long"}, "default": [4], "field-id": 132},
		{"name": "key_metadata", "type": ["null", "bytes"], "default": null, "field-id": 131},
		{"name": "equality_ids", "type": ["null", {"type": "array", "items": "int"}], "default": null, "field-id": 135},
		{"name": "referenced_data_file", "type": ["null", "string"], "default": null, "field-id": 143},
		{"name": "content_offset", "type": ["null", "long"], "default": null, "field-id": 144},
		{"name": "content_size_in_bytes", "type": ["null", "long"], "default": null, "field-id": 145}]}}]}`

// The counts have the names that older writers gave them.
const listSchema = `{"type": "record", "name": "manifest_file", "fields": [
	{"name": "manifest_path", "type": "string", "field-id": 500},
	{"name": "manifest_length", "type": "long", "field-id": 501},
	{"name": "partition_spec_id", "type": "int", "field-id": 502},
	{"name": "sequence_number", "type": "long", "field-id": 515},
	{"name": "added_data_files_count", "type": "int", "field-id": 504},
	{"name": "existing_data_files_count", "type": "int", "default": 0, "field-id": 505}]}`

// avroBytes has a block for each record, so that it can be cut between them.
func avroBytes(schema string, records []object) []byte {
	var out bytes.Buffer
	w := assert.Must(ocf.NewWriter(&out, avro.MustParse(schema), ocf.WithBlockCount(1)))
	for _, record := range records {
		if err := w.Encode(record); err != nil {
			panic(err)
		}
	}
	if err := w.Close(); err != nil {
		panic(err)
	}
	return out.Bytes()
}

func manifestBytes(partitionType string, entries ...listed) []byte {
	var records []object
	for _, e := range entries {
		records = append(records, object{"status": e.status, "sequence_number": e.sequence, "data_file": e.fields})
	}
	return avroBytes(fmt.Sprintf(entrySchema, partitionType), records)
}

// manifest writes one for the next snapshot, and returns its record for a list.
func (b *table) manifest(spec int, entries ...listed) object {
	return b.manifestOfType(spec, `"string"`, entries...)
}

func (b *table) manifestOfType(spec int, partitionType string, entries ...listed) object {
	data := manifestBytes(partitionType, entries...)
	return object{
		"manifest_path": b.write(b.newName("metadata/m%d.avro"), data), "manifest_length": len(data),
		"partition_spec_id": spec, "sequence_number": b.snapshots + 1, "added_data_files_count": len(entries),
	}
}

// snapshot adds one that is not current. The nth has the id n, and was made n seconds into 1970.
func (b *table) snapshot(manifests ...object) object {
	b.snapshots++
	made := object{
		"snapshot-id": b.snapshots, "timestamp-ms": b.snapshots * 1000, "schema-id": b.json["current-schema-id"],
		"parent-snapshot-id": b.json["current-snapshot-id"], "summary": object{"operation": "append"},
		"manifest-list": b.write(b.newName("metadata/snap-%d.avro"), avroBytes(listSchema, manifests)),
	}
	b.push("snapshots", made)
	return made
}

func (b *table) makeCurrent(id, millis int64) {
	b.json["current-snapshot-id"] = id
	b.json["last-updated-ms"] = millis
	b.push("snapshot-log", object{"snapshot-id": id, "timestamp-ms": millis})
}

// advance adds a snapshot, and makes it current.
func (b *table) advance(manifests ...object) object {
	made := b.snapshot(manifests...)
	b.makeCurrent(b.snapshots, b.snapshots*1000)
	return made
}

func (b *table) newLake(key string) lakes.Lake {
	return assert.Must(New(b.t.Context(), b.access.Access, assert.Must(store.Parse(filepath.Join(b.dir, key))), tableName))
}

func (b *table) tryLook() (lakes.State, error) {
	if b.lake == nil {
		b.lake = b.newLake("")
	}
	return b.lake.Look(b.t.Context())
}

// look commits first.
func (b *table) look() lakes.State {
	b.commit()
	return assert.Must(b.tryLook())
}

func allVersions(ctx context.Context, s lakes.State) lakes.Versions {
	return assert.Must(s.Describe(ctx, assert.Must(s.Numbers(ctx, lakes.EveryTable))))
}

func (b *table) open() lakes.Source {
	s := b.look()
	return assert.Must(s.Open(b.t.Context(), allVersions(b.t.Context(), s)))
}

func (b *table) tryPieces(s lakes.State, versions lakes.Versions) ([]*lakes.Piece, error) {
	opened, err := s.Open(b.t.Context(), versions)
	if err != nil {
		return nil, err
	}
	return opened.Pieces(b.t.Context(), []int64{lakes.OnlyTable}, versions, b)
}

// head returns the pieces of the newest version.
func (b *table) head(s lakes.State) []*lakes.Piece {
	return assert.Must(b.tryPieces(s, s.Summary().Versions))
}

// failure commits, and returns the first thing that keeps the newest version from being shown.
func (b *table) failure() error {
	b.commit()
	s, err := b.tryLook()
	if err != nil {
		return err
	}
	pieces, err := b.tryPieces(s, s.Summary().Versions)
	for _, p := range pieces {
		err = errors.Join(err, p.Problem)
		if p.Deleted != nil {
			err = errors.Join(err, assert.ErrOf(p.Deleted(b.t.Context(), b)))
		}
	}
	return err
}

// history commits, checks the contract, and spells the pieces of each version: a data file's name,
// and then the positions and the equality deletes that it lacks.
func (b *table) history() (versions []string) {
	b.t.Helper()
	opened := b.open()
	assert.NoError(b.t, lakestest.Check(b.t.Context(), lakestest.Lake{Files: b, Open: func() (lakes.Source, error) {
		s := assert.Must(b.newLake("").Look(b.t.Context()))
		return s.Open(b.t.Context(), allVersions(b.t.Context(), s))
	}}))

	all := opened.Outline().Versions
	pieces := assert.Must(opened.Pieces(b.t.Context(), []int64{lakes.OnlyTable}, all, b))
	for _, v := range all {
		var spelled []string
		for _, p := range pieces {
			if p.Has(v.ID) {
				spelled = append(spelled, b.spell(p))
			}
		}
		versions = append(versions, strings.Join(spelled, " "))
	}
	return versions
}

func (b *table) spell(p *lakes.Piece) string {
	if p.Problem != nil {
		return "problem"
	}
	text := filepath.Base(p.File.Location.String())
	if p.Deleted == nil {
		return text
	}

	deletes := assert.Must(p.Deleted(b.t.Context(), b))
	for _, position := range slices.Compact(slices.Sorted(slices.Values(deletes.Positions))) {
		text += fmt.Sprint("-", position)
	}
	for _, keys := range deletes.Keys {
		text += "-" + filepath.Base(keys.File.Location.String())
	}
	return text
}

// requests counts those that some work makes.
func (b *table) requests(work func()) int64 {
	before := b.access.Requests()
	work()
	return b.access.Requests() - before
}

func (b *table) With(_ context.Context, location store.Location, use func(path string) error) error {
	b.copies.Add(1)
	return use(location.String())
}

func (b *table) Column(context.Context, *lakes.File, string) (string, error) {
	return "", errors.New("no column is needed")
}

func (b *table) Each(ctx context.Context, step string, count int, work func(context.Context, int) error) error {
	return b.access.Each(ctx, step, count, work)
}
