package snapshots

import (
	"testing"

	"github.com/rlfs/rlfs/internal/foreign"
	"github.com/rlfs/rlfs/test/assert"
)

type mortalMirror struct {
	foreign.Mirror
	isLost bool
}

func (m *mortalMirror) IsLost() bool { return m.isLost }

func TestARootForgetsItsLostMirrors(t *testing.T) {
	root := &Root{mirrors: map[foreign.Mirror]*Root{}}
	lasting := &mortalMirror{}
	first := root.rootOf(lasting)
	for range 10 {
		passing := &mortalMirror{}
		root.rootOf(passing)
		passing.isLost = true
	}

	assert.Equal(t, "mirrors: the lasting one and the last", len(root.mirrors), 2)
	assert.Equal(t, "the lasting one keeps its root", root.rootOf(lasting) == first, true)
}
