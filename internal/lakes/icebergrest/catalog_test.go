package icebergrest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func TestOddNamesAreListedFoundAndLoaded(t *testing.T) {
	for name, options := range map[string]rig.RESTOptions{
		"all at once":       {Plain: true},
		"in pages":          {PageSize: 2},
		"another separator": {Separator: "|"},
	} {
		t.Run(name, func(t *testing.T) {
			server := rig.NewRESTCatalog(t, options)
			tables := []string{"100%", "T", "a b+c", "a.b", "a/b?c#d", "t", "é"}
			for _, namespace := range [][]string{{"a"}, {"a", "b"}, {"a", "b", "c d+/%"}, {"v1.2"}, {"v1.2", "x"}} {
				for _, table := range tables {
					server.Put(emptyTable(t.TempDir()), append(namespace, table)...)
				}
			}
			c := connect(t, server)

			schemas := assert.Must(c.Schemas(t.Context()))
			assert.Equal(t, "the schemas", schemas, []string{"a", "a.b", "a.b.c d+/%", "v1.2", "v1.2.x"})
			for _, schema := range schemas {
				assert.Equal(t, "the schema", assert.Must(c.FindSchema(t.Context(), strings.ToUpper(schema))), schema)
				assert.Equal(t, "the tables", assert.Must(c.Tables(t.Context(), schema)), tables)
				for _, table := range tables {
					name := names.Table{Schema: schema, Name: table}
					assert.Equal(t, "the table", assert.Must(c.FindTable(t.Context(), name)), name)
					assert.NoError(t, loadOnce(t, c, name))
				}
			}

			found := assert.Must(c.FindTable(t.Context(), names.Table{Schema: "A.B", Name: "A B+C"}))
			assert.Equal(t, "in another case", found, names.Table{Schema: "a.b", Name: "a b+c"})
		})
	}
}

func TestWhatIsNotThereIsNotFound(t *testing.T) {
	server := serverWithOrders(t, rig.RESTOptions{})
	c := connect(t, server)

	for _, schema := range []string{"other", "sales.other", ".git", "..", "", "sales\x1f"} {
		assert.FailsAs(t, assert.ErrOf(c.FindSchema(t.Context(), schema)), fault.ErrNotFound, "has no namespace")
		assert.FailsAs(t, assert.ErrOf(c.Tables(t.Context(), schema)), fault.ErrNotFound, "has no namespace")
		assert.FailsAs(t, assert.ErrOf(c.FindTable(t.Context(), names.Table{Schema: schema, Name: "orders"})), fault.ErrNotFound, "has no namespace")
	}
	for _, table := range []string{"other", "..", ""} {
		assert.FailsAs(t, assert.ErrOf(c.FindTable(t.Context(), names.Table{Schema: "sales", Name: table})), fault.ErrNotFound, "has no table")
	}

	server.Drop("sales", "orders")
	assert.FailsAs(t, loadOnce(t, c, orders), fault.ErrNotFound, "has no table")
}

func TestANameThatTheCatalogChokesOnIsLookedForInTheListing(t *testing.T) {
	server := serverWithOrders(t, rig.RESTOptions{})
	c := connect(t, server)
	server.Intercept(only("ORDERS", refusing(http.StatusInternalServerError, "InternalServerError")))

	assert.Equal(t, "the table", assert.Must(c.FindTable(t.Context(), names.Table{Schema: "sales", Name: "ORDERS"})), orders)
	assert.Equal(t, "the requests", server.Take(), []string{"HEAD namespaces/sales/tables/ORDERS", "GET namespaces/sales", "GET namespaces/sales/tables"})
}

func TestOfTwoNamespacesWithOneNameTheNestedIsShown(t *testing.T) {
	server := rig.NewRESTCatalog(t, rig.RESTOptions{})
	server.Put("{}", "a.b", "flat")
	server.Put("{}", "a", "b", "nested")
	c := connect(t, server)

	assert.Equal(t, "the schemas", assert.Must(c.Schemas(t.Context())), []string{"a", "a.b"})
	assert.Equal(t, "the tables", assert.Must(c.Tables(t.Context(), "a.b")), []string{"nested"})
	assert.Equal(t, "the tables in another case", assert.Must(c.Tables(t.Context(), "A.B")), []string{"nested"})
}

func TestCatalogsThatDoNotKnowParents(t *testing.T) {
	server := serverWithOrders(t, rig.RESTOptions{})
	c := connect(t, server)

	server.Intercept(only("parent=", refusing(http.StatusBadRequest, "BadRequestException")))
	assert.Equal(t, "if it refuses", assert.Must(c.Schemas(t.Context())), []string{"sales"})

	server.Intercept(answering(http.StatusOK, `{"namespaces": [["a"], ["a", "b"], ["a", "b", "c"], ["d"], [".."]]}`))
	assert.Equal(t, "if it lists all", assert.Must(c.Schemas(t.Context())), []string{"a", "a.b", "a.b.c", "d"})
}

func TestListingsThatNeverEnd(t *testing.T) {
	server := serverWithOrders(t, rig.RESTOptions{})
	c := connect(t, server)

	server.Intercept(answering(http.StatusOK, `{"identifiers": [], "next-page-token": "again"}`))
	assert.Fails(t, assert.ErrOf(c.Tables(t.Context(), "sales")), "no last page")

	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		depth := len(r.URL.Query().Get("parent")) + 1
		fmt.Fprintf(w, `{"namespaces": [[%s"a"]]}`, strings.Repeat(`"a",`, depth/2))
		return true
	})
	assert.FailsAs(t, assert.ErrOf(c.Schemas(t.Context())), fault.ErrInvalid, "32 levels")
}

func TestTheConfigurationGoesBeneathAndOverTheURL(t *testing.T) {
	server := serverWithOrders(t, rig.RESTOptions{})
	other := serverWithOrders(t, rig.RESTOptions{})
	for _, test := range []struct{ config, settings, want string }{
		{`{"defaults": {"prefix": "d", "clients": 4}, "overrides": null}`, "", "/api/v1/d/namespaces"},
		{`{"defaults": {"prefix": "d"}}`, "&prefix=mine", "/api/v1/mine/namespaces"},
		{`{"overrides": {"prefix": "o"}}`, "&prefix=mine", "/api/v1/o/namespaces"},
		{`{"overrides": {"uri": "` + server.Endpoint + `/moved/"}}`, "", "/moved/v1/namespaces"},
		{`{"overrides": {"uri": "` + other.Endpoint + `/moved"}}`, "", "/api/v1/namespaces"},
	} {
		server.Intercept(answering(http.StatusOK, test.config))
		c := assert.Must(tryConnect(t, server.Source+test.settings))
		assert.Equal(t, test.config, c.namespacesURL, server.Endpoint+test.want)
	}
}

func TestAWrongURLIsExplained(t *testing.T) {
	server := serverWithOrders(t, rig.RESTOptions{})

	assert.Fails(t, assert.ErrOf(tryConnect(t, server.Source+"X")), "404 (NoSuchWarehouseException no such warehouse); check ?warehouse=")
	assert.Fails(t, assert.ErrOf(tryConnect(t, "iceberg+"+server.Endpoint+"/api/v1")), "all that comes before /v1/config")
	assert.Fails(t, assert.ErrOf(tryConnect(t, strings.Replace(server.Source, "http", "https", 1))), "start the URL with iceberg+http://")

	server.Intercept(answering(http.StatusOK, "<html>Sign in</html>"))
	assert.Fails(t, assert.ErrOf(tryConnect(t, server.Source)), "not the JSON of an Iceberg REST catalog")
}
