package footer

import (
	"bytes"

	"github.com/rlfs/rlfs/internal/model/schema"
)

// A chunk can have two pairs of bounds. The older pair was compared as signed numbers or signed
// bytes, whatever the type. The newer pair, and the page index, are in the order that the footer's
// column_orders gives, and mean nothing without it. DuckDB prunes by either pair regardless, so
// undefined bounds are taken out as the footer is read, and such a file is served with a new footer.

// readOrders keeps the footer's column_orders, if it has one for each leaf.
func (f *Footer) readOrders() {
	var orders [][]byte
	for order := range f.meta.list(fileColumnOrders) {
		if len(orders) == f.leaves {
			return
		}
		orders = append(orders, order)
	}
	if len(orders) == f.leaves {
		f.orders = orders
	}
}

// hasOrder reports whether a leaf's newer bounds are in the order of its type.
func (f *Footer) hasOrder(leaf int) bool {
	if f.orders == nil {
		return false
	}
	order := parseObject(f.orders[leaf])
	return order.has(orderOfType) || order.has(orderTotal)
}

// sortsAsSigned reports whether the older bounds of a leaf are in the order of its type.
func (f *Footer) sortsAsSigned(c *schema.Column) bool {
	physical := f.forms[c].physical
	return physical != typeBytes && physical != typeFixed && !schema.IsUnsigned(c)
}

// withoutUndefinedBounds returns a chunk's fields without the bounds that could mislead a reader,
// and whether there were any.
func (f *Footer) withoutUndefinedBounds(fields, meta object, c *schema.Column) (object, bool) {
	stats := meta.object(metaStats)
	hasNewer := stats.has(statsMin) || stats.has(statsMax)
	if hasNewer && f.hasOrder(f.forms[c].leaf) {
		return fields, false
	}

	oldMin, oldMax := stats.bytes(statsOldMin), stats.bytes(statsOldMax)
	olderHold := f.sortsAsSigned(c) || bytes.Equal(oldMin, oldMax) // one value is in any order
	newerAgree := oldMin != nil && bytes.Equal(stats.bytes(statsMin), oldMin) && bytes.Equal(stats.bytes(statsMax), oldMax)
	newerHold := !hasNewer || newerAgree
	if olderHold && newerHold {
		return fields, false
	}

	stats = stats.without(statsMin, statsMax)
	if !olderHold {
		stats = stats.without(statsOldMin, statsOldMax)
	}
	meta = meta.with(nested(metaStats, stats...))
	return fields.without(chunkColumnIndex, chunkColumnIndexLength).with(nested(chunkMeta, meta...)), true
}
