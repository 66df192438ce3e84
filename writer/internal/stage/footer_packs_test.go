package stage

import (
	"bytes"
	"testing"

	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
)

func TestWhichFootersAreCopiedIntoAPack(t *testing.T) {
	for _, c := range []struct {
		name             string
		files            int
		size, footerSize int64
		isOld            bool
		// copied is how many of each file's last bytes are in the pack.
		copied int64
	}{
		{name: "too few", files: arrangedFiles - 1, size: 100 * page, footerSize: 100},
		{name: "with DuckDB's guess", files: arrangedFiles, size: 100*page + 7, footerSize: 100, copied: 4*page + 7},
		{name: "a footer longer than that", files: arrangedFiles, size: 100 * page, footerSize: 5*page + 1, copied: 6 * page},
		{name: "too small for the guess", files: arrangedFiles, size: 40 * page, footerSize: 100, copied: page},
		{name: "mostly footer", files: arrangedFiles, size: 40 * page, footerSize: 9 * page},
		{name: "stored by an earlier job", files: arrangedFiles, size: 100 * page, footerSize: 100, isOld: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			x := newFixture(t)
			files := make([]*File, c.files)
			contents := make([][]byte, c.files)
			for i := range files {
				files[i], contents[i] = x.laidOut(1, c.footerSize, c.size-c.footerSize)
				rig.Check(t, x.job.StoreTogether(t.Context(), files[i:i+1]))
			}
			job := x.job
			if c.isOld {
				job = x.job.NewJob()
				defer job.Close()
			}

			rig.Check(t, job.PackFooters(t.Context(), files))
			for i, f := range files {
				record := f.Record(0)
				assert.Equal(t, "the bytes in the pack", f.Size-record.Extents[0].Length, c.copied)
				assert.Equal(t, "the bytes held of its own object", record.Objects[0].Held, f.Size)
				assert.Equal(t, "its bytes are the same", bytes.Equal(x.bytesOf(f), contents[i]), true)
			}
		})
	}
}
