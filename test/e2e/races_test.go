package e2e

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/client"
)

func commitDespiteConflicts(t *testing.T, w *rig.Writer, mutation string) error {
	for {
		_, err := w.Commit(t.Context(), rig.Request(t, mutation))
		if !client.IsConflict(err) {
			return err
		}
	}
}

func TestRacingChangesLoseNoOther(t *testing.T) {
	m := machine(t)
	w := newLake(m, "lake", "id INT, n INT")
	w.Apply(rig.AppendText("t", "id,n\n"+strings.ReplaceAll(series(1, 40), "\n", ",0\n")+",0"))

	const increment = `{"update": {"table": "t", "set": ["n = n + 1"], "where": "id = 40"}}`
	var updates atomic.Int64
	var racers sync.WaitGroup
	for i := 1; i <= 8; i++ {
		mutations := []string{
			increment,
			deleteWhere("t", fmt.Sprint("id = ", i)),
			`{"compact": {}}`,
			rig.AppendText("t", fmt.Sprintf("id,n\n%d,0\n", 40+i)),
		}
		racers.Go(func() {
			for _, mutation := range mutations {
				if err := commitDespiteConflicts(t, w, mutation); err != nil {
					t.Error(err)
				} else if mutation == increment {
					updates.Add(1)
				}
			}
		})
	}
	racers.Wait()

	equal(t, "the rows", query(m, "lake", allIDs), series(9, 48))
	equal(t, "the counter", query(m, "lake", "SELECT sum(n) FROM t"), fmt.Sprint(updates.Load()))
}

func TestAnAppendThatRacesAnAlterLandsInTheNewShape(t *testing.T) {
	m := machine(t)
	w := newLake(m, "lake", "id INT, note VARCHAR, gone INT")
	upload := must(w.Upload(t.Context(), "a.csv", strings.NewReader("id,note,gone\n1,a,2\n")))

	w.Apply(
		alterT(`"rename_column": {"name": "note", "new_name": "text"}`),
		alterT(`"drop_column": {"name": "gone"}`),
		alterT(`"set_type": {"name": "id", "type": "BIGINT"}`))
	w.Apply(fmt.Sprintf(`{"append": {"table": "t", "files": [{"upload": %q}]}}`, upload.GetUpload()))
	rig.NewDuck(t).Same(m.Mount("lake").Parquet("main/t/data"), "(SELECT 1::BIGINT AS id, 'a' AS text)")
}
