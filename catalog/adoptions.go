package catalog

import (
	"context"
	"iter"
	"strings"

	"github.com/rlfs/rlfs/internal/records"
)

// Adopted is an object that a table has taken in. It embeds an [AdoptionRecord].
type Adopted struct {
	Object string
	*records.Adoption
}

// hasReplaced reports whether all the table's rows were replaced after an adoption, whose record then no longer counts.
func (t *Table) hasReplaced(adoption *AdoptionRecord) bool { return adoption.Snapshot < t.AdoptedSince }

// Adoption returns the record of a table's taking in an object, or nil if the table does not have it.
func (c *Catalog) Adoption(ctx context.Context, table *Table, object string) (*AdoptionRecord, error) {
	adoption, err := get[AdoptionRecord](ctx, c.kv, tableKey(table.ID, adoptionPart)+object)
	if err != nil {
		return nil, err
	}
	if adoption == nil || table.hasReplaced(adoption) {
		return nil, nil
	}
	return adoption, nil
}

// Adoptions yields a table's adopted objects whose names start with prefix, in the order of a store's listing.
func (c *Catalog) Adoptions(ctx context.Context, table *Table, prefix string) iter.Seq2[Adopted, error] {
	return func(yield func(Adopted, error) bool) {
		for item, err := range scan[AdoptionRecord](ctx, c.kv, tableKey(table.ID, adoptionPart)+prefix, "") {
			if err != nil {
				yield(Adopted{}, err)
				return
			}
			if table.hasReplaced(item.record) {
				continue
			}
			if !yield(Adopted{Object: prefix + item.suffix, Adoption: item.record}, nil) {
				return
			}
		}
	}
}

// AdoptedBetween returns the objects that a table took in after one snapshot, up to another.
func (c *Catalog) AdoptedBetween(ctx context.Context, table uint64, after, upTo int64) ([]string, error) {
	var objects []string
	for item, err := range scan[AdoptionRecord](ctx, c.kv, tableKey(table, adoptionPart), "") {
		if err != nil {
			return nil, err
		}
		if item.record.Snapshot > after && item.record.Snapshot <= upTo {
			objects = append(objects, strings.Clone(item.suffix))
		}
	}
	return objects, nil
}
