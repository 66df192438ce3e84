package lakes_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/test/assert"
)

func TestAFileIsBlamedOnlyForItsOwnFaults(t *testing.T) {
	damage := errors.New("No magic bytes found at end of file")
	assert.Equal(t, "damage", lakes.IsFileAtFault(t.Context(), damage), true)

	for _, err := range []error{nil, engine.ErrMemory, engine.ErrRestarted, errors.New("IO Error: Too many open files")} {
		assert.Equal(t, fmt.Sprint(err), lakes.IsFileAtFault(t.Context(), err), false)
	}

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Equal(t, "a cancelled call", lakes.IsFileAtFault(cancelled, damage), false)
}
