// Package icebergrest reads the tables of an Iceberg REST catalog, with the credentials that it vends for them.
//
// Its errors wrap store.ErrUnavailable for an outage, and store.ErrDenied for a token or a right that is lacking.
package icebergrest

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/lakes"
)

// catalog is the Warehouse. Nothing in it changes after New.
type catalog struct {
	*client
	access  lakes.Access
	address address
	// shown is the address for messages.
	shown string

	defaults, overrides properties
	// namespacesURL is what all paths but that of the configuration start with.
	namespacesURL string
	// separator goes between the levels of a namespace.
	separator string
	// hasHead is set if the catalog says whether a table exists without loading it.
	hasHead bool

	// life ends at Close, and with it the renewals that run in the background.
	life context.Context
	end  context.CancelFunc
}

// New connects to the catalog at iceberg+https://host/path?warehouse=W, and reads its configuration.
func New(ctx context.Context, access lakes.Access, text string) (lakes.Warehouse, error) {
	parsed, err := parseAddress(text)
	if err != nil {
		return nil, err
	}
	c := &catalog{access: access, address: parsed, shown: Redact(text)}

	web := newHTTPClient()
	signIn, err := newLogin(parsed, web)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.shown, err)
	}
	c.client = &client{http: web, login: signIn, patience: access.Places.Root.Patience, maxReply: access.Memory / 2}

	c.life, c.end = context.WithCancel(context.Background())
	if err := c.configure(ctx); err != nil {
		c.Close(ctx)
		return nil, fmt.Errorf("%s: %w", c.shown, err)
	}
	return c, nil
}

func (c *catalog) Close(context.Context) {
	c.end()
	c.http.CloseIdleConnections()
}

func (c *catalog) configure(ctx context.Context) error {
	query := url.Values{}
	if c.address.warehouse != "" {
		query.Set("warehouse", c.address.warehouse)
	}
	var config struct {
		Defaults, Overrides properties
		Endpoints           []string
	}
	err := c.getJSON(ctx, request{url: c.address.base.String() + "/v1/config", query: query}, &config)
	if hasStatus(err, http.StatusBadRequest, http.StatusNotFound) {
		return fmt.Errorf("%w; check ?warehouse=, and that the URL's path is all that comes before /v1/config", err)
	}
	if err != nil {
		return err
	}

	given := properties{}
	if c.address.prefix != "" {
		given["prefix"] = c.address.prefix
	}
	settings := merge(config.Defaults, given, config.Overrides)

	c.defaults = config.Defaults
	c.overrides = config.Overrides
	c.namespacesURL = c.baseURL(config.Overrides["uri"]) + "/v1" + prefixPath(settings["prefix"]) + "/namespaces"
	c.separator = separatorOf(settings["namespace-separator"])
	c.hasHead = slices.Contains(config.Endpoints, "HEAD /v1/{prefix}/namespaces/{namespace}/tables/{table}")
	return nil
}

// baseURL lets a catalog move its clients to another path, but not to another server, which would get the token.
func (c *catalog) baseURL(override string) string {
	moved, err := url.Parse(override)
	if err != nil || origin(moved) != origin(c.address.base) {
		return c.address.base.String()
	}
	return origin(moved) + strings.TrimRight(moved.EscapedPath(), "/")
}

// prefixPath spells a prefix in a path. A prefix may have several segments, and some catalogs send it escaped.
func prefixPath(prefix string) string {
	_, err := url.PathUnescape(prefix)
	isEscaped := err == nil

	var path strings.Builder
	for segment := range strings.FieldsFuncSeq(prefix, func(r rune) bool { return r == '/' }) {
		segment = url.PathEscape(segment)
		if isEscaped {
			segment = strings.ReplaceAll(segment, "%25", "%")
		}
		path.WriteString("/" + segment)
	}
	return path.String()
}

func separatorOf(escaped string) string {
	separator, err := url.PathUnescape(escaped)
	if err != nil || separator == "" {
		return "\x1f"
	}
	return separator
}

// escape spells a name as a segment that means the same to servers that decode paths, and to those that decode forms.
func escape(name string) string { return strings.ReplaceAll(url.QueryEscape(name), "+", "%20") }

func (c *catalog) namespaceURL(n namespace) string {
	return c.namespacesURL + "/" + escape(strings.Join(n, c.separator))
}

func (c *catalog) tableURL(n namespace, table string) string {
	return c.namespaceURL(n) + "/tables/" + escape(table)
}
