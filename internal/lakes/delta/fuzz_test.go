package delta

import (
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
)

func mustBeInvalid(t *testing.T, err error) {
	t.Helper()
	if err != nil && !fault.Invalid.Is(err) {
		t.Fatalf("an error of another kind: %v", err)
	}
}

// FuzzCommit takes a first commit as far as its pieces, and their vectors if those are inline.
func FuzzCommit(f *testing.F) {
	partitioned := metadataOf(object{"partitionColumns": []string{"p"}}, column("id", `"long"`), column("p", `"date"`))
	f.Add(plainProtocol + "\n" + plainMetadata + "\n" + add("a%20b") + "\n" + remove("s3a://bucket/c"))
	f.Add(protocolWith("deletionVectors") + partitioned + add("/a", inline(1, 9), `"partitionValues":{"p":"2026-01-05"}`))
	f.Add(`{"commitInfo":{"timestamp":1,"operationMetrics":{"numOutputRows":"1e9"}}}` + sidecarAt("a") + ownVersion(0))

	folder := &store.Store{Location: assert.Must(store.Parse("s3://bucket/t"))}
	in := &table{access: lakes.Access{Memory: 1 << 20}, folder: folder, name: names.Table{Schema: "main", Name: "t"}}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parseCommit(strings.NewReader(text), commitFile{}, folder.Location, in.access)
		mustBeInvalid(t, err)
		if err != nil {
			return
		}

		s := emptySnapshot()
		s.apply(c)
		b := newBuilder(in, lakes.Versions{c.version})
		mustBeInvalid(t, b.jumpTo(s))
		for _, p := range b.finish().pieces {
			mustBeInvalid(t, p.Problem)
			if p.Deleted != nil && p.add.Vector.Storage == storedInline {
				mustBeInvalid(t, assert.ErrOf(p.Deleted(t.Context(), nil)))
			}
		}
	})
}

func FuzzSchema(f *testing.F) {
	for text := range typeCases {
		f.Add(structOf(column("c", text, physical("x", 1), changed("byte", "long"))), "id")
	}
	f.Add(structOf(column("c", structOf(column("d", `"long"`, physical("x", 2))), physical("x", 1))), "name")

	f.Fuzz(func(t *testing.T, text, mode string) {
		described := &metadata{Schema: text, Configuration: map[string]string{"delta.columnMapping.mode": mode}}
		s := newShape(&protocol{ReaderVersion: mappingVersion}, described)
		mustBeInvalid(t, s.refusal)
		if s.refusal != nil {
			return
		}

		assert.NoError(t, schema.Check(s.definition.Columns))
		assert.Equal(t, "the count of ids", len(s.storedAs), len(slices.Collect(schema.All(s.definition.Columns))))
	})
}

func FuzzPartitionValue(f *testing.F) {
	for _, c := range partitionCases {
		f.Add(c.deltaType, c.text)
	}

	f.Fuzz(func(t *testing.T, deltaType, text string) {
		parsed, err := parseSchema(structOf(column("c", jsonOf(deltaType))), mapNothing)
		if err != nil {
			return
		}
		c := parsed.columns[0]
		value, err := partitionValue(c, text)
		if err != nil || value == nil {
			return
		}

		key := assert.Must(scalar.ParseValue(c, *value))
		if c.Kind == schema.Blob || c.Kind == schema.Varchar {
			assert.Equal(t, "the bytes", string(key), text)
		}
	})
}

func FuzzZ85(f *testing.F) {
	f.Add(exampleInline)
	f.Add("%nSc0")
	f.Add("%nSc1")

	f.Fuzz(func(t *testing.T, text string) {
		data, err := decodeZ85(text)
		if err == nil {
			assert.Equal(t, "the text of the bytes", encodeZ85(data), text)
		}
	})
}
