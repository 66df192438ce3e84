package icebergrest

import (
	"net/http"
	"testing"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

const loadOrders = "GET namespaces/sales/tables/orders"

func TestOneTableIsReachedWithNoListing(t *testing.T) {
	for plain, probe := range map[bool]string{false: "HEAD namespaces/sales/tables/orders", true: loadOrders} {
		server := serverWithOrders(t, rig.RESTOptions{Plain: plain})
		c := connect(t, server)

		lake := assert.Must(c.Open(t.Context(), assert.Must(c.FindTable(t.Context(), orders))))
		state := assert.Must(lake.Look(t.Context()))
		assert.Equal(t, "the name", state.Summary().Tables[0].LastName(), orders)
		assert.Equal(t, "the requests", server.Take(), []string{probe, loadOrders + " vended"})
		lake.Close(t.Context())
	}
}

func TestLaterLoadsAskOnlyForWhatHasChanged(t *testing.T) {
	for plain, poll := range map[bool]string{false: loadOrders + " if-changed", true: loadOrders} {
		server := rig.NewRESTCatalog(t, rig.RESTOptions{Plain: plain})
		const prefix = `{"location":"s3://bucket/orders","table-uuid":"1",`
		server.Put(prefix+`"commit":1}`, "sales", "orders")
		table := assert.Must(connect(t, server).openTable(t.Context(), orders))
		loads := func(metadata, folder string, requests ...string) {
			t.Helper()
			loaded := assert.Must(table.load(t.Context()))
			assert.Equal(t, "the metadata", string(loaded.Metadata), metadata)
			assert.Equal(t, "the folder", loaded.Folder.URL(), folder)
			assert.Equal(t, "the requests", server.Take(), requests)
		}
		loads(prefix+`"commit":1}`, "s3://bucket/orders", loadOrders+" vended")
		loads(prefix+`"commit":1}`, "s3://bucket/orders", poll)

		server.Put(prefix+`"commit":2}`, "sales", "orders")
		loads(prefix+`"commit":2}`, "s3://bucket/orders", poll)

		const replaced = `{"location":"s3a://bucket/new/","table-uuid":"2"}`
		server.Put(replaced, "sales", "orders")
		loads(replaced, "s3://bucket/new", poll, loadOrders+" vended")
	}
}

func TestACatalogThatCannotVendIsAskedWithout(t *testing.T) {
	server := serverWithOrders(t, rig.RESTOptions{})
	c := connect(t, server)
	server.Intercept(refusingToVend)

	assert.NoError(t, loadOnce(t, c, orders))
	assert.Equal(t, "the requests", server.Take(), []string{loadOrders + " vended", loadOrders})
}

func TestTablesThatCannotBeRead(t *testing.T) {
	server := serverWithOrders(t, rig.RESTOptions{})
	c := connect(t, server)
	const inS3 = `"metadata": {"location": "s3://bucket/t"}`

	for reply, words := range map[string]string{
		`{"metadata": null}`:                                            "does not say where the table is",
		`{"metadata": {"location": 7}}`:                                 "does not say where the table is",
		`{"metadata": {"location": "hdfs://node/t"}}`:                   "not an absolute path in a folder, S3, GCS or Azure",
		`{"metadata": {"location": "s3://me:hush@bucket/t"}}`:           "does not start with a bucket's name",
		`{"metadata": {"location": "abfss://box@a/t"}}`:                 "CONTAINER@ACCOUNT",
		`{` + inS3 + `, "storage-credentials": "hush"}`:                 `wrong type in "storage-credentials"`,
		`{` + inS3 + `, "config": {"scan-planning-mode": "server"}}`:    "plans every scan itself",
		`{` + inS3 + `, "config": {"client.region": "x.invalid/"}}`:     "not a region's name",
		`{` + inS3 + `, "config": {"s3.endpoint": "https://a:hush@b"}}`: "s3.endpoint does not have the form",
	} {
		server.Intercept(answering(http.StatusOK, reply))
		err := loadOnce(t, c, orders)
		assert.FailsAs(t, err, fault.ErrInvalid, words)
		assert.Fails(t, err, "sales.orders")
		hides(t, err)
	}
}
