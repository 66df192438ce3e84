package catalog

import (
	"context"
	"iter"
	"strings"

	"github.com/rlfs/rlfs/internal/records"
)

// Object returns an object's record, or nil.
func (c *Catalog) Object(ctx context.Context, name string) (*ObjectRecord, error) {
	return get[ObjectRecord](ctx, c.kv, objectKey(name, objectPart))
}

// NamedObject is an object's record with its name. It embeds an [ObjectRecord].
type NamedObject struct {
	Name string
	*records.Object
}

// Objects yields the objects whose names start with prefix, in the order of a store's listing.
func (c *Catalog) Objects(ctx context.Context, prefix string) iter.Seq2[NamedObject, error] {
	return func(yield func(NamedObject, error) bool) {
		it := c.under(ctx, objectPrefix+prefix)
		for it.Next() {
			name, part := splitObjectKey(it.Key())
			if part != objectPart {
				continue
			}
			object, err := decode[ObjectRecord](it.Key(), it.Value())
			if !yield(NamedObject{Name: strings.Clone(name), Object: object}, err) {
				return
			}
		}

		if it.Err() != nil {
			yield(NamedObject{}, it.Err())
		}
	}
}

// Use is a file that has extents in an object.
type Use struct {
	Table, File uint64
	// Branch is the id of the branch that added the file, or zero.
	Branch uint64
}

// FileOf returns the record of a file that uses an object, also on a branch that has ended.
func (c *Catalog) FileOf(ctx context.Context, use Use) (*FileRecord, error) {
	if use.Branch == 0 {
		return c.MainLine().File(ctx, use.Table, use.File)
	}
	return c.MainLine().onBranch(&BranchRecord{Id: use.Branch}).File(ctx, use.Table, use.File)
}

// Uses returns up to limit of the files that use an object.
func (c *Catalog) Uses(ctx context.Context, object string, limit int) ([]Use, error) {
	var uses []Use
	prefix := objectKey(object, usePart)
	it := c.under(ctx, prefix)
	for len(uses) < limit && it.Next() {
		numbers := it.Key()[len(prefix):]
		uses = append(uses, Use{Table: readUnsigned(numbers), File: readUnsigned(lastNumber(numbers)), Branch: readUnsigned(string(it.Value()))})
	}
	if it.Err() != nil {
		return nil, it.Err()
	}
	return uses, nil
}
