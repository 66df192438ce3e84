package e2e

import (
	"fmt"
	"testing"
)

func TestRandomHistoriesAgreeAsDeltaTables(t *testing.T) {
	eachHistory(t, 301, 2, func(h *history) {
		readers := startDeltaReaders(h.m, 6)
		mount := h.m.Mount("lake")
		for range 12 {
			h.step()
			h.duck.Same(mount.Parquet("@head/main/t/data"), fmt.Sprint("s", h.head))
			readers.check(mount.Path("@head/main/t"))
		}
	})
}
