package lakes

import (
	"context"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Reopening is the Lake at some place, of whichever kind that is. It opens the place afresh once its lake has gone.
type Reopening struct {
	open func(context.Context) (Lake, error)
	// lake is nil while none is open.
	lake Lake
}

// NewReopening takes the lake that is there now if that is open, and otherwise nil.
func NewReopening(lake Lake, open func(context.Context) (Lake, error)) *Reopening {
	return &Reopening{lake: lake, open: open}
}

// Look opens the lake if need be.
func (r *Reopening) Look(ctx context.Context) (State, error) {
	if r.lake != nil {
		state, err := r.lake.Look(ctx)
		if !fault.NotFound.Is(err) {
			return state, err
		}
		r.Close(ctx)
	}

	opened, err := r.open(ctx)
	if err != nil {
		return nil, err
	}
	r.lake = opened
	return opened.Look(ctx)
}

// Close closes the lake that is open, if any.
func (r *Reopening) Close(ctx context.Context) {
	if r.lake != nil {
		r.lake.Close(context.WithoutCancel(ctx))
		r.lake = nil
	}
}
