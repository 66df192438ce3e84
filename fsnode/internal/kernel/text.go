package kernel

import (
	"context"
	"errors"
	"sort"
)

// ErrChanged means that a text can no longer be rendered as it was when it was opened.
var ErrChanged = errors.New("what the file showed has expired since it was opened")

// renderedText is where each page of a text ends, and the text itself if it is one page.
type renderedText struct {
	ends  []int64
	whole []byte
}

func (t *renderedText) size() int64 { return t.ends[len(t.ends)-1] }

type pageKey struct {
	inode uint64
	page  int
}

// keptWhole is the size up to which a text of one page stays with its inode. Others may be rendered again.
const keptWhole = 512

func (f *fileSystem) page(ctx context.Context, text *Text, page int) (data []byte, more bool, err error) {
	data, err = patient(ctx, f.options.Timeout, func(ctx context.Context) (data []byte, err error) {
		data, more, err = text.Page(ctx, page)
		return data, err
	})
	return data, more, err
}

// render goes through a text once, to learn its size.
func (f *fileSystem) render(ctx context.Context, in *inode, text *Text) (*renderedText, error) {
	in.mu.Lock()
	rendered := in.text
	in.mu.Unlock()
	if rendered != nil {
		return rendered, nil
	}
	rendered = &renderedText{}
	var end int64
	for page, more := 0, true; more; page++ {
		var data []byte
		var err error
		if data, more, err = f.page(ctx, text, page); err != nil {
			return nil, err
		}
		end += int64(len(data))
		if rendered.ends = append(rendered.ends, end); page == 0 && !more && len(data) <= keptWhole {
			rendered.whole = append([]byte{}, data...)
		} else {
			f.pages.Put(pageKey{in.id, page}, data, int64(cap(data)))
		}
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.text = rendered
	return rendered, nil
}

func (f *fileSystem) readText(ctx context.Context, in *inode, offset, length int64) (pieces [][]byte, err error) {
	text := in.node.(*Text)
	rendered, err := f.render(ctx, in, text)
	if err != nil {
		return nil, err
	}
	for page := sort.Search(len(rendered.ends), func(i int) bool { return rendered.ends[i] > offset }); page < len(rendered.ends) && length > 0; page++ {
		start, data := int64(0), rendered.whole
		if page > 0 {
			start = rendered.ends[page-1]
		}
		if data == nil {
			data, err = f.pages.Load(ctx, pageKey{in.id, page}, func() ([]byte, int64, error) {
				data, _, err := f.page(ctx, text, page)
				return data, int64(cap(data)), err
			})
		}
		if err != nil {
			return nil, err
		}
		if int64(len(data)) != rendered.ends[page]-start {
			return nil, ErrChanged
		}
		piece := data[offset-start:]
		piece = piece[:min(int64(len(piece)), length)]
		pieces, offset, length = append(pieces, piece), offset+int64(len(piece)), length-int64(len(piece))
	}
	return pieces, nil
}
