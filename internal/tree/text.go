package tree

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

// linesAPage keeps a page of a long text to a few hundred kilobytes.
const linesAPage = 512

// longText has a line for each item of several parts, one part after the other. A part is a root's share.
type longText[T any] struct {
	parts int
	// items is called again for each page, so it must be cheap and always give the same.
	items func(ctx context.Context, part int) ([]T, error)
	// lines renders one page of a part's items.
	lines func(ctx context.Context, base vfs.Base, part int, items []T) ([]byte, error)
}

// page is the text's vfs.PageFunc. Each part starts on a new page.
func (t longText[T]) page(ctx context.Context, base vfs.Base, page int) (data []byte, more bool, err error) {
	for part := range t.parts {
		items, err := t.items(ctx, part)
		if err != nil {
			return nil, false, err
		}
		pages := (len(items) + linesAPage - 1) / linesAPage
		if page >= pages {
			page -= pages
			continue
		}

		start := page * linesAPage
		end := min(start+linesAPage, len(items))
		data, err := t.lines(ctx, base, part, items[start:end])
		if err != nil {
			return nil, false, err
		}
		return data, end < len(items) || part+1 < t.parts, nil
	}
	return nil, false, nil
}

// appendJSONLine adds a value as one line.
func appendJSONLine(out []byte, value any) ([]byte, error) { return appendJSON(out, value, "") }

// jsonFile is a value as a file of its own.
func jsonFile(value any) ([]byte, error) { return appendJSON(nil, value, "  ") }

func appendJSON(out []byte, value any, indent string) ([]byte, error) {
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return buffer.Bytes(), nil
}

// labelJSON is a snapshot's number or, in a union, its label.
func labelJSON(point snapshots.Point) any {
	if point.Lake.IsUnion() {
		return point.Label()
	}
	return point.Parts[0].Number
}
