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

func TestACheckHoldsHoweverCommitsRace(t *testing.T) {
	m := machine(t)
	w := newLake(m, "lake", "id INT")
	w.Apply(`{"create": {"table": "u", "columns": "id INT"}}`)

	// Each alone would pass. The check reads both tables, and each commit writes only one.
	const atMostThree = "SELECT count(*) AS n FROM (FROM t UNION ALL FROM u) HAVING n > 3"
	var racers sync.WaitGroup
	for i := range 12 {
		request := rig.Request(t, rig.AppendText([]string{"t", "u"}[i%2], "id\n1\n"))
		request.Checks = []string{atMostThree}
		racers.Go(func() {
			_, err := w.Commit(t.Context(), request)
			if err != nil && !strings.Contains(err.Error(), "has failed, so nothing was committed") {
				t.Error(err)
			}
		})
	}
	racers.Wait()

	equal(t, "the rows", query(m, "lake", "SELECT count(*) FROM (FROM t UNION ALL FROM u)"), "3")
}

func TestACommitThatRacesAPublishIsInItOrRefused(t *testing.T) {
	m := machine(t)
	w := newLake(m, "lake", "id INT")
	w.Apply(`{"branch": {"name": "load"}}`)

	var acknowledged atomic.Int64
	var racers sync.WaitGroup
	begun := make(chan struct{})
	for range 4 {
		racers.Go(func() {
			for range 20 {
				request := rig.Request(t, rig.AppendText("t", "id\n1\n"))
				request.Branch = "load"
				if _, err := w.Commit(t.Context(), request); err != nil {
					matches(t, "the refusal", err.Error(), "no branch|published or discarded")
					return
				}
				if acknowledged.Add(1) == 10 {
					close(begun)
				}
			}
		})
	}
	<-begun
	rig.Check(t, commitDespiteConflicts(t, w, `{"publish": {"branch": "load"}}`))
	racers.Wait()

	equal(t, "the rows", query(m, "lake", "SELECT count(*) FROM t"), fmt.Sprint(acknowledged.Load()))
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
