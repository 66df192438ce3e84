package store

import (
	"context"
	"iter"
	"slices"
	"strings"
)

// An Azure account with a hierarchical namespace lists a tree depth first, as if a slash were the lowest byte:
//
//	by bytes:  a-b/1  a.csv  a/1    a/2    a0
//	as a tree: a/1    a/2    a-b/1  a.csv  a0
//
// The orders differ only between a folder and its "low siblings", whose names are the folder's and then a byte below
// the slash. So a listing asks for those too, wherever it begins or ends among them. That is right for either kind of
// account, and adds no request to a listing of the log that reaches its end.

// lowestByte is the lowest that Azure allows in a name.
const lowestByte = " "

func compareAsTree(a, b string) int {
	return strings.Compare(strings.ReplaceAll(a, "/", "\x00"), strings.ReplaceAll(b, "/", "\x00"))
}

// treeListing finds the first names in the order of bytes.
type treeListing struct {
	bucket *bucket
	after  string
	limit  int
	// found is sorted, and has at most limit objects.
	found []Info
}

func (b *bucket) listTree(ctx context.Context, prefix, after string, limit int) ([]Info, error) {
	if after < prefix {
		after = ""
	}
	isPassed := after != "" && !strings.HasPrefix(after, prefix)
	if isPassed {
		return nil, nil
	}

	l := &treeListing{bucket: b, after: after, limit: limit}
	err := l.addFolder(ctx, prefix, after)
	if err != nil {
		return nil, err
	}

	// Going on from a-b/1, a tree has passed a/ already.
	for i := len(after) - 1; i > len(prefix); i-- {
		folder := after[:i] + "/"
		if after[i] >= '/' || !l.hasRoomFor(folder) {
			continue
		}
		err = l.addFolder(ctx, folder, "")
		if err != nil {
			return nil, err
		}
	}
	return l.found, nil
}

func (l *treeListing) hasRoomFor(name string) bool {
	return len(l.found) < l.limit || name < l.found[l.limit-1].Key
}

func (l *treeListing) addFolder(ctx context.Context, folder, from string) error {
	return l.add(ctx, folder, l.bucket.scan(ctx, firstPage(folder, from, l.limit)))
}

// lowSiblings yields the entries whose names are a folder's and then a byte below the slash.
func (b *bucket) lowSiblings(ctx context.Context, folder string) iter.Seq2[entry, error] {
	request := pageRequest{prefix: folder, from: folder + lowestByte, size: 1} // there are seldom any

	return func(yield func(entry, error) bool) {
		beganEarly := false
		for listed, err := range b.scan(ctx, request) {
			isInside := strings.HasPrefix(listed.Key, folder+"/")
			if listed.Key == folder {
				beganEarly = true
				continue
			}
			if isInside && beganEarly { // the server has ignored from, and a tree has the siblings after these
				continue
			}

			if listed.Key >= folder+"/" {
				return
			}
			if !yield(listed, err) {
				return
			}
		}
	}
}

// add takes the first objects of a listing of some names that have a prefix.
func (l *treeListing) add(ctx context.Context, prefix string, entries iter.Seq2[entry, error]) error {
	var taken []Info
	for entry, err := range entries {
		if err != nil {
			return err
		}

		if entry.Key > l.after && entry.isObject() {
			taken = append(taken, entry.Info)
		}
		if len(taken) == l.limit {
			break
		}
	}

	l.merge(taken)
	if len(taken) < l.limit {
		return nil
	}
	return l.addSkipped(ctx, prefix, slices.MaxFunc(taken, compareKeys).Key)
}

// addSkipped follows a listing that was cut short. Stopping at a/1, a tree has yet to reach a-b/1.
func (l *treeListing) addSkipped(ctx context.Context, prefix, last string) error {
	for i := len(prefix) + 1; i < len(last); i++ {
		folder := last[:i]
		wasPassed := strings.HasPrefix(l.after, folder+"/")
		if last[i] != '/' || wasPassed || !l.hasRoomFor(folder) {
			continue
		}
		err := l.add(ctx, folder, l.bucket.lowSiblings(ctx, folder))
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *treeListing) merge(objects []Info) {
	l.found = append(l.found, objects...)
	slices.SortFunc(l.found, compareKeys)
	l.found = slices.CompactFunc(l.found, func(a, b Info) bool { return a.Key == b.Key })
	l.found = l.found[:min(len(l.found), l.limit)]
}

func compareKeys(a, b Info) int { return strings.Compare(a.Key, b.Key) }
