package plan

import (
	"context"
	"strings"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
)

// binding is what a name stood for when the plan began, and what it stands for in the draft.
type binding struct {
	name names.Table
	// was is nil if the name was free.
	was *catalog.Name
	// At most one of table and view is set.
	table *table
	view  *records.View
	// viewOperations is what the plan did to a view of this name.
	viewOperations []string
}

func (b *binding) isFree() bool { return b.table == nil && b.view == nil }

func (b *binding) free() {
	b.table = nil
	b.view = nil
}

func (b *binding) didToView(operation string) {
	b.viewOperations = append(b.viewOperations, operation)
}

// bind returns the draft's binding of a name. From then on, the plan is redone if another commit changes what
// the name stands for.
func (p *Plan) bind(ctx context.Context, name names.Table) (*binding, error) {
	if b := p.names[name.Fold()]; b != nil {
		return b, nil
	}

	was, err := p.catalog.Lookup(ctx, p.head, name)
	if err != nil {
		return nil, err
	}
	b := &binding{name: name, was: was}
	b.name.Schema, err = p.schemaSpelling(ctx, name.Schema)
	if err != nil {
		return nil, err
	}

	if was != nil {
		b.name.Name = was.GetName()
		b.view = was.View
	}
	if was != nil && was.View == nil {
		b.table, err = p.load(ctx, was.TableId)
		if err != nil {
			return nil, err
		}
	}

	p.names[name.Fold()] = b
	p.bindings = append(p.bindings, b)
	return b, nil
}

// schemaSpelling returns a schema's name in the case in which the lake, or else this request, first wrote it.
func (p *Plan) schemaSpelling(ctx context.Context, name string) (string, error) {
	known, err := p.catalog.Schema(ctx, p.head, name)
	if err != nil {
		return "", err
	}
	if known != nil {
		return known.GetName(), nil
	}

	for _, b := range p.bindings {
		if names.Fold(b.name.Schema) == names.Fold(name) {
			return b.name.Schema, nil
		}
	}
	return name, nil
}

func (p *Plan) bindText(ctx context.Context, text string) (*binding, error) {
	name, err := names.ParseTable(text)
	if err != nil {
		return nil, err
	}
	return p.bind(ctx, name)
}

// tableToChange returns the table that a user names.
func (p *Plan) tableToChange(ctx context.Context, text string) (*table, error) {
	b, err := p.bindText(ctx, text)
	if err != nil {
		return nil, err
	}
	if b.view != nil {
		return nil, fault.Invalid.Errorf("%s is a view, not a table", b.name)
	}
	if b.table == nil {
		return nil, fault.NotFound.Errorf("there is no table %s; rlfs status lists those that there are", b.name)
	}
	return b.table, p.checkUnchanged(b.table.base)
}

// bindingToChange returns the binding of the table or the view that a user names.
func (p *Plan) bindingToChange(ctx context.Context, text string) (*binding, error) {
	b, err := p.bindText(ctx, text)
	if err != nil {
		return nil, err
	}
	if b.isFree() {
		return nil, fault.NotFound.Errorf("there is no table or view %s", b.name)
	}

	if b.table != nil {
		return b, p.checkUnchanged(b.table.base)
	}
	return b, p.checkViewUnchanged(b)
}

// checkUnchanged holds a table to IfSnapshot. The state is nil for a new table.
func (p *Plan) checkUnchanged(state *catalog.Table) error {
	if p.IfSnapshot != nil && state != nil && state.Changed > *p.IfSnapshot {
		return fault.Conflict.Errorf("table %s was changed by snapshot %d, after snapshot %d; look at it again, and retry", state.FullName(), state.Changed, *p.IfSnapshot)
	}
	return nil
}

func (p *Plan) checkViewUnchanged(b *binding) error {
	if p.IfSnapshot != nil && b.was != nil && b.was.Begin > *p.IfSnapshot {
		return fault.Conflict.Errorf("view %s was changed by snapshot %d, after snapshot %d; look at it again, and retry", b.name, b.was.Begin, *p.IfSnapshot)
	}
	return nil
}

// A view v is shown as the file v.view.sql, and a table as a folder of its own name. So the two claims
// below also refuse a name whose path the other kind has.

// claimForTable returns a name's binding if a table may have it.
func (p *Plan) claimForTable(ctx context.Context, name names.Table) (*binding, error) {
	if err := checkName("table", name, ""); err != nil {
		return nil, err
	}

	viewName, looksLikeView := strings.CutSuffix(name.Name, names.ViewSuffix)
	if looksLikeView && viewName != "" {
		other, err := p.bind(ctx, names.Table{Schema: name.Schema, Name: viewName})
		if err != nil {
			return nil, err
		}
		if other.view != nil {
			return nil, samePathError(name, other.name)
		}
	}
	return p.claim(ctx, name)
}

// claimForView returns a name's binding if a view may have it.
func (p *Plan) claimForView(ctx context.Context, name names.Table) (*binding, error) {
	if err := checkName("view", name, names.ViewSuffix); err != nil {
		return nil, err
	}

	other, err := p.bind(ctx, names.Table{Schema: name.Schema, Name: name.Name + names.ViewSuffix})
	if err != nil {
		return nil, err
	}
	if other.table != nil {
		return nil, samePathError(name, other.name)
	}
	return p.claim(ctx, name)
}

// claim returns the binding of a name that must be free, and gives it the caller's spelling.
func (p *Plan) claim(ctx context.Context, name names.Table) (*binding, error) {
	b, err := p.bind(ctx, name)
	if err != nil {
		return nil, err
	}
	if !b.isFree() {
		return nil, fault.Conflict.Errorf("%s exists already; drop it first, or choose another name", b.name)
	}

	b.name.Name = name.Name
	return b, nil
}

func checkName(what string, name names.Table, suffix string) error {
	if err := names.Check("schema", name.Schema, ""); err != nil {
		return err
	}
	return names.Check(what, name.Name, suffix)
}

func samePathError(name, other names.Table) error {
	return fault.Conflict.Errorf("%s would have the same path as %s; choose another name", name, other)
}
