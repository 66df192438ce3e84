package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

func TestVerifyNamesTheDamage(t *testing.T) {
	m := machine(t)
	w := newLake(m, "intact", "")
	w.Apply(appendFile("t", randomFile(m, "a.parquet", 1)))
	m.Run("gc", "intact", "--grace", "0") // which makes an SST
	w.Apply(alterT(`"rename_column": {"name": "id", "new_name": "key"}`))
	w.Apply(deleteWhere("t", "true"))
	w.Stop()

	remove := func(t *testing.T, path string) { rig.Check(t, os.Remove(path)) }
	for i, c := range []struct {
		pattern string
		// at is the damaged object's place among those that match, from the end if it is negative.
		at     int
		damage func(*testing.T, string)
		flag   string
		want   string
	}{
		{"data/*.parquet", 0, flipBit, "--data", `checksum(?s:.*)main\.t.*1.*2`},
		{"data/*.parquet", 0, remove, "--json", `"main\.t"`},
		{"sst/*", 0, flipBit, "--data", "checksum"},
		{"sst/*", 0, remove, "--data", "missing"},
		{"manifest/*", 0, flipBit, "--data", "checksum"},
		{"log/*/*", -2, flipBit, "--data", "checksum"},
		{"log/*/*", -2, remove, "--data", "missing"},
	} {
		root := fmt.Sprint("copy", i)
		m.Exec("cp", "-a", "intact", root)
		paths := must(filepath.Glob(m.Path(root, c.pattern)))
		path := paths[(c.at+len(paths))%len(paths)]
		c.damage(t, path)

		result := m.Try("verify", root, c.flag)
		equal(t, "the exit code for "+path, result.Code, 1)
		matches(t, "the report", result.Stdout, regexp.QuoteMeta(filepath.Base(path))+"(?s:.*)"+c.want)
		m.Refused(1, regexp.QuoteMeta(filepath.Base(path)), "sql", root, "SELECT sum(id) FROM t", "--snapshot", "1", "--cache-size", "0")
	}

	mount := m.Mount("copy0")
	failsWith(t, "reading the damaged file", errorOf(os.ReadFile(firstFile(mount, "@snapshot/1/main/t/data"))), syscall.EIO)
}
