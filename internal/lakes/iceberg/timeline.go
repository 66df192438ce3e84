package iceberg

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/rlfs/rlfs/internal/lakes"
)

// timeline walks through versions, and notes when each piece begins and ends. From one version to the next it
// looks only at the manifests that come and go, and at the data files that their entries bear on.
type timeline struct {
	*state
	files lakes.Files

	// These are as of the version in hand.
	at        point
	quirks    string
	manifests map[manifestRef][]*entry
	live      map[entryKey]*liveFile
	data      dataIndex
	deletes   deleteIndex

	// shared has every data file so far, so that all its pieces point to one.
	shared map[string]*lakes.File
	keys   *keyColumns
	made   []madePiece
}

// entryKey is equal for the entries that different manifests have for one file.
type entryKey struct {
	path, partition  string
	sequence, offset int64
}

func (e *entry) key() entryKey {
	return entryKey{path: e.path, partition: e.partition.identity, sequence: e.sequence, offset: e.offset}
}

// liveFile is a data file, a delete file or a deletion vector that the version in hand has.
type liveFile struct {
	*entry
	// name is its path within the table, and identity stands for all about it that decides rows.
	name, identity string
	// listings counts the entries for it.
	listings int
	// problem is why the table cannot be shown while it has the file.
	problem error
	// piece is the open one that it gives: a data file's rows, or the problem.
	piece *lakes.Piece

	file *lakes.File
	// targets are the paths of the data files that position deletes are for, and keys the equality deletes.
	targets []string
	keys    lakes.Keys
}

type madePiece struct {
	*lakes.Piece
	sequence int64
}

func newTimeline(s *state, files lakes.Files) *timeline {
	return &timeline{
		state:     s,
		files:     files,
		manifests: map[manifestRef][]*entry{},
		live:      map[entryKey]*liveFile{},
		data:      newDataIndex(),
		deletes:   newDeleteIndex(),
		shared:    map[string]*lakes.File{},
		keys:      newKeyColumns(s.metadata),
	}
}

// pieces returns all that have been made, older data first.
func (t *timeline) pieces() []*lakes.Piece {
	slices.SortFunc(t.made, func(a, b madePiece) int {
		return cmp.Or(cmp.Compare(a.sequence, b.sequence), strings.Compare(a.Signature, b.Signature), cmp.Compare(a.Begin, b.Begin))
	})

	pieces := make([]*lakes.Piece, len(t.made))
	for i, made := range t.made {
		pieces[i] = made.Piece
	}
	return pieces
}

// advance takes in the next few versions.
func (t *timeline) advance(ctx context.Context, points []point) error {
	lists := make([][]manifestRef, len(points))
	err := t.access.Each(ctx, "reading manifest lists", len(points), func(ctx context.Context, i int) (err error) {
		lists[i], err = t.manifestsOf(ctx, points[i].snapshot)
		return err
	})
	if err != nil {
		return err
	}
	if err := t.readAhead(ctx, lists); err != nil {
		return err
	}

	for i, p := range points {
		t.at = p
		if err := t.step(ctx, lists[i]); err != nil {
			return err
		}
	}
	return nil
}

// readAhead fetches the new manifests of several versions at once, as far as memory is sure to keep them.
func (t *timeline) readAhead(ctx context.Context, lists [][]manifestRef) error {
	if len(lists) == 1 {
		return nil
	}

	room := t.access.Memory / 64
	wanted := map[manifestRef]bool{}
	for _, list := range lists {
		for _, ref := range list {
			_, isLive := t.manifests[ref]
			if !isLive && !wanted[ref] && 0 < ref.length && ref.length <= room {
				wanted[ref] = true
				room -= ref.length
			}
		}
	}

	refs := slices.Collect(maps.Keys(wanted))
	return t.access.Each(ctx, "reading manifests", len(refs), func(ctx context.Context, i int) error {
		_, err := t.entriesOf(ctx, refs[i])
		return err
	})
}

