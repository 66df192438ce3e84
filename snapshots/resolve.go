package snapshots

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Resolve finds the point that a user has named. The text is tried as a label, as the word head, as a tag, and as an
// instant, in that order. A tag that one of the first two would hide can be written @tag/NAME.
func (l *Lake) Resolve(ctx context.Context, text string) (Point, error) {
	if name, isTag := strings.CutPrefix(text, "@tag/"); isTag {
		return l.AtTag(ctx, name)
	}
	if l.IsLabel(text) {
		return l.At(ctx, text)
	}
	if IsHead(text) {
		return l.Latest(ctx)
	}

	point, err := l.AtTag(ctx, text)
	if !fault.NotFound.Is(err) {
		return point, err
	}
	instant, isInstant := ParseInstant(text)
	if !isInstant {
		return Point{}, fmt.Errorf("%w; a snapshot is %s, head, a tag, or an instant such as 2026-12-25 or 2026-12-25T10:00:00Z", err, l.labelForm())
	}
	return l.AtTime(ctx, instant)
}

// IsHead reports whether a text names the newest snapshot.
func IsHead(text string) bool { return text == "head" || text == "@head" }

var plainNumber = regexp.MustCompile(`^\d+$`)

// IsLabel reports whether a text is meant as a snapshot's number or, in a union, as one for each of some roots.
func (l *Lake) IsLabel(text string) bool {
	first, _, _ := strings.Cut(text, ",")
	_, isPart := l.parsePart(first)
	return plainNumber.MatchString(text) || isPart && l.IsUnion()
}

// Resolve is Lake.Resolve for the whole set. A tag or an instant is looked for in every root.
func (r *Roots) Resolve(ctx context.Context, text string) (Point, error) {
	return r.lakeOfLabel(text).Resolve(ctx, text)
}

// ResolveTable returns the table of a name at the point that a text names. A source's own name for one of the table's
// versions comes first, as under @version.
func (l *Lake) ResolveTable(ctx context.Context, name TableName, text string) (*Table, error) {
	if !l.HasVersions() {
		return l.tableAt(ctx, name, text)
	}
	version, versionErr := l.versionLabelled(ctx, name, text)
	if versionErr == nil {
		return version.Table(ctx)
	}
	if !fault.NotFound.Is(versionErr) {
		return nil, versionErr
	}

	table, err := l.tableAt(ctx, name, text)
	if fault.NotFound.Is(err) && l.IsLabel(text) { // which was most likely meant as a version
		return nil, versionErr
	}
	return table, err
}

func (l *Lake) tableAt(ctx context.Context, name TableName, text string) (*Table, error) {
	point, err := l.Resolve(ctx, text)
	if err != nil {
		return nil, err
	}
	return point.Table(ctx, name)
}

func (l *Lake) versionLabelled(ctx context.Context, name TableName, label string) (Version, error) {
	head, err := l.Head(ctx)
	if err != nil {
		return Version{}, err
	}
	now, err := head.Version(ctx, name)
	if err != nil {
		return Version{}, err
	}
	return now.Labelled(ctx, label)
}
