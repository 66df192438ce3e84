package mirror_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func TestADuckLakeCatalogHasATableAgainOnceItsFileIsBack(t *testing.T) {
	w := newWorld(t, rig.LocalShelf)
	table := w.delta("t")
	table.Append(1)
	path := assert.Must(filepath.Glob(table.URL() + "/*.parquet"))[0]
	assert.NoError(t, os.Rename(path, path+".away"))

	r := w.open(table.URL())
	hasStandIn := func() bool {
		content := assert.Must(fs.ReadFile(r, "@snapshot/1/@catalog.ducklake"))
		return bytes.Contains(content, []byte("rlfs cannot show the table"))
	}
	assert.Equal(t, "a stand-in while the file is missing", hasStandIn(), true)

	assert.NoError(t, os.Rename(path+".away", path))
	rig.Eventually(t, "the stand-in has gone", func() bool { return !hasStandIn() })
}
