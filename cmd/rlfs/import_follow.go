package main

import (
	"context"
	"slices"
	"time"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer"
)

// follower imports a source again and again.
type follower struct {
	*app
	session  *writer.Session
	request  *api.ImportRequest
	interval time.Duration
	// told are the notices that have been printed, and trouble is the last failure, if the import after it has not worked.
	told    []string
	trouble string
}

// run returns when it is interrupted, or at a failure that waiting cannot mend.
func (f *follower) run(ctx context.Context) error {
	rest := f.interval
	for {
		select {
		case <-time.After(rest):
		case <-ctx.Done():
			return nil
		}

		began := time.Now()
		imported, err := f.once(ctx)
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}

		rest = f.interval
		if imported == 0 { // a large warehouse must not be listed all the time
			rest = max(rest, 4*time.Since(began))
		}
	}
}

func (f *follower) once(ctx context.Context) (imported int64, err error) {
	response, err := f.session.Import(ctx, f.request)
	mayPass := fault.Failed.Is(err) || fault.NotFound.Is(err) // as in an outage, or while a table is being replaced
	if mayPass && ctx.Err() == nil {
		f.warnOnce(err)
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	f.trouble = ""

	notices := response.Notices
	response.Notices = slices.DeleteFunc(slices.Clone(notices), func(notice string) bool { return slices.Contains(f.told, notice) })
	if response.Imported > 0 { // only then are the notices all that still hold
		f.told = notices
	} else {
		f.told = append(f.told, response.Notices...)
	}

	hasNews := response.Imported > 0 || len(response.Notices) > 0 // a new table that is left out makes no snapshot
	if !hasNews {
		return 0, nil
	}
	return response.Imported, f.reportImport(response)
}

func (f *follower) warnOnce(err error) {
	if err.Error() != f.trouble {
		f.trouble = err.Error()
		f.logger.Warn("the import failed, and is tried again", "error", err)
	}
}
