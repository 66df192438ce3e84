package icebergrest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/lakes/lakestest"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func TestMain(m *testing.M) {
	rig.UseFakeAWS()
	m.Run()
}

// emptyTable is the metadata of a table that has no snapshot.
func emptyTable(location string) string {
	return fmt.Sprintf(`{"format-version": 2, "table-uuid": "5b1a2a3e-7c1d-4f5e-9a66-0d3c1b2a4f77", "location": %q,
		"last-sequence-number": 0, "last-updated-ms": 1700000000000, "last-column-id": 1, "current-schema-id": 0,
		"schemas": [{"type": "struct", "schema-id": 0, "fields": [{"id": 1, "name": "id", "type": "long", "required": false}]}],
		"default-spec-id": 0, "partition-specs": [{"spec-id": 0, "fields": []}], "last-partition-id": 999,
		"default-sort-order-id": 0, "sort-orders": [{"order-id": 0, "fields": []}]}`, location)
}

var orders = names.Table{Schema: "sales", Name: "orders"}

// serverWithOrders starts a catalog whose one table is empty, and local.
func serverWithOrders(t *testing.T, options rig.RESTOptions) *rig.RESTCatalog {
	server := rig.NewRESTCatalog(t, options)
	server.Put(emptyTable(t.TempDir()), "sales", "orders")
	return server
}

func tryConnect(t *testing.T, source string, allowed ...string) (*catalog, error) {
	access := lakestest.NewAccess(t, allowed...)
	access.Places.Root.Patience = 10 * time.Second
	warehouse, err := New(t.Context(), access.Access, source)
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { warehouse.Close(t.Context()) })
	return warehouse.(*catalog), nil
}

// connect forgets the requests that it makes.
func connect(t *testing.T, server *rig.RESTCatalog, allowed ...string) *catalog {
	t.Helper()
	c, err := tryConnect(t, server.Source, allowed...)
	assert.NoError(t, err)
	server.Take()
	return c
}

// losePatience makes a failure that lasts show soon.
func (c *catalog) losePatience() {
	c.patience = 200 * time.Millisecond
	c.access.Places.Root.Patience = c.patience
}

func loadOnce(t *testing.T, c *catalog, name names.Table) error {
	return assert.ErrOf(assert.Must(c.openTable(t.Context(), name)).load(t.Context()))
}

type interceptor = func(http.ResponseWriter, *http.Request) bool

func refusing(status int, kind string) interceptor {
	return func(w http.ResponseWriter, _ *http.Request) bool { return rig.RefuseREST(w, status, kind, "no") }
}

func refusingToVend(w http.ResponseWriter, r *http.Request) bool {
	return r.Header.Get("X-Iceberg-Access-Delegation") != "" && rig.RefuseREST(w, http.StatusBadRequest, "IllegalArgumentException", "no STS")
}

func answering(status int, body string) interceptor {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
		return true
	}
}

// only lets the requests pass whose path and query lack a text.
func only(text string, intercept interceptor) interceptor {
	return func(w http.ResponseWriter, r *http.Request) bool {
		return strings.Contains(r.URL.RequestURI(), text) && intercept(w, r)
	}
}

// hides checks a message. All the secrets in these tests are spelled with "hush" or "issued-secret".
func hides(t *testing.T, message any) {
	t.Helper()
	text := fmt.Sprint(message)
	if strings.Contains(text, "hush") || strings.Contains(text, "issued-secret") {
		t.Errorf("there is a secret in %q", text)
	}
}
