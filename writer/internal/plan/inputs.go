package plan

import (
	"context"
	"slices"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/format/rows"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// input is a file of a request, with its position there.
type input struct {
	stage.Input
	position int
}

// open finds a mutation's files, and leaves out those that may be empty and are.
func (p *Plan) open(ctx context.Context, files []*api.File, read *api.ReadOptions, inputs Inputs) ([]input, error) {
	options, err := ReadOptions(read)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fault.Usage.Errorf("there are no files to add")
	}

	opened, err := remember(p.memory, p.openKey(), func() ([]input, error) {
		opened := make([]input, len(files))
		err := p.job.Each(ctx, "finding files", len(files), func(ctx context.Context, i int) (err error) {
			opened[i].position = i
			opened[i].Input, err = openOne(ctx, files[i], options, inputs)
			return err
		})
		return opened, err
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(opened), func(f input) bool { return f.File == nil }), nil
}

// openOne returns an input with no file for a part that is empty, and may be.
func openOne(ctx context.Context, file *api.File, options rows.Options, inputs Inputs) (stage.Input, error) {
	in, err := inputs.Open(ctx, file)
	if err != nil {
		return in, err
	}
	in.Options = options
	if options.NoPathKeys {
		in.Constants = nil
	}
	if !file.MayBeEmpty {
		return in, nil
	}

	empty, err := in.IsEmpty()
	if err != nil {
		return in, err
	}
	if empty {
		in.File = nil
	}
	return in, nil
}
