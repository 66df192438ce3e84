package icebergrest

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/iceberg"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

func (c *catalog) Tables(ctx context.Context, schema string) ([]string, error) {
	n, err := c.levelsOf(ctx, schema)
	if err != nil {
		return nil, err
	}
	return c.tablesIn(ctx, n)
}

func (c *catalog) tablesIn(ctx context.Context, n namespace) ([]string, error) {
	listed, err := c.list(ctx, c.namespaceURL(n)+"/tables", url.Values{})
	if isAbsence(err) {
		return nil, c.noNamespace(n.schema())
	}
	if err != nil {
		return nil, fmt.Errorf("list the tables of %s in %s: %w", n.schema(), c.shown, err)
	}

	var tables []string
	for _, table := range listed.Identifiers {
		if !canSpell(table.Name) {
			c.access.Notice("the table %q in %s is left out, since no URL can name it", table.Name, n.schema())
			continue
		}
		tables = append(tables, table.Name)
	}
	slices.Sort(tables)
	return slices.Compact(tables), nil
}

func (c *catalog) FindTable(ctx context.Context, name names.Table) (names.Table, error) {
	n, err := c.levelsOf(ctx, name.Schema)
	if err != nil {
		return names.Table{}, err
	}
	exists, err := c.probeTable(ctx, n, name.Name)
	if err != nil {
		return names.Table{}, fmt.Errorf("find the table %s in %s: %w", name, c.shown, err)
	}
	if exists {
		return names.Table{Schema: n.schema(), Name: name.Name}, nil
	}

	n, err = c.findNamespace(ctx, name.Schema)
	if err != nil {
		return names.Table{}, err
	}
	tables, err := c.tablesIn(ctx, n)
	if err != nil {
		return names.Table{}, err
	}
	found := indexOfName(tables, func(table string) string { return table }, name.Name)
	if found < 0 {
		return names.Table{}, c.noTable(name)
	}
	return names.Table{Schema: n.schema(), Name: tables[found]}, nil
}

func (c *catalog) probeTable(ctx context.Context, n namespace, table string) (bool, error) {
	if !canSpell(table) {
		return false, nil
	}
	if c.hasHead {
		return c.probe(ctx, request{method: http.MethodHead, url: c.tableURL(n, table)})
	}
	return c.probe(ctx, request{url: c.tableURL(n, table), query: withoutHistory()})
}

// withoutHistory asks for a table's metadata with only the snapshots that a branch or a tag names.
func withoutHistory() url.Values { return url.Values{"snapshots": {"refs"}} }

func (c *catalog) noTable(name names.Table) error {
	return fault.NotFound.Errorf("%s has no table %s", c.shown, name)
}

func (c *catalog) Open(ctx context.Context, name names.Table) (lakes.Lake, error) {
	t, err := c.openTable(ctx, name)
	if err != nil {
		return nil, err
	}
	return iceberg.InCatalog(c.access, name, t.load), nil
}

func (c *catalog) openTable(ctx context.Context, name names.Table) (*table, error) {
	n, err := c.levelsOf(ctx, name.Schema)
	if err != nil {
		return nil, err
	}
	if !canSpell(name.Name) {
		return nil, c.noTable(name)
	}
	return &table{catalog: c, name: name, url: c.tableURL(n, name.Name)}, nil
}
