package importer

import (
	"os"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	parquetschema "github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/test/assert"
)

func TestATableSaysWhatBareBytesAre(t *testing.T) {
	const columns = "text VARCHAR, bytes BLOB, id BLOB, inside STRUCT(text VARCHAR, added INT)"
	s := newScripted(t, 0)
	s.name(0, from(0), "t")
	s.define(0, 0, numbered(columns))
	rows := s.file(columns, "SELECT encode('é') AS text, 'é' AS bytes, '61616161-6161-6161-6161-616161616161'::UUID AS id, {'text': encode('é')} AS inside")
	s.piece(0, from(0), rows, nothing)

	r := newRoot(t, s.duck)
	r.mustImport(s, &api.ImportRequest{})
	r.expect(0, `t(text VARCHAR, bytes BLOB, id BLOB, inside STRUCT("text" VARCHAR, added INTEGER)): é,\xC3\xA9,aaaaaaaaaaaaaaaa,{'text': é, 'added': NULL}`)
}

func TestSixteenBareBytesCanBeAUUID(t *testing.T) {
	s := newScripted(t, 0)
	s.name(0, from(0), "t")
	s.define(0, 0, numbered("id UUID"))
	rows := s.file("id UUID", "SELECT 0 UNION SELECT 1")
	rows.SizeIsHint = true

	leaf := parquetschema.NewFixedLenByteArrayNode("id", parquet.Repetitions.Required, 16, -1)
	root := assert.Must(parquetschema.NewGroupNode("schema", parquet.Repetitions.Required, parquetschema.FieldList{leaf}, -1))
	w := file.NewParquetWriter(assert.Must(os.Create(rows.Location.String())), root)
	chunk := assert.Must(assert.Must(w.AppendRowGroupChecked()).NextColumn()).(*file.FixedLenByteArrayColumnChunkWriter)
	assert.Must(chunk.WriteBatch([]parquet.FixedLenByteArray{[]byte("aaaaaaaaaaaaaaaa"), []byte("bbbbbbbbbbbbbbbb")}, nil, nil))
	assert.NoError(t, w.Close())

	gone := s.file("id UUID", "SELECT '62626262-6262-6262-6262-626262626262'::UUID AS id")
	s.piece(0, from(0), rows, lakes.Deletes{Keys: []lakes.Keys{{Columns: numbered("id UUID"), File: gone}}})

	r := newRoot(t, s.duck)
	r.mustImport(s, &api.ImportRequest{})
	r.expect(0, "t(id UUID): 61616161-6161-6161-6161-616161616161")
}
