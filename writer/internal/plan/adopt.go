package plan

import (
	"context"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// skipAdopted leaves out the objects that the table has adopted before, and notes the others.
func (p *Plan) skipAdopted(ctx context.Context, t *table, files []input) (fresh []input, err error) {
	for _, f := range files {
		object := f.Object()
		if object == nil {
			fresh = append(fresh, f)
			continue
		}

		earlier, err := p.adoption(ctx, t, object.Name)
		if err != nil {
			return nil, err
		}
		switch {
		case earlier == nil:
			t.adopt(object.Name, &records.Adoption{Size: object.Size, Version: object.Version})
			fresh = append(fresh, f)
		case earlier.Size != object.Size || earlier.Version != object.Version:
			return nil, fault.Invalid.Errorf("%s has changed since snapshot %d took it into table %s; adopted files must never change, so take its folder in again with ‹sync›, or afresh with ‹replace›",
				f.Name, earlier.Snapshot, t.name)
		}
	}

	if skipped := len(files) - len(fresh); skipped > 0 {
		p.job.Notice("skipped %d files that table %s has already", skipped, t.name)
	}
	return fresh, nil
}

// adoption returns the draft's record of having adopted an object, or nil.
func (p *Plan) adoption(ctx context.Context, t *table, object string) (*records.Adoption, error) {
	drafted, isDrafted := t.adoptions[object]
	if isDrafted || !t.keepsAdoptions() {
		return drafted, nil
	}
	return p.catalog.Adoption(ctx, t.base, object)
}

// keepsAdoptions reports whether what the catalog says of the table's adoptions holds for the draft.
func (t *table) keepsAdoptions() bool { return t.base != nil && t.adoptedSince == nil }

// adopt records an adoption or, with nil, that the object may be adopted again.
func (t *table) adopt(object string, adoption *records.Adoption) {
	if t.adoptions == nil {
		t.adoptions = map[string]*records.Adoption{}
	}
	t.adoptions[object] = adoption
}

// forgetAdoptions lets the objects that some snapshots adopted be adopted again.
func (p *Plan) forgetAdoptions(ctx context.Context, t *table, after, upTo int64) error {
	objects, err := p.catalog.AdoptedBetween(ctx, t.base.ID, after, upTo)
	if err != nil {
		return err
	}
	for _, object := range objects {
		t.adopt(object, nil)
	}
	return nil
}
