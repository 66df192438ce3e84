package feed

import (
	"os"
	"sync/atomic"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/format/footer"
	"github.com/rlfs/rlfs/internal/model/schema"
)

// countingPass serves a scan that needs no column, and so has no filter. Its one batch has as many NULLs as the table
// has rows. If DuckDB scans that itself, it answers count(*) from the footer.
func (in *input) countingPass() engine.Pass {
	var isOver atomic.Bool
	next := func() (*engine.Batch, error) {
		wasOver := isOver.Swap(true)
		if wasOver {
			return nil, nil
		}
		return in.nulls()
	}
	return engine.Pass{Next: next, Close: func() {}}
}

// nulls makes one file, since DuckDB goes through the rows of several to count them.
func (in *input) nulls() (*engine.Batch, error) {
	const rowsAGroup = 1 << 30
	edit := footer.Edit{From: &footer.Footer{}, Columns: []*schema.Column{{Id: 1, Name: "nothing", Kind: schema.Boolean}}}
	for left := in.Rows; left > 0; left -= rowsAGroup {
		edit.Groups = append(edit.Groups, footer.Group{Rows: min(left, rowsAGroup)})
	}
	segments, _, err := edit.Apply()
	if err != nil {
		return nil, in.blame(err)
	}

	path := in.options.Dir.Name()
	if err := os.WriteFile(path, segments[0].Bytes, 0o600); err != nil { // all its bytes are new, so they are one segment
		return nil, in.blame(err)
	}
	return &engine.Batch{Paths: []string{path}, Rows: in.Rows, Release: func() { discard(path) }}, nil
}

// discard deletes a copy. One that cannot be deleted goes with its folder.
func discard(path string) { _ = os.Remove(path) }
