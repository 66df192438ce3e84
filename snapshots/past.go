package snapshots

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/foreign"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// At resolves a snapshot's label: a number or, in a union, one for each of some roots. A number past
// the known head makes it ask the store.
func (l *Lake) At(ctx context.Context, label string) (Point, error) {
	var parts []Snapshot
	for text := range strings.SplitSeq(label, ",") {
		part, ok := l.parsePart(text)
		isRepeated := slices.ContainsFunc(parts, func(s Snapshot) bool { return s.Root == part.Root })
		if !ok || isRepeated {
			return Point{}, l.badLabel(label)
		}
		parts = append(parts, part)
	}
	slices.SortFunc(parts, func(a, b Snapshot) int { return strings.Compare(a.Root.Name, b.Root.Name) })

	err := each(parts, func(_ int, s Snapshot) error { return s.confirm(ctx) })
	if err != nil {
		return Point{}, err
	}
	return Point{Lake: l, Parts: parts}, nil
}

// parsePart reads 12 or, in a union, a-12.
func (l *Lake) parsePart(text string) (Snapshot, bool) {
	root := l.only
	digits := text
	if dash := strings.LastIndexByte(text, '-'); l.IsUnion() && dash > 0 {
		root = l.roots.Root(text[:dash])
		digits = text[dash+1:]
	}
	if root == nil {
		return Snapshot{}, false
	}

	number, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || number < 0 {
		return Snapshot{}, false
	}
	if digits != strconv.FormatInt(number, 10) { // a snapshot has one name, so 012 and +12 are none
		return Snapshot{}, false
	}
	return Snapshot{Root: root, Number: number}, true
}

// badLabel says how this lake's snapshots are named.
func (l *Lake) badLabel(label string) error {
	return fault.NotFound.Errorf("there is no snapshot %q; a snapshot is %s", label, l.labelForm())
}

func (l *Lake) labelForm() string {
	if !l.IsUnion() {
		return "a number"
	}

	var example []string
	for _, root := range l.Roots() {
		example = append(example, root.Name+"-0")
	}
	return "a number for each root, such as " + strings.Join(example, ",")
}

// confirm fails unless the root has the snapshot.
func (s Snapshot) confirm(ctx context.Context) error {
	known := s.Root.Head()
	switch {
	case known == nil || s.Number > known.Snapshot:
		if err := s.Root.Sync(ctx, 0); err != nil {
			return err
		}
	case s.Root.Location().IsLocal() && !s.Root.IsSource(): // it costs next to nothing there to know of an expiry at once
		if err := s.Root.follower.FreshIfQuick(ctx); err != nil {
			return err
		}
	}

	_, err := s.Record(ctx)
	return err
}

// AtTime is each root's last snapshot at or before an instant.
func (l *Lake) AtTime(ctx context.Context, instant time.Time) (Point, error) {
	return l.resolve(func(root *Root) (int64, error) {
		// Times never go back, so a later snapshot that is known settles it.
		known := root.Head()
		isSettled := known != nil && known.Micros > instant.UnixMicro()
		if !isSettled {
			if err := root.follower.Fresh(ctx); err != nil {
				return 0, err
			}
		}

		return askIndex(ctx, root, func(c foreign.Index) (int64, error) {
			number, err := c.AtTime(ctx, instant)
			if err != nil {
				return 0, err
			}
			if err := c.CheckKept(ctx, number); err != nil {
				return 0, err
			}
			return number, nil
		})
	})
}

// ParseInstant reads RFC 3339, 20261225T100000Z, or a date, which stands for its midnight in UTC.
func ParseInstant(text string) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, "2006-01-02 15:04:05Z07:00", "20060102T150405Z0700", time.DateOnly} {
		if instant, err := time.Parse(layout, strings.ToUpper(text)); err == nil {
			return instant, true
		}
	}
	return time.Time{}, false
}

// AtTag is the snapshot that a tag, spelled exactly, names in each root.
func (l *Lake) AtTag(ctx context.Context, name string) (Point, error) {
	return l.resolve(func(root *Root) (int64, error) {
		if err := root.follower.Fresh(ctx); err != nil {
			return 0, err
		}
		if root.IsSource() {
			return 0, fault.NotFound.Errorf("there is no tag %q; another system's tags are under each table's @version", name)
		}
		tag, err := catalog.Ask(ctx, root.Read, func(c *catalog.Catalog) (*catalog.TagRecord, error) { return c.Tag(ctx, name) })
		if err != nil {
			return 0, err
		}
		if tag == nil || tag.Name != name {
			return 0, fault.NotFound.Errorf("there is no tag %q", name)
		}
		return tag.GetSnapshot(), nil
	})
}

// Tags lists the tags that every root has.
func (l *Lake) Tags(ctx context.Context) ([]string, error) {
	head, err := l.Head(ctx)
	if err != nil {
		return nil, err
	}

	if l.HasSource() {
		return nil, nil
	}

	var common []string
	for i, part := range head.Parts {
		tags, err := catalog.Ask(ctx, part.Root.Read, func(c *catalog.Catalog) ([]*catalog.TagRecord, error) { return c.Tags(ctx) })
		if err != nil {
			return nil, err
		}

		var stillCommon []string
		for _, tag := range tags {
			if i == 0 || slices.Contains(common, tag.Name) {
				stillCommon = append(stillCommon, tag.Name)
			}
		}
		common = stillCommon
	}
	return common, nil
}