// step goes on to the version in hand, which has some manifests.
func (t *timeline) step(ctx context.Context, list []manifestRef) error {
	listed := make(map[manifestRef]bool, len(list))
	var fresh []manifestRef
	for _, ref := range list {
		if listed[ref] {
			return t.damaged(fmt.Errorf("snapshot %s lists the manifest %s twice", t.at.snapshot.ID, ref.path))
		}
		listed[ref] = true
		if _, isLive := t.manifests[ref]; !isLive {
			fresh = append(fresh, ref)
		}
	}
	entries, err := t.readManifests(ctx, fresh)
	if err != nil {
		return err
	}

	// A file that only moves from one manifest to another has a change of zero.
	changes := map[*liveFile]int{}
	for ref, gone := range t.manifests {
		if !listed[ref] {
			t.count(changes, gone, -1)
			delete(t.manifests, ref)
		}
	}
	for i, ref := range fresh {
		t.count(changes, entries[i], +1)
		t.manifests[ref] = entries[i]
	}

	if err := t.apply(ctx, changes); err != nil {
		return err
	}
	const piecesPerFile = 8 // in what they take of memory
	return t.access.CheckFileCount(max(len(t.live), len(t.shared)) + len(t.made)/piecesPerFile)
}

func (t *timeline) readManifests(ctx context.Context, refs []manifestRef) ([][]*entry, error) {
	var files atomic.Int64
	entries := make([][]*entry, len(refs))
	err := t.access.Each(ctx, "reading manifests", len(refs), func(ctx context.Context, i int) (err error) {
		entries[i], err = t.entriesOf(ctx, refs[i])
		if err != nil {
			return err
		}
		return t.access.CheckFileCount(int(files.Add(int64(len(entries[i])))))
	})
	return entries, err
}

func (t *timeline) count(changes map[*liveFile]int, entries []*entry, change int) {
	for _, e := range entries {
		f := t.live[e.key()]
		if f == nil {
			f = &liveFile{entry: e}
			t.live[e.key()] = f
		}
		changes[f] += change
	}
}

// apply takes the changes in how often each file is listed, and ends and begins pieces.
func (t *timeline) apply(ctx context.Context, changes map[*liveFile]int) error {
	var came, went []*liveFile
	touched := newTouched()
	for f, change := range changes {
		before := f.listings
		f.listings += change
		switch {
		case change == 0:
		case before == 0:
			came = append(came, f)
		case f.listings == 0:
			went = append(went, f)
		case f.content == dataRows:
			touched.paths[f.path] = true
		}
	}

	if err := t.prepare(ctx, came); err != nil {
		return err
	}
	for _, f := range went {
		t.remove(f, touched)
	}
	for _, f := range came {
		t.add(f, touched)
	}

	if quirks := t.mappingQuirks(t.at.schema); quirks != t.quirks {
		t.quirks = quirks
		touched.scopes[everywhere] = true
	}
	t.deletes.sortScopes(touched.scopes)
	for f := range t.data.reachedBy(touched) {
		t.setPiece(f, t.pieceOf(f))
	}
	return nil
}

func (t *timeline) add(f *liveFile, touched touched) {
	switch {
	case f.problem != nil:
		t.setPiece(f, &lakes.Piece{Signature: f.name + " " + f.identity, Problem: f.problem})
	case f.content == dataRows:
		t.data.add(f)
		touched.paths[f.path] = true
	default:
		t.deletes.add(f, touched)
	}
}

func (t *timeline) remove(f *liveFile, touched touched) {
	delete(t.live, f.key())
	if f.piece != nil {
		f.piece.End = t.at.id
	}

	switch {
	case f.problem != nil:
	case f.content == dataRows:
		t.data.remove(f)
		touched.paths[f.path] = true
	default:
		t.deletes.remove(f, touched)
	}
}

// setPiece begins a file's next piece, unless that is the one that it has.
func (t *timeline) setPiece(f *liveFile, next *lakes.Piece) {
	if f.piece != nil && f.piece.Signature == next.Signature {
		return
	}
	if f.piece != nil {
		f.piece.End = t.at.id
	}

	next.Table = lakes.OnlyTable
	next.Life = lakes.Life{Begin: t.at.id, End: lakes.Open}
	f.piece = next
	t.made = append(t.made, madePiece{Piece: next, sequence: f.sequence})
}
