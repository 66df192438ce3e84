package rig

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// RESTOptions choose among what Iceberg's OpenAPI spec leaves to a catalog.
type RESTOptions struct {
	// Token and Credential, which is id:secret, are what it accepts. With neither, it accepts anyone.
	Token, Credential string
	// TokenSeconds is how long it says that a token from OAuth lasts.
	TokenSeconds int
	// PageSize is the most names in a page. Zero stands for no paging.
	PageSize int
	// Separator replaces 0x1F between the levels of a namespace.
	Separator string
	// Defaults go in its configuration.
	Defaults map[string]string
	// Plain makes it send no ETag and no list of endpoints, and refuse HEAD.
	Plain bool
	// Vend returns the fields to add to a table's load for a client that asks for credentials.
	Vend func(table string) map[string]any
}

// RESTCatalog is the reading part of an Iceberg REST catalog, made from the OpenAPI spec. It serves one warehouse, W.
type RESTCatalog struct {
	// Endpoint is the server's URL, and Source is the catalog's for rlfs.
	Endpoint, Source string
	options          RESTOptions
	routes           *http.ServeMux

	// mu guards the rest.
	mu sync.Mutex
	// namespaces are by their levels, with the separator between, and then by the tables' names.
	namespaces map[string]map[string]restTable
	commits    int
	tokens     map[string]bool
	requests   []string
	intercept  func(http.ResponseWriter, *http.Request) bool
}

type restTable struct {
	metadata string
	commit   int
}

// NewRESTCatalog starts an empty catalog.
func NewRESTCatalog(t T, options RESTOptions) *RESTCatalog {
	if options.Separator == "" {
		options.Separator = "\x1f"
	}
	c := &RESTCatalog{options: options, routes: http.NewServeMux(), namespaces: map[string]map[string]restTable{}, tokens: map[string]bool{}}

	const namespaces = "GET /api/v1/catalogs/W/namespaces"
	c.routes.HandleFunc("POST /api/v1/oauth/tokens", c.issueToken)
	c.routes.HandleFunc("GET /api/v1/config", c.signedIn(c.config))
	c.routes.HandleFunc(namespaces, c.signedIn(c.listNamespaces))
	c.routes.HandleFunc(namespaces+"/{namespace}", c.signedIn(c.loadNamespace))
	c.routes.HandleFunc(namespaces+"/{namespace}/tables", c.signedIn(c.listTables))
	c.routes.HandleFunc(namespaces+"/{namespace}/tables/{table}", c.signedIn(c.loadTable))

	server := httptest.NewUnstartedServer(c)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.Start()
	t.Cleanup(func() { server.Config.Close() })

	c.Endpoint = server.URL
	c.Source = "iceberg+" + server.URL + "/api?warehouse=W"
	return c
}

// Put makes or replaces a table, given as its namespace's levels and then its name.
func (c *RESTCatalog) Put(metadata string, path ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var namespace string
	for depth := 1; depth < len(path); depth++ {
		namespace = strings.Join(path[:depth], c.options.Separator)
		if c.namespaces[namespace] == nil {
			c.namespaces[namespace] = map[string]restTable{}
		}
	}

	c.commits++
	c.namespaces[namespace][path[len(path)-1]] = restTable{metadata: metadata, commit: c.commits}
}

// Drop removes a table.
func (c *RESTCatalog) Drop(path ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := len(path) - 1
	delete(c.namespaces[strings.Join(path[:last], c.options.Separator)], path[last])
}

// Intercept is as for a Bucket.
func (c *RESTCatalog) Intercept(intercept func(http.ResponseWriter, *http.Request) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.intercept = intercept
}

// Take returns the requests since the last call, such as "GET namespaces/a/tables/t vended". They have no query.
func (c *RESTCatalog) Take() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	requests := c.requests
	c.requests = nil
	return requests
}

func (c *RESTCatalog) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path := strings.TrimPrefix(r.URL.EscapedPath(), "/api/v1/")
	request := r.Method + " " + strings.TrimPrefix(path, "catalogs/W/")
	if r.Header.Get("If-None-Match") != "" {
		request += " if-changed"
	}
	if asksForCredentials(r) {
		request += " vended"
	}

	c.mu.Lock()
	c.requests = append(c.requests, request)
	intercept := c.intercept
	c.mu.Unlock()
	if intercept != nil {
		answered := intercept(w, r)
		if answered {
			return
		}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.routes.ServeHTTP(w, r)
}

