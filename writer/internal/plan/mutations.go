package plan

import (
	"context"
	"fmt"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/format/rows"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// Inputs are the files that a request names.
type Inputs struct {
	// Open finds a file.
	Open func(context.Context, *api.File) (stage.Input, error)
	// Places are where adopted files may be looked for.
	Places *store.Places
	// Since is the head when the first of them began to arrive.
	Since int64
}

// Mutate adds a request's mutations to the plan.
func (p *Plan) Mutate(ctx context.Context, mutations []*api.Mutation, inputs Inputs) error {
	if len(mutations) == 0 {
		return fault.Usage.Errorf("the request has no mutations")
	}

	for i, mutation := range mutations {
		p.mutation = i
		p.readsLake = false
		err := p.mutate(ctx, mutation, inputs)
		if err != nil && len(mutations) > 1 {
			return fmt.Errorf("mutation %d: %w", i+1, err)
		}
		if err != nil {
			return err
		}
	}
	return p.remarkOnViews(ctx)
}

func (p *Plan) mutate(ctx context.Context, mutation *api.Mutation, inputs Inputs) error {
	switch m := mutation.GetKind().(type) {
	case *api.Mutation_Create:
		return p.create(ctx, m.Create)
	case *api.Mutation_Append:
		return p.append(ctx, m.Append, inputs)
	case *api.Mutation_Delete:
		return p.delete(ctx, m.Delete, inputs)
	case *api.Mutation_Update:
		return p.update(ctx, m.Update)
	case *api.Mutation_Upsert:
		return p.upsert(ctx, m.Upsert, inputs)
	case *api.Mutation_Alter:
		return p.alter(ctx, m.Alter)
	case *api.Mutation_Rename:
		return p.rename(ctx, m.Rename)
	case *api.Mutation_Drop:
		return p.drop(ctx, m.Drop)
	case *api.Mutation_Restore:
		return p.restore(ctx, m.Restore)
	case *api.Mutation_Revert:
		return p.revert(ctx, m.Revert)
	case *api.Mutation_View:
		return p.view(ctx, m.View)
	case *api.Mutation_Comment:
		return p.comment(ctx, m.Comment)
	case *api.Mutation_Tag:
		return p.tag(m.Tag)
	case *api.Mutation_Compact:
		return p.compact(ctx, m.Compact)
	case *api.Mutation_Seal:
		return p.seal(ctx, m.Seal)
	case *api.Mutation_Expire:
		return p.expire(m.Expire)
	case *api.Mutation_Branch:
		return p.branch(m.Branch)
	case *api.Mutation_Clone:
		return p.clone(ctx, m.Clone)
	case *api.Mutation_Publish:
		return p.publish(ctx, m.Publish)
	}
	return fault.Usage.Errorf("a mutation is empty, or of a kind that this writer does not know")
}

// ReadOptions converts a request's options.
func ReadOptions(read *api.ReadOptions) (rows.Options, error) {
	options := rows.Options{
		Format:    read.GetFormat(),
		Delimiter: read.GetDelimiter(),
		Quote:     read.GetQuote(),
		Escape:    read.GetEscape(),
		Encoding:  read.GetEncoding(),
		NoHeader:  read.GetNoHeader(),
		EmptyRows: read.GetEmptyRows(),
		Nulls:     read.GetNulls(),
		Decimal:   read.GetDecimal(),
		DateOrder: read.GetDateOrder(),
		TimeZone:  read.GetTimeZone(),
		Epoch:     read.GetEpoch(),
		Types:     read.GetTypes(),

		NoPathKeys: read.GetNoPathKeys(),
	}
	if read != nil && read.SkipRows != nil {
		options.SkipRows = new(int(*read.SkipRows))
	}
	return options, options.Check()
}
