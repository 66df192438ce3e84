package mirror

import (
	"path/filepath"
	"testing"

	"github.com/rlfs/rlfs/internal/storage/onefile"
	"github.com/rlfs/rlfs/test/assert"
)

func TestATemporaryMirrorOutlastsALongIntake(t *testing.T) {
	s := &shelf{isTemporary: true, mirrors: map[*mirror]bool{}}
	m := &mirror{shelf: s, file: assert.Must(onefile.Open(filepath.Join(t.TempDir(), "mirror"), true, nil))}
	unread := usage{mirror: m, idle: 2 * idleAfter}

	m.writing.Lock()
	s.tendOne(unread)
	assert.Equal(t, "lost during the intake", m.isLost.Load(), false)

	m.writing.Unlock()
	s.tendOne(unread)
	assert.Equal(t, "lost afterwards", m.isLost.Load(), true)
}
