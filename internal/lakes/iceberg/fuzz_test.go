package iceberg

import (
	"math/big"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
)

var fuzzAccess = lakes.Access{Memory: 4 << 20}

func FuzzMetadata(f *testing.F) {
	b := newTable(f)
	f.Add(b.text())
	b.advance()
	b.evolve(withDefault(column(1, "d", "decimal(9,2)"), "1.50"), column(2, "m", object{"type": "map", "key-id": 3, "key": "int", "value-id": 4, "value": "geometry(x)"}))
	b.advance()
	b.evolve(withDefault(column(2, "t", "timestamptz"), "2017-11-16T22:31:08+00:00"))
	b.json["default-spec-id"] = 1
	b.json["refs"] = object{"tag": object{"snapshot-id": 1}}
	b.json["properties"] = object{"schema.name-mapping.default": `[{"field-id": 1, "names": ["x"], "fields": [{"names": []}]}]`}
	f.Add(b.text())
	f.Add(gzipped(b.text()))

	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := parseMetadata("f", data, fuzzAccess.Memory)
		if err != nil {
			assert.FailsAs(t, err, fault.ErrInvalid, "f ")
			return
		}
		s := &state{found: &found{metadata: m, home: newHome(nil, &store.Store{}, m.Location)}, line: mainLine(m), caches: newCaches(fuzzAccess.Memory)}
		s.caches.keepTail(s.line)
		for _, label := range assert.Must(s.Labels(t.Context(), lakes.OnlyTable)) {
			assert.NoError(t, assert.ErrOf(s.Find(t.Context(), lakes.OnlyTable, label.Name)))
		}

		m.specs = map[int64]*spec{m.DefaultSpecID: m.specs[m.DefaultSpecID]} // so that Open reads no file
		opened, err := s.Open(t.Context(), allVersions(t.Context(), s))
		if err != nil {
			assert.FailsAs(t, err, fault.ErrInvalid, "f ")
			return
		}
		assert.NoError(t, opened.Outline().Check())
		for _, v := range opened.Outline().Versions {
			_, err := opened.Define(lakes.OnlyTable, v.ID, quietly)
			assert.Equal(t, "success or a refusal", err == nil || fault.KindOf(err) != fault.Failed, true)
		}
	})
}

func FuzzManifestList(f *testing.F) {
	f.Add(avroBytes(listSchema, []object{{"manifest_path": "m", "manifest_length": 9, "partition_spec_id": 0, "sequence_number": 1, "added_data_files_count": 1}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		refs, _ := parseManifestList(data, fuzzAccess)
		for _, ref := range refs {
			assert.Equal(t, "a sound record", ref.path != "" && ref.specID >= 0, true)
		}
	})
}

func FuzzManifest(f *testing.F) {
	f.Add(manifestBytes(`"string"`, dataFile("a").in("x"), equalityFile("e", 1).since(3)))
	f.Add(manifestBytes(`{"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}`, dataFile("a").in(big.NewRat(1, 2))))
	f.Add(manifestBytes(`{"type": "long", "logicalType": "timestamp-micros"}`, dataFile("a").in(1)))
	specs := map[int64]*spec{0: {Fields: []partitionField{{ID: 1000, SourceID: 1, Transform: "identity"}}}}

	f.Fuzz(func(t *testing.T, data []byte) {
		parser := &manifestParser{ref: manifestRef{specID: unknown}, specs: specs, access: fuzzAccess}
		if parser.parse(data) != nil {
			return
		}
		for _, e := range parser.entries {
			assert.NoError(t, e.check())
			for _, kind := range plainKinds {
				_, err := e.partition.constants([]*schema.Column{{Id: 1, Kind: kind}})
				assert.Equal(t, "a value or a refusal", err == nil || fault.Invalid.Is(err), true)
			}
		}
	})
}

func TestAVectorMustAgreeWithItsEntry(t *testing.T) {
	blob := vectorBlob(3, 1<<32)
	assert.Equal(t, "the positions", assert.Must(parseVector(blob, 2, 1<<33)), []int64{3, 1 << 32})
	assert.Fails(t, assert.ErrOf(parseVector(blob, 1, 1<<33)), "more than the 1 rows on record")
	assert.Fails(t, assert.ErrOf(parseVector(blob, 3, 1<<33)), "not the 3 on record")
	assert.Fails(t, assert.ErrOf(parseVector(blob, 2, 1<<32)), "deletes row 4294967296")
}
