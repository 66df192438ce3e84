package catalog

import (
	"context"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/records"
)

// Name is a schema's, a table's or a view's name, with the snapshot that bound it.
type Name struct {
	Begin int64
	*records.Name
}

func (n Name) visibleAt(snapshot int64) bool {
	return n.Name != nil && n.Begin <= snapshot && (n.End == 0 || snapshot < n.End)
}

// Schema returns the schema of a name, in any case, at a snapshot, or nil.
func (c *Catalog) Schema(ctx context.Context, snapshot int64, name string) (*Name, error) {
	return c.bound(ctx, snapshot, schemaKey(name))
}

// Lookup returns the table or view of a name, in any case, at a snapshot, or nil.
func (c *Catalog) Lookup(ctx context.Context, snapshot int64, name names.Table) (*Name, error) {
	return c.bound(ctx, snapshot, nameKey(name))
}

func (c *Catalog) bound(ctx context.Context, snapshot int64, prefix string) (*Name, error) {
	item, err := first[records.Name](ctx, c.kv, prefix, descending(snapshot))
	if name := (Name{readDescending(item.suffix), item.record}); err == nil && name.visibleAt(snapshot) {
		return &name, nil
	}
	return nil, err
}

// Schemas lists the schemas at a snapshot.
func (c *Catalog) Schemas(ctx context.Context, snapshot int64) ([]Name, error) {
	return c.allBound(ctx, snapshot, schemaPrefix)
}

// Names lists a schema's tables and views at a snapshot.
func (c *Catalog) Names(ctx context.Context, snapshot int64, schema string) ([]Name, error) {
	return c.allBound(ctx, snapshot, namesKey(schema))
}

func (c *Catalog) allBound(ctx context.Context, snapshot int64, prefix string) (visible []Name, err error) {
	for item, err := range scan[records.Name](ctx, c.kv, prefix, "") {
		if err != nil {
			return nil, err
		}
		if name := (Name{readDescending(lastNumber(item.suffix)), item.record}); name.visibleAt(snapshot) {
			visible = append(visible, name)
		}
	}
	return visible, nil
}

// Member is a table or a view, with its whole name.
type Member struct {
	Name names.Table
	// Table is the id of a table, and zero for a view.
	Table uint64
	View  *records.View
}

// Members lists the tables and views of every schema at a snapshot.
func (c *Catalog) Members(ctx context.Context, snapshot int64) (members []Member, err error) {
	schemas, err := c.Schemas(ctx, snapshot)
	for i := 0; err == nil && i < len(schemas); i++ {
		var bound []Name
		bound, err = c.Names(ctx, snapshot, schemas[i].GetName())
		for _, name := range bound {
			members = append(members, Member{names.Table{Schema: schemas[i].GetName(), Name: name.GetName()}, name.TableId, name.View})
		}
	}
	return members, err
}
