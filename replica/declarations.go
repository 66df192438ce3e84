package replica

import (
	"fmt"
	"sync"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/job/query"
)

// declarations remember the views in the engine by which SQL finds the lake's tables and views under their names.
type declarations struct {
	// mu guards definitions. It also orders the making of views, which DuckDB would otherwise report as conflicts.
	mu          sync.Mutex
	definitions map[string]string
}

// ensure calls create, unless the name stands for that definition already.
func (d *declarations) ensure(s *engine.Session, name query.Name, definition string, create func() error) error {
	name.Table = name.Fold()
	key := name.String()
	definition = fmt.Sprint(s.Generation, definition) // an engine that has been restarted has no views

	d.mu.Lock()
	defer d.mu.Unlock()
	if d.definitions[key] == definition {
		return nil
	}

	if err := create(); err != nil {
		return err
	}
	d.definitions[key] = definition
	return nil
}
