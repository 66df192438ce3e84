package importer

import (
	"testing"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/lakestest"
	"github.com/rlfs/rlfs/test/assert"
)

// The other tests mean little unless their source behaves as a real one must.
func TestTheScriptedSourceKeepsTheContract(t *testing.T) {
	s := newScripted(t, 4)
	s.name(0, during(0, 3), "t")
	s.name(0, from(3), "renamed")
	s.define(0, 0, numbered("id INT"))
	s.define(0, 2, numbered("key INT"))
	file := s.ids(0, 3)
	s.piece(0, during(1, 2), file, nothing)
	s.piece(0, from(2), file, lakes.Deletes{Positions: []int64{1}})

	s.name(1, during(1, 4), "u")
	s.define(1, 1, numbered("id INT"))
	s.define(1, 3, nil)
	s.piece(1, during(2, 4), s.ids(3, 4), nothing)

	assert.NoError(t, lakestest.Check(t.Context(), lakestest.Lake{
		Open:    func() (lakes.Source, error) { return s, nil },
		Renames: []lakestest.Rename{{Table: 0, Version: 2, From: "id", To: "key"}},
	}))
}
