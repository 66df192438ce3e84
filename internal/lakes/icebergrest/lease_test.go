package icebergrest

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

// vending is a catalog that vends numbered keys for each table, and a store whose objects all hold the id of the key that reads them.
type vending struct {
	*catalog
	t      *testing.T
	server *rig.RESTCatalog
	issued atomic.Int64
	// revoked has the ids that the store refuses.
	revoked sync.Map
}

var keyID = regexp.MustCompile(`Credential=([^/]*)`)

// newVending gives the first keys a life, and all later ones an hour. The table "own" gets none.
func newVending(t *testing.T, firstLife time.Duration) *vending {
	v := &vending{t: t}
	bucket := rig.FakeS3(t)
	bucket.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		id := keyID.FindStringSubmatch(r.Header.Get("Authorization"))[1]
		if _, isRevoked := v.revoked.Load(id); isRevoked {
			return rig.Refuse(w, http.StatusBadRequest, "ExpiredToken")
		}
		return answering(http.StatusOK, id)(w, r)
	})

	vend := func(table string) map[string]any {
		if table == "own" {
			return nil
		}
		number := v.issued.Add(1)
		life := time.Hour
		if number == 1 {
			life = firstLife
		}
		keys := s3Keys(fmt.Sprint(table, number))
		keys["s3.session-token-expires-at-ms"] = fmt.Sprint(time.Now().Add(life).UnixMilli())
		return map[string]any{"storage-credentials": []any{map[string]any{"prefix": "s3", "config": keys}}}
	}
	v.server = rig.NewRESTCatalog(t, rig.RESTOptions{Defaults: map[string]string{"s3.endpoint": bucket.Endpoint}, Vend: vend})
	v.catalog = connect(t, v.server)
	return v
}

func (v *vending) add(name, folder string) *table {
	v.server.Put(emptyTable("s3://bucket/"+folder), "sales", name)
	added := assert.Must(v.openTable(v.t.Context(), names.Table{Schema: "sales", Name: name}))
	assert.NoError(v.t, assert.ErrOf(added.load(v.t.Context())))
	v.server.Take()
	return added
}

// keyFor returns the id of the key with which a folder is read.
func (v *vending) keyFor(folder string) (string, error) {
	objects, key, err := v.access.Places.Find("s3://bucket/" + folder + "/file")
	if err != nil {
		return "", err
	}
	id, err := objects.ReadAll(v.t.Context(), key, 100)
	return string(id), err
}

func TestEachTableIsReadWithItsOwnCredentials(t *testing.T) {
	v := newVending(t, time.Hour)
	v.add("outer", "a")
	v.add("inner", "a/b")
	v.add("own", "a/c")

	for folder, want := range map[string]string{"a": "outer1", "a/b": "inner2", "a/c": rig.AccessKey} {
		assert.Equal(t, folder, assert.Must(v.keyFor(folder)), want)
	}
	assert.FailsAs(t, assert.ErrOf(v.keyFor("b")), store.ErrNotAllowed, "‹allow_data›")
	assert.Equal(t, "the catalog's requests", v.server.Take(), nil)
}

func TestReadsRenewCredentialsBeforeTheyExpire(t *testing.T) {
	v := newVending(t, time.Hour)
	lease := v.add("orders", "t").lease
	lease.received = lease.received.Add(-2 * time.Hour)

	release := make(chan struct{})
	v.server.Intercept(func(http.ResponseWriter, *http.Request) bool {
		<-release
		return false
	})
	for range 3 {
		assert.Equal(t, "while the catalog is slow", assert.Must(v.keyFor("t")), "orders1")
	}

	close(release)
	rig.Eventually(t, "the new key is used", func() bool { return assert.Must(v.keyFor("t")) == "orders2" })
	assert.Equal(t, "the catalog's requests", v.server.Take(), []string{loadOrders + " vended"})
}

func TestReadsThatFindCredentialsUselessShareOneRenewal(t *testing.T) {
	for why, life := range map[string]time.Duration{"expired": -time.Minute, "revoked": time.Hour} {
		v := newVending(t, life)
		v.add("orders", "t")
		if why == "revoked" {
			v.revoked.Store("orders1", true)
		}

		var reads sync.WaitGroup
		for range 20 {
			reads.Go(func() { assert.Equal(t, why, assert.Must(v.keyFor("t")), "orders2") })
		}
		reads.Wait()
		assert.Equal(t, "the catalog's requests", v.server.Take(), []string{loadOrders + " vended"})
	}
}

func TestARenewalThatFailsIsNoMissingFile(t *testing.T) {
	for _, test := range []struct {
		fault func(*rig.RESTCatalog)
		kind  error
	}{
		{func(server *rig.RESTCatalog) { server.Intercept(answering(503, "")) }, store.ErrUnavailable},
		{func(server *rig.RESTCatalog) { server.Intercept(refusingToVend) }, store.ErrDenied},
		{func(server *rig.RESTCatalog) { server.Drop("sales", "orders") }, store.ErrDenied},
		{func(server *rig.RESTCatalog) { server.Put(emptyTable("s3://bucket/new"), "sales", "orders") }, store.ErrDenied},
	} {
		v := newVending(t, -time.Minute)
		if errors.Is(test.kind, store.ErrUnavailable) {
			v.losePatience()
		}
		v.add("orders", "t")
		test.fault(v.server)

		_, err := v.keyFor("t")
		assert.FailsAs(t, err, test.kind, "renew the credentials for sales.orders")
		assert.Equal(t, "the kind", fault.KindOf(err), fault.Failed)
	}
}

func TestATableThatIsLeftTakesOverAFolderThatItShared(t *testing.T) {
	v := newVending(t, time.Hour)
	left := v.add("left", "t")
	v.add("dropped", "t")
	v.server.Drop("sales", "dropped")

	assert.NoError(t, assert.ErrOf(left.load(t.Context())))
	assert.Equal(t, "the key", assert.Must(v.keyFor("t")), "left1")
}
