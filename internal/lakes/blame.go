package lakes

import (
	"context"
	"errors"
	"regexp"

	"github.com/rlfs/rlfs/internal/engine"
)

var machineIsFull = regexp.MustCompile("No space left|Too many open files")

// IsFileAtFault reports whether the engine failed because of the file that it was given, rather than because of
// its own memory, a restart, the machine or a call that was cancelled. Only then is the file to be called damaged.
func IsFileAtFault(ctx context.Context, err error) bool {
	if err == nil || ctx.Err() != nil {
		return false
	}
	isEngineAtFault := errors.Is(err, engine.ErrMemory) || errors.Is(err, engine.ErrRestarted)
	return !isEngineAtFault && !machineIsFull.MatchString(err.Error())
}
