package importer

import (
	"os"
	"testing"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/test/assert"
)

// Each case changes the source at a version that the first commit of a run does not reach.
func TestALaterRunFindsTheFilesThatItMayNeedBeforeItCommits(t *testing.T) {
	const late = versionsPerCommit + 10
	for _, c := range []struct {
		name   string
		change func(*scripted, *lakes.File)
		needed bool
	}{
		{name: "a column is widened", needed: true, change: func(s *scripted, _ *lakes.File) {
			s.define(0, late, numbered("id BIGINT"))
		}},
		{name: "the piece comes back", needed: true, change: func(s *scripted, file *lakes.File) {
			s.pieces[0].End = 2
			s.piece(0, from(late), file, nothing)
		}},
		{name: "the table comes back", needed: true, change: func(s *scripted, _ *lakes.File) {
			s.names[0][0].End = 2
			s.name(0, from(late), "t")
		}},
		{name: "the table is renamed", change: func(s *scripted, _ *lakes.File) {
			s.names[0][0].End = late
			s.name(0, from(late), "u")
		}},
		{name: "the columns stay the same", change: func(s *scripted, _ *lakes.File) {
			s.define(0, late, numbered("id INT"))
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := numbers(t, 1)
			file := s.ids(0, 2)
			s.piece(0, from(1), file, nothing)
			r := newRoot(t, s.duck)
			r.mustImport(s, &api.ImportRequest{})

			s.newest = late
			c.change(s, file)
			assert.NoError(t, os.Remove(file.Location.String()))
			_, err := r.tryImport(s, &api.ImportRequest{})
			if !c.needed {
				assert.NoError(t, err)
				return
			}
			assert.Fails(t, err, "is missing")
			assert.Equal(t, "the last version committed", r.current().Head.Import.Snapshot, 1)
		})
	}
}
