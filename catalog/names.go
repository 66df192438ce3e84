package catalog

import (
	"context"

	"github.com/rlfs/rlfs/internal/records"
)

// Name is a schema's, a table's or a view's name, with the snapshot that bound it. It embeds a [NameRecord].
type Name struct {
	Begin int64
	*records.Name
}

func nameOf(item keyed[*NameRecord]) Name {
	return Name{Begin: readDescending(lastNumber(item.suffix)), Name: item.record}
}

func (n Name) visibleAt(snapshot int64) bool {
	hasEnded := n.End != 0 && n.End <= snapshot
	return n.Begin <= snapshot && !hasEnded
}

// Schema returns the schema of a name, in any case, at a snapshot, or nil.
func (c *Catalog) Schema(ctx context.Context, snapshot int64, name string) (*Name, error) {
	return c.bound(ctx, snapshot, schemaKey(name))
}

// Lookup returns the table or view of a name, in any case, at a snapshot, or nil.
func (c *Catalog) Lookup(ctx context.Context, snapshot int64, name TableName) (*Name, error) {
	return c.bound(ctx, snapshot, nameKey(name))
}

// bound returns what one name, given as the prefix of its keys, stands for at a snapshot, or nil.
func (c *Catalog) bound(ctx context.Context, snapshot int64, prefix string) (*Name, error) {
	item, err := first[NameRecord](ctx, c.kv, prefix, descending(snapshot))
	if err != nil || item.record == nil {
		return nil, err
	}

	name := nameOf(item)
	if !name.visibleAt(snapshot) {
		return nil, nil
	}
	return &name, nil
}

// Schemas lists the schemas at a snapshot.
func (c *Catalog) Schemas(ctx context.Context, snapshot int64) ([]Name, error) {
	return c.allBound(ctx, snapshot, schemaPrefix)
}

// Names lists a schema's tables and views at a snapshot.
func (c *Catalog) Names(ctx context.Context, snapshot int64, schema string) ([]Name, error) {
	return c.allBound(ctx, snapshot, namesKey(schema))
}

func (c *Catalog) allBound(ctx context.Context, snapshot int64, prefix string) ([]Name, error) {
	var visible []Name
	for item, err := range scan[NameRecord](ctx, c.kv, prefix, "") {
		if err != nil {
			return nil, err
		}
		if name := nameOf(item); name.visibleAt(snapshot) {
			visible = append(visible, name)
		}
	}
	return visible, nil
}

// Member is a table or a view, with its whole name.
type Member struct {
	Name TableName
	// Table is the id of a table, and zero for a view.
	Table uint64
	View  *View
}

// Members lists the tables and views of every schema at a snapshot.
func (c *Catalog) Members(ctx context.Context, snapshot int64) ([]Member, error) {
	schemas, err := c.Schemas(ctx, snapshot)
	if err != nil {
		return nil, err
	}

	var members []Member
	for _, schema := range schemas {
		inSchema, err := c.Names(ctx, snapshot, schema.GetName())
		if err != nil {
			return nil, err
		}
		for _, bound := range inSchema {
			name := TableName{Schema: schema.GetName(), Name: bound.GetName()}
			members = append(members, Member{Name: name, Table: bound.TableId, View: bound.View})
		}
	}
	return members, nil
}
