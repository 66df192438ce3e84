package plan

import (
	"context"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// maxText is the limit on a comment, a message, an author or a view's query.
const maxText = 1 << 20

// CheckText refuses a text that is too long to keep.
func CheckText(what, text string) error {
	if len(text) > maxText {
		return fault.Invalid.Errorf("the %s has %d bytes, over the limit of 1 MiB", what, len(text))
	}
	return nil
}

func (p *Plan) comment(ctx context.Context, m *api.Comment) error {
	b, err := p.bindingToChange(ctx, m.Table)
	if err != nil {
		return err
	}
	if err := CheckText("comment", m.Text); err != nil {
		return err
	}

	if b.view != nil {
		return commentOnView(b, m)
	}
	return commentOnTable(b.table, m)
}

func commentOnView(b *binding, m *api.Comment) error {
	if m.Column != "" {
		return fault.Invalid.Errorf("%s is a view, whose columns take no comments", b.name)
	}

	b.view = proto.CloneOf(b.view)
	b.view.Comment = m.Text
	b.didToView("comment")
	return nil
}

func commentOnTable(t *table, m *api.Comment) error {
	definition := proto.CloneOf(t.definition)
	if m.Column == "" {
		definition.Comment = m.Text
	} else {
		path, err := schema.Find(definition.Columns, m.Column)
		if err != nil {
			return fmt.Errorf("table %s: %w", t.name, err)
		}
		path.Column().Comment = m.Text
	}

	t.definition = definition
	t.did("comment")
	return nil
}
