package locate_test

import (
	"os"
	"testing"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
)

const (
	firstCommitKey = "t/_delta_log/00000000000000000000.json"
	firstCommit    = `{"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}
{"metaData": {"id": "one", "format": {"provider": "parquet"}, "partitionColumns": [], "configuration": {}, "schemaString": ` +
		`"{\"type\": \"struct\", \"fields\": [{\"name\": \"id\", \"type\": \"integer\", \"nullable\": true, \"metadata\": {}}]}"}}
`
)

func TestATableBecomesDeltaWithItsFirstCommitAndNeverPlainAgain(t *testing.T) {
	onEachShelf(t, func(t *testing.T, f *fixture) {
		f.Touch("t/a.parquet")
		f.Put("t/b.parquet", []byte("PAR1 whole PAR1"))
		lake := assert.Must(f.open("t")).Lake
		defer lake.Close(t.Context())
		assert.Equal(t, "before the commit", f.describe(lake), "Parquet folder t")

		f.Put(firstCommitKey, []byte(firstCommit))
		assert.Equal(t, "after the commit", f.describe(lake), "Delta table t")
		assert.Equal(t, "located afresh", f.table("t"), "Delta table t")

		f.Delete(firstCommitKey)
		if f.Bucket == nil {
			assert.NoError(t, os.Remove(f.URL("t/_delta_log")))
		}
		assert.FailsAs(t, assert.ErrOf(lake.Look(t.Context())), fault.ErrInvalid, "has lost its table's metadata")
	})
}
