package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/test/rig"
)

func TestCompactionFinishesBesideOtherWriting(t *testing.T) {
	t.Parallel()
	for name, rival := range map[string]func(m *rig.Machine, root string, f *feed){
		"a capture": func(_ *rig.Machine, _ string, f *feed) {
			for position := 11; position <= 50; position++ {
				f.send(position, `{"id": -1}`+"\n")
			}
		},
		"a delete": func(m *rig.Machine, root string, _ *feed) { m.Run("delete", root, "t", "--where", "id = 9") },
	} {
		t.Run(name, func(t *testing.T) {
			m := machine(t)
			duck := rig.NewDuck(t)
			bucket := rig.FakeS3(t)
			root := bucket.URL("lake")
			newLake(m, root, "id BIGINT, h UBIGINT")
			m.Run("append", root, "t", duck.Save(m.Path("a.parquet"), "SELECT range AS id, hash(range) AS h FROM range(50000)"))

			f := startFeed(m, root)
			for position := 1; position <= 10; position++ {
				f.send(position, `{"id": -1}`+"\n")
			}

			held, release := holdFirstUpload(bucket)
			compact := m.Start("compact", root, "t", "--sort-by", "id DESC", "--json")
			<-held
			rival(m, root, f)
			before := query(m, root, "SELECT count(*), sum(id) FROM t")
			close(release)

			matches(t, "what compact said", compact.Wait().Stdout, `"committed":true`)
			equal(t, "the rows", query(m, root, "SELECT count(*), sum(id) FROM t"), before)
			equal(t, "the first sorted row", query(m, root, "SELECT id FROM t WHERE id >= 0 LIMIT 1"), "49999")
		})
	}
}

func TestACaptureGoesOnWhenMergingFails(t *testing.T) {
	m := machine(t)
	bucket := rig.FakeS3(t)
	root := bucket.URL("lake")
	w := newLake(m, root, "id BIGINT")
	bucket.Intercept(func(reply http.ResponseWriter, r *http.Request) bool {
		readsData := r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/data/")
		if !readsData {
			return false
		}
		return rig.Refuse(reply, http.StatusForbidden, "AccessDenied")
	})

	f := startFeed(m, root)
	for id := 1; id <= 50; id++ {
		f.send(id, fmt.Sprintf(`{"id": %d}`+"\n", id))
	}
	matches(t, "the writer's log", w.Stderr(), "could not be merged")

	bucket.Intercept(nil)
	equal(t, "the rows", query(m, root, allIDs), series(1, 50))
}
