package tree

import (
	"context"
	"os"
	"regexp"
	"strconv"

	"github.com/rlfs/rlfs/internal/job/excerpt"
	"github.com/rlfs/rlfs/internal/platform/ctxlock"
	"github.com/rlfs/rlfs/internal/platform/memo"
	"github.com/rlfs/rlfs/internal/platform/scratch"
	"github.com/rlfs/rlfs/internal/vfs"
	"github.com/rlfs/rlfs/snapshots"
)

const rowsName = "@rows"

// rowsDir is @rows.
func (p tablePlace) rowsDir() *vfs.Dir {
	dir := p.dir()
	dir.Open = listNothing
	dir.Lookup = p.lookupRows
	return dir
}

func (p tablePlace) lookupRows(ctx context.Context, name string) (vfs.Node, error) {
	wanted, err := parseRowsName(name)
	if err != nil {
		return nil, err
	}
	wanted.Table, err = p.table(ctx, current)
	if err != nil {
		return nil, err
	}
	if err := wanted.Check(); err != nil {
		return nil, err
	}

	version := tableVersion(wanted.Table)
	page := func(ctx context.Context, _ vfs.Base, page int) ([]byte, bool, error) {
		return p.excerpts.page(ctx, excerptKey{version: version, name: name}, wanted, page)
	}
	return &vfs.Text{Live: p.mayChange(), Version: version, ModTime: wanted.Table.Time(), Weight: weightOf(wanted.Table), Page: page}, nil
}

var rowsFile = regexp.MustCompile(`^(?:(\d{1,18})\.\.)?(\d{1,18})\.(txt|csv|jsonl)$`)

// parseRowsName returns an excerpt that has no table yet.
func parseRowsName(name string) (excerpt.Excerpt, error) {
	match := rowsFile.FindStringSubmatch(name)
	if match == nil {
		return excerpt.Excerpt{}, mistyped("there is no %s here; %s has N.txt for the first N rows, and A..B.txt for rows A to B, also as .csv and .jsonl", name, rowsName)
	}
	last, _ := strconv.ParseInt(match[2], 10, 64) // 18 digits always fit
	if match[1] == "" {
		return excerpt.Excerpt{Count: last, Format: match[3]}, nil
	}

	first, _ := strconv.ParseInt(match[1], 10, 64)
	if first < 1 || first > last {
		return excerpt.Excerpt{}, mistyped("%s is no range of rows; they count from 1, and the first comes before the last", name)
	}
	return excerpt.Excerpt{Skip: first - 1, Count: last - first + 1, Format: match[3]}, nil
}

// excerpts keeps the texts of @rows that were last used. One that it has let go is made again when it is next read.
type excerpts struct {
	made *memo.Cache[excerptKey, *spooled]
	// disk is the budget of made, and memory that of each engine.
	disk, memory int64
	// One of these is held while a text is made, which bounds the memory. Someone's glance then waits for no long range.
	shortTurn, longTurn ctxlock.Mutex
}

type excerptKey struct {
	version vfs.Version
	name    string
}

func newExcerpts(options snapshots.Options) *excerpts {
	const disk = 8 * excerpt.MaxBytes
	return &excerpts{
		made:      memo.New[excerptKey, *spooled](disk),
		disk:      disk,
		memory:    options.Memory / 4,
		shortTurn: ctxlock.New(),
		longTurn:  ctxlock.New(),
	}
}

func (e *excerpts) page(ctx context.Context, key excerptKey, wanted excerpt.Excerpt, page int) (data []byte, more bool, err error) {
	text, err := e.made.Load(ctx, key, func() (*spooled, int64, error) {
		text, err := e.write(ctx, wanted)
		if err != nil {
			return nil, 0, err
		}
		return text, text.cost(e.disk), nil
	})
	if err != nil {
		return nil, false, err
	}

	const pageSize = 256 << 10
	start := int64(page) * pageSize
	data, err = text.read(start, pageSize)
	return data, start+pageSize < text.size, err
}

func (e *excerpts) write(ctx context.Context, wanted excerpt.Excerpt) (*spooled, error) {
	const longestGlance = 1000
	turn := e.shortTurn
	if wanted.Count > longestGlance {
		turn = e.longTurn
	}
	if err := turn.Lock(ctx); err != nil {
		return nil, err
	}
	defer turn.Unlock()

	folder, err := scratch.New("")
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	out, err := os.Create(folder.Name())
	if err != nil {
		return nil, err
	}
	defer out.Close()

	if err := wanted.Write(ctx, out, folder, e.memory); err != nil {
		return nil, err
	}
	return openSpooled(out.Name())
}
