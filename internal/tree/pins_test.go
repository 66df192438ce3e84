package tree

import (
	"context"
	"testing"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func (r reader) keys(ctx context.Context, prefix string) (keys string) {
	r.t.Helper()
	rig.Check(r.t, r.tree.Nodes.Crawl(ctx, vfs.Crawl{Prefix: prefix, Visit: func(item vfs.Item) error {
		keys += item.Key + "\n"
		return nil
	}}))
	return keys
}

func TestPinsHoldTheLiveTreeStillForAnotherProcess(t *testing.T) {
	lake := shop(t)
	first := vfs.WithPins(ctx, nil)
	before := read(t, lake).keys(first, "")

	lake.Apply(`{"drop": {"table": "cities"}}`)
	lake.Apply(`{"rename": {"table": "orders", "new_name": "sales"}}`)

	other := read(t, lake)
	assert.Equal(t, "the keys", other.keys(vfs.WithPins(ctx, vfs.PinsIn(first).Notes()), ""), before)
	assert.Equal(t, "they are the same without pins", other.keys(ctx, "") == before, false)
}
