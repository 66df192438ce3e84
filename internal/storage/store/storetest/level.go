package storetest

import (
	"context"
	"strings"

	"github.com/rlfs/rlfs/internal/storage/store"
)

// ListLevel implements store.Backend. Its token is the last name of the page before.
func (m *Memory) ListLevel(_ context.Context, folder, token string, limit int) (level store.Level, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()

	last := token
	m.objects.Ascend(folder+token, func(key string, o object) bool {
		rest, inside := strings.CutPrefix(key, folder)
		if !inside {
			return false
		}
		name := strings.SplitAfterN(rest, "/", 2)[0]
		if name == last {
			return true
		}
		if len(level.Objects)+len(level.Folders) == limit {
			level.Next = last
			return false
		}

		last = name
		if name == rest {
			level.Objects = append(level.Objects, o.Info)
		} else {
			level.Folders = append(level.Folders, folder+name)
		}
		return true
	})
	return level, nil
}

// ListLevel implements store.Backend.
func (f *Faulty) ListLevel(ctx context.Context, folder, token string, limit int) (store.Level, error) {
	level, _, err := send(ctx, f, func() (store.Level, error) { return f.Backend.ListLevel(ctx, folder, token, limit) })
	return level, err
}