func asksForCredentials(r *http.Request) bool {
	return strings.Contains(r.Header.Get("X-Iceberg-Access-Delegation"), "vended-credentials")
}

// RefuseREST answers as a catalog does with an error. It returns true, for a function given to Intercept to return.
func RefuseREST(w http.ResponseWriter, status int, kind, message string) bool {
	answerJSON(w, status, map[string]any{"error": map[string]any{"code": status, "type": kind, "message": message}})
	return true
}

func answerJSON(w http.ResponseWriter, status int, reply any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(reply) // the client may have gone
}

func (c *RESTCatalog) config(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Get("warehouse") != "W" {
		RefuseREST(w, http.StatusNotFound, "NoSuchWarehouseException", "no such warehouse")
		return
	}

	overrides := map[string]string{"prefix": "catalogs/W"}
	if c.options.Separator != "\x1f" {
		overrides["namespace-separator"] = fmt.Sprintf("%%%X", c.options.Separator)
	}
	reply := map[string]any{"defaults": c.options.Defaults, "overrides": overrides}
	if !c.options.Plain {
		reply["endpoints"] = []string{"HEAD /v1/{prefix}/namespaces/{namespace}/tables/{table}"}
	}
	answerJSON(w, http.StatusOK, reply)
}

func (c *RESTCatalog) listNamespaces(w http.ResponseWriter, r *http.Request) {
	parent := r.URL.Query().Get("parent")
	var children []any
	for _, name := range slices.Sorted(maps.Keys(c.namespaces)) {
		levels := strings.Split(name, c.options.Separator)
		if strings.Join(levels[:len(levels)-1], c.options.Separator) == parent {
			children = append(children, levels)
		}
	}
	c.answerPage(w, r, "namespaces", children)
}

func (c *RESTCatalog) loadNamespace(w http.ResponseWriter, r *http.Request) {
	answerJSON(w, http.StatusOK, map[string]any{"namespace": c.levelsIn(r)})
}

func (c *RESTCatalog) levelsIn(r *http.Request) []string {
	return strings.Split(r.PathValue("namespace"), c.options.Separator)
}

func (c *RESTCatalog) listTables(w http.ResponseWriter, r *http.Request) {
	var tables []any
	for _, name := range slices.Sorted(maps.Keys(c.namespaces[r.PathValue("namespace")])) {
		tables = append(tables, map[string]any{"namespace": c.levelsIn(r), "name": name})
	}
	c.answerPage(w, r, "identifiers", tables)
}

// answerPage goes backwards, since the spec promises no order.
func (c *RESTCatalog) answerPage(w http.ResponseWriter, r *http.Request, field string, items []any) {
	slices.Reverse(items)
	if c.options.PageSize == 0 || !r.URL.Query().Has("pageToken") {
		answerJSON(w, http.StatusOK, map[string]any{field: items})
		return
	}

	const opaque = "+/= &"
	start, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Query().Get("pageToken"), opaque))
	end := min(start+c.options.PageSize, len(items))
	reply := map[string]any{field: items[min(start, end):end], "next-page-token": nil}
	if end < len(items) {
		reply["next-page-token"] = opaque + strconv.Itoa(end)
	}
	answerJSON(w, http.StatusOK, reply)
}

func (c *RESTCatalog) loadTable(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("table")
	table, exists := c.namespaces[r.PathValue("namespace")][name]
	etag := fmt.Sprintf(`W/"%d"`, table.commit)
	switch {
	case r.Method == http.MethodHead && c.options.Plain:
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	case !exists:
		RefuseREST(w, http.StatusNotFound, "NoSuchTableException", "no such table")
		return
	case r.Method == http.MethodHead:
		w.WriteHeader(http.StatusNoContent)
		return
	case r.Header.Get("If-None-Match") == etag:
		w.WriteHeader(http.StatusNotModified)
		return
	}

	reply := map[string]any{"metadata": json.RawMessage(table.metadata)}
	if c.options.Vend != nil && asksForCredentials(r) {
		maps.Copy(reply, c.options.Vend(name))
	}
	if !c.options.Plain {
		w.Header().Set("ETag", etag)
	}
	answerJSON(w, http.StatusOK, reply)
}
