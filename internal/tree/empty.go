package tree

import (
	"context"
	"errors"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

// emptyFile is what stands in a folder that has no rows, so that a reader still learns the columns.
// It is not stored. Its name follows from its bytes, and its number is zero, which no stored file has.
func emptyFile(columns []*schema.Column) (catalog.FileID, []byte, error) {
	data, err := footer.Constant(columns, nil, 0)
	if err != nil {
		return catalog.FileID{}, nil, err
	}
	return catalog.FileID{Nonce: xxhash.Sum64(data)}, data, nil
}

func isEmptyFile(id catalog.FileID) bool { return id.Number == 0 }

// emptyNode returns the empty file of some columns, if that has the wanted id.
// It needs no Version, since a file with other bytes has another name.
func emptyNode(columns []*schema.Column, wanted catalog.FileID, modified time.Time) (vfs.Node, error) {
	id, data, err := emptyFile(columns)
	if err != nil {
		return nil, err
	}
	if id != wanted {
		return nil, errNoEntry
	}
	return &vfs.Text{ModTime: modified, Page: vfs.Constant(data)}, nil
}

// anyEmptyFile finds the empty file of any columns that a table has, or has had.
func anyEmptyFile(ctx context.Context, part snapshots.Part, id catalog.FileID, modified time.Time) (vfs.Node, error) {
	node, err := emptyNode(part.Definition.Columns, id, modified)
	if !errors.Is(err, errNoEntry) {
		return node, err
	}

	definitions, err := part.Definitions(ctx)
	if err != nil {
		return nil, err
	}
	for _, definition := range definitions {
		node, err := emptyNode(definition.Columns, id, modified)
		if !errors.Is(err, errNoEntry) {
			return node, err
		}
	}
	return nil, errNoEntry
}
