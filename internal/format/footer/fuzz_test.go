package footer

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/internal/model/ddl"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
)

func sample(f *testing.F) []byte {
	columns, err := ddl.ParseColumns("id BIGINT, price DECIMAL(20,2), place STRUCT(city VARCHAR, tags INT[]), seen MAP(DATE, DOUBLE)")
	if err != nil {
		f.Fatal(err)
	}
	data, err := Constant(schema.NewDefinition(columns).Columns, map[int64]scalar.Key{1: scalar.IntKey(7)}, 3)
	if err != nil {
		f.Fatal(err)
	}
	return data
}

// FuzzEdit checks that whatever is accepted as a footer can be edited into a file that is accepted too.
func FuzzEdit(f *testing.F) {
	f.Add(sample(f), uint8(1))
	if shared := os.Getenv("RLFS_SHARED"); shared != "" {
		paths, _ := filepath.Glob(shared + "/parquet/*.parquet")
		for i, path := range paths {
			if data, err := os.ReadFile(path); err == nil && len(data) < 16<<10 {
				f.Add(data, uint8(i))
			}
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, dropped uint8) {
		original, err := Read(bytes.NewReader(data), int64(len(data)))
		if err != nil || schema.Check(original.Columns) != nil {
			return
		}
		definition := schema.NewDefinition(original.Columns)
		if original.Label(definition.Columns) != nil {
			return
		}
		original.Stats(original.Groups...)
		original.Layout()
		var columns []*schema.Column
		for i, c := range definition.Columns {
			if i != int(dropped)%len(definition.Columns) && original.Reusable(original.Columns[i], c) {
				columns = append(columns, proto.CloneOf(c))
				columns[len(columns)-1].Name += " renamed"
			}
		}
		columns = append(columns, schema.Adopt(definition, &schema.Column{Name: "added", Kind: schema.Int32}))
		pieces, _, err := Edit{From: original, Groups: original.Groups, Columns: columns}.Apply()
		if err != nil {
			return
		}
		var edited []byte
		for _, piece := range pieces {
			if edited = append(edited, piece.Bytes...); piece.From != nil {
				edited = append(edited, data[piece.Offset:][:piece.Length]...)
			}
		}
		if got, err := Read(bytes.NewReader(edited), int64(len(edited))); err != nil || got.Rows != original.Rows || len(got.Columns) != len(columns) {
			t.Errorf("the edited file has other rows or columns: %v", err)
		}
	})
}
