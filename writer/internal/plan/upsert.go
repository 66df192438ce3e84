package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// upsert updates the rows whose keys the files have, and adds the files' other rows.
func (p *Plan) upsert(ctx context.Context, m *api.Upsert, inputs Inputs) error {
	files, err := p.open(ctx, m.Files, m.Read, inputs)
	if err != nil {
		return err
	}
	t, err := p.tableToChange(ctx, m.Table)
	if err != nil {
		return err
	}
	if err := p.fitColumns(ctx, t, files, m.AddColumns); err != nil {
		return err
	}
	t.did("upsert")

	u := upserting{Plan: p, t: t}
	if err := u.findKeys(m.Key); err != nil {
		return err
	}
	if err := u.readPatches(ctx, files, inputs.Since); err != nil {
		return err
	}
	if len(u.incoming) == 0 {
		return nil
	}

	removals, err := u.deleteMatched(ctx)
	if err != nil {
		return err
	}
	patched, err := u.patchedRows(ctx, removals)
	if err != nil {
		return err
	}
	t.add(records.Origin_ORIGIN_INSERTED, patched...)
	return nil
}

// upserting is the work of one upsert.
type upserting struct {
	*Plan
	t    *table
	keys []*schema.Column
	// patches are the inputs that have rows, and incoming all their files.
	patches  []patch
	incoming []*stage.File
	// source is the SQL that reads the incoming rows.
	source string
}

func (u *upserting) readPatches(ctx context.Context, files []input, since int64) error {
	for i := range files {
		for _, key := range u.keys {
			files[i].PatchKey = append(files[i].PatchKey, key.Name)
		}
	}
	intakes, err := u.convert(ctx, u.t, files, since)
	if err != nil {
		return err
	}

	var allPaths []string
	for i, intake := range intakes {
		if len(intake.Files) == 0 {
			continue
		}
		for _, key := range u.keys {
			if !intake.Given.BySome[key.Id] {
				return fault.Invalid.Errorf("%s lacks the key column %s", files[i].Name, key.Name)
			}
		}

		// The paths are of copies, since the files' own bytes may move to the store before the next attempt.
		paths, err := remember(u.memory, u.workKey(u.t, "paths", i), func() ([]string, error) { return u.job.Paths(ctx, intake.Files) })
		if err != nil {
			return err
		}
		u.patches = append(u.patches, patch{Intake: intake, paths: paths})
		u.incoming = append(u.incoming, intake.Files...)
		allPaths = append(allPaths, paths...)
	}

	u.source = engine.ReadSQL(allPaths)
	return nil
}

// deleteMatched deletes the table's rows that have an incoming key, and returns them.
func (u *upserting) deleteMatched(ctx context.Context) ([]removal, error) {
	condition, err := remember(u.memory, u.workKey(u.t, "keys", nil), func() (*scalar.Condition, error) {
		if err := u.checkKeys(ctx); err != nil {
			return nil, err
		}
		return u.keyCondition(ctx)
	})
	if err != nil {
		return nil, err
	}

	return u.deleteSelected(ctx, u.t, stage.Selector{
		Condition: condition,
		Reads:     func(c *schema.Column) bool { return slices.Contains(u.keys, c) },
		Pick: func(_ *engine.Session, rows, number string) (string, error) {
			return fmt.Sprintf("SELECT %s FROM %s AS old SEMI JOIN %s AS new USING (%s)", number, rows, u.source, engine.NamesSQL(u.keys)), nil
		},
	})
}
