package verify

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rlfs/rlfs/blockcache"
	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/snapshots"
	"github.com/rlfs/rlfs/test/assert"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/test/testlake"
)

// lake has the table t. Snapshot 2 appends to it, 3 appends more, 4 deletes the first rows, and 5 is a comment.
type lake struct {
	*testlake.Lake
	t *testing.T
	// first and second are the keys of the appends' objects.
	first, second string
}

func newLake(t *testing.T) *lake {
	l := &lake{Lake: testlake.New(t), t: t}
	l.Apply(`{"create": {"table": "t", "columns": "id BIGINT"}}`)
	l.Apply(rig.AppendText("t", "id\n1\n"))
	l.first = l.objects()[0]
	l.Apply(rig.AppendText("t", "id\n2\n"))
	l.second = l.objects()[1]
	l.Apply(`{"delete": {"table": "t", "where": "id = 1"}}`)
	l.Apply(`{"comment": {"table": "t", "text": "hello"}}`)
	return l
}

// objects returns the keys of the data objects, oldest first.
func (l *lake) objects() []string {
	var keys []string
	for object, err := range testlake.Open(l.t, snapshots.Options{}, l.Root).All()[0].Known().Objects(l.t.Context(), "") {
		rig.Check(l.t, err)
		keys = append(keys, object.Name)
	}
	return keys
}

func (l *lake) path(key string) string { return filepath.Join(l.Root, key) }

func (l *lake) remove(key string) { rig.Check(l.t, os.Remove(l.path(key))) }

func (l *lake) rewrite(key string, change func([]byte) []byte) {
	data, err := os.ReadFile(l.path(key))
	rig.Check(l.t, err)
	l.remove(key)
	rig.Check(l.t, os.WriteFile(l.path(key), change(data), 0o600))
}

func flipAByte(data []byte) []byte {
	data[len(data)/2] ^= 1
	return data
}

func cutAByte(data []byte) []byte { return data[:len(data)-1] }

// adopt makes snapshot 6, in which the new table theirs uses a file outside the root where it lies.
func (l *lake) adopt() (path string) {
	data, err := os.ReadFile(rig.NewDuck(l.t).Save(filepath.Join(rig.TempDir(l.t), "made.parquet"), "SELECT 1 AS id"))
	rig.Check(l.t, err)
	path = filepath.Join(rig.TempDir(l.t), "a.parquet")
	rig.Check(l.t, os.WriteFile(path, data, 0o600))

	request := rig.Request(l.t, fmt.Sprintf(`{"append": {"table": "theirs", "create": true, "files": [{"url": %q}]}}`, path))
	request.AllowData = []string{filepath.Dir(path)}
	_, err = l.Commit(l.t.Context(), request)
	rig.Check(l.t, err)
	return path
}

func (l *lake) verify(options Options) *Report {
	l.t.Helper()
	report, err := Run(l.t.Context(), l.Root, options)
	rig.Check(l.t, err)
	return report
}

// expect checks a report's problems. Each message must only contain the wanted one.
func expect(t *testing.T, report *Report, want ...Problem) {
	t.Helper()
	matches := func(got, want Problem) bool {
		return got.Object == want.Object && strings.Contains(got.Message, want.Message) &&
			got.Affects != nil && slices.Equal(got.Affects, want.Affects) && got.remedy == want.remedy
	}
	if !slices.EqualFunc(report.Problems, want, matches) {
		t.Errorf("the problems are\n%+v\nwant\n%+v", report.Problems, want)
	}
}

func inT(from, to int64) Effect { return Effect{Table: "main.t", From: from, To: to} }

func TestASoundLake(t *testing.T) {
	l := newLake(t)
	var size int64
	for _, key := range l.objects() {
		info, err := os.Stat(l.path(key))
		rig.Check(t, err)
		size += info.Size()
	}

	var done, total int64
	report := l.verify(Options{Data: true, Progress: func(_ string, d, t int64) {
		done = d
		total = t
	}})

	expect(t, report)
	if report.Problems == nil || report.CatalogObjects < 6 || report.DataObjects != 2 || report.DataBytes != size {
		t.Errorf("the report is %+v, want 2 objects of %d bytes", report, size)
	}
	if done != size || total != size {
		t.Errorf("the progress ended at %d of %d, want %d", done, total, size)
	}
}

func TestDamageToData(t *testing.T) {
	t.Run("a missing object", func(t *testing.T) {
		l := newLake(t)
		l.remove(l.second)
		expect(t, l.verify(Options{}), Problem{Object: l.second, Message: "no such object", Affects: []Effect{inT(3, 5)}, remedy: restoreObject})
	})
	t.Run("a short object", func(t *testing.T) {
		l := newLake(t)
		l.rewrite(l.first, cutAByte)
		expect(t, l.verify(Options{}), Problem{Object: l.first, Message: "has changed", Affects: []Effect{inT(2, 3)}, remedy: restoreObject})
	})
	t.Run("a flipped bit shows only in the data", func(t *testing.T) {
		l := newLake(t)
		l.rewrite(l.first, flipAByte)
		expect(t, l.verify(Options{}))
		expect(t, l.verify(Options{Data: true}), Problem{Object: l.first, Message: "damaged", Affects: []Effect{inT(2, 3)}, remedy: restoreObject})
	})
}

func checksumsOf(data []byte, blockSize int64) (sums []uint32) {
	for block := range slices.Chunk(data, int(blockSize)) {
		sums = append(sums, blockcache.Checksum(block))
	}
	return sums
}

func TestTheChecksumsOfSmallBlocksAreCheckedToo(t *testing.T) {
	for rows, blockSize := range map[int]int64{20_000: 4 << 10, 200_000: 16 << 10} {
		sound := &lake{Lake: testlake.New(t), t: t}
		path := rig.NewDuck(t).Save(filepath.Join(rig.TempDir(t), "a.parquet"), fmt.Sprintf("SELECT hash(range) AS id FROM range(%d)", rows))
		sound.Apply(fmt.Sprintf(`{"append": {"table": "t", "create": true, "files": [{"path": %q}]}}`, path))
		expect(t, sound.verify(Options{Data: true}))

		l := sound.copyOf()
		key := l.objects()[0]
		data := assert.Must(os.ReadFile(l.path(key)))
		fine := catalog.FineChecksums{BlockSize: blockSize, Sums: checksumsOf(data, blockSize)}
		last := int64(len(fine.Sums) - 1)
		fine.Sums[last] ^= 1
		l.commitRecords(func(txn *catalog.Txn) {
			txn.AddFineObject(key, int64(len(data)), checksumsOf(data, blockcache.BlockSize), fine)
		})

		message := fmt.Sprintf("%s: its checksums on record contradict each other at byte %d", key, last*blockSize)
		expect(t, l.verify(Options{Data: true}), Problem{Message: message, Affects: []Effect{inT(1, 1)}, remedy: restoreRoot})
	}
}

func TestWhichSnapshotsALostObjectAffects(t *testing.T) {
	l := newLake(t)
	l.Apply(`{"restore": {"table": "t", "to": 2}}`)                                  // 6 has the first object again
	l.Apply(`{"alter": {"table": "t", "add_column": {"name": "n", "type": "INT"}}}`) // and 7 in a new file
	l.remove(l.first)
	affects := func(effects ...Effect) {
		t.Helper()
		expect(t, l.verify(Options{}), Problem{Object: l.first, Affects: effects, remedy: restoreObject})
	}
	affects(inT(2, 3), inT(6, 7))

	l.Apply(`{"drop": {"table": "t"}}`)
	l.Apply(`{"tag": {"name": "old", "snapshot": 2}}`)
	l.Apply(`{"expire": {"keep_last": 1}}`)
	affects(inT(2, 2))

	l.Apply(`{"tag": {"name": "old", "delete": true}}`)
	affects() // gc has not taken it, so something else has
}

func TestDamageToAdoptedFiles(t *testing.T) {
	l := newLake(t)
	path := l.adopt()
	allowed := Options{Options: snapshots.Options{AllowData: []string{filepath.Dir(path)}}}
	affects := []Effect{{Table: "main.theirs", From: 6, To: 6}}
	expect(t, l.verify(allowed))
	expect(t, l.verify(Options{}), Problem{Object: path, Message: "‹allow_data› " + filepath.Dir(path), Affects: affects, remedy: allowData})

	rig.Check(t, os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
	expect(t, l.verify(allowed), Problem{Object: path, Message: "changed", Affects: affects, remedy: restoreAdopted})

	rig.Check(t, os.Remove(path))
	expect(t, l.verify(allowed), Problem{Object: path, Message: "no such object", Affects: affects, remedy: restoreAdopted})

	l.Apply(`{"drop": {"table": "theirs"}}`)
	l.Apply(`{"expire": {"keep_last": 1}}`)
	expect(t, l.verify(allowed)) // its owner was free to delete it
}

// copyOf returns a copy of the lake that has no writer, and so can be damaged anywhere.
func (l *lake) copyOf() *lake {
	root := filepath.Join(rig.TempDir(l.t), "copy")
	rig.Check(l.t, os.CopyFS(root, os.DirFS(l.Root)))
	return &lake{Lake: &testlake.Lake{Root: root}, t: l.t}
}

// keysIn returns the keys in one of the root's folders, in order.
func (l *lake) keysIn(folder string) []string {
	var keys []string
	for info, err := range testlake.Open(l.t, snapshots.Options{}, l.Root).All()[0].Places().Root.Walk(l.t.Context(), folder, "") {
		rig.Check(l.t, err)
		keys = append(keys, info.Key)
	}
	return keys
}

func TestDamageToTheLogAndTheManifest(t *testing.T) {
	sound := newLake(t)
	unreadable := Problem{Message: "no table or snapshot can be read", remedy: restoreRoot}
	log := sound.keysIn(lsm.LogFolder)
	entry := log[len(log)-2]

	l := sound.copyOf()
	l.rewrite(entry, flipAByte)
	report := l.verify(Options{})
	expect(t, report, Problem{Object: entry, Message: "damaged", remedy: restoreObject}, unreadable)
	if want := []string{restoreObject, restoreRoot}; !reflect.DeepEqual(report.Remedies(), want) {
		t.Errorf("the remedies are %q", report.Remedies())
	}

	l = sound.copyOf()
	l.remove(entry)
	expect(t, l.verify(Options{}), unreadable)

	l = sound.copyOf()
	newest := l.keysIn(lsm.ManifestFolder)[0]
	l.rewrite(newest, cutAByte)
	expect(t, l.verify(Options{}), Problem{Object: newest, Message: "damaged", remedy: restoreObject}, unreadable)
}

func TestDamageToAnSST(t *testing.T) {
	sound := newLake(t).copyOf()
	sound.commitRecords(func(txn *catalog.Txn) { // a commit this large goes straight to an SST
		txn.SetReceipt("large", &catalog.ReceiptRecord{Response: make([]byte, 2*lsm.Sizes.InlinePairs)})
	})
	sst := sound.keysIn(lsm.SSTFolder)[0]
	expect(t, sound.verify(Options{}))

	for what, damage := range map[string]func(*lake){
		"a flipped bit": func(l *lake) { l.rewrite(sst, flipAByte) },
		"cut short":     func(l *lake) { l.rewrite(sst, cutAByte) },
		"missing":       func(l *lake) { l.remove(sst) },
	} {
		l := sound.copyOf()
		damage(l)
		problems := l.verify(Options{}).Problems
		if len(problems) == 0 || problems[0].Object != sst || problems[0].remedy != restoreObject {
			t.Errorf("%s: the problems are %+v, want the first to name %s", what, problems, sst)
		}
	}
}

func TestRecordsThatContradictEachOther(t *testing.T) {
	l := newLake(t).copyOf()
	l.commitRecords(func(txn *catalog.Txn) { txn.Disown(l.objects()[1]) })
	expect(t, l.verify(Options{}), Problem{Message: "is condemned or has no record", Affects: []Effect{inT(0, 5)}, remedy: restoreRoot})
}

func TestALostObjectIsReportedEvenIfItsTableHasNoState(t *testing.T) {
	sound := newLake(t)
	l := sound.copyOf()
	l.commitRecords(func(txn *catalog.Txn) {
		stateless := &catalog.Table{ID: 99, Since: 5, Table: &catalog.TableRecord{}}
		file := &catalog.FileRecord{Objects: []*catalog.ObjectUse{{Name: "data/lost", Size: 1}}}
		txn.AddObject("data/lost", 1, []uint32{0})
		assert.Must(txn.AddFile(t.Context(), stateless, catalog.NewFile{File: file}))
	})

	report := l.verify(Options{})
	report.Problems = slices.DeleteFunc(report.Problems, func(p Problem) bool { return p.Object == "" })
	affects := []Effect{{Table: "the table with id 99", From: 5, To: 5}}
	expect(t, report, Problem{Object: "data/lost", Message: "no such object", Affects: affects, remedy: restoreObject})
}

// commitRecords changes the catalog as no writer would.
func (l *lake) commitRecords(change func(*catalog.Txn)) {
	ctx := l.t.Context()
	roots := testlake.Open(l.t, snapshots.Options{}, l.Root)
	reader, err := lsm.OpenReader(ctx, roots.All()[0].Places().Root, lsm.NewCaches(roots.Cache, 1<<20))
	rig.Check(l.t, err)
	log, err := reader.Acquire(ctx, &records.WriterInfo{}, roots.Options.Logger)
	rig.Check(l.t, err)
	defer log.Abandon()

	batch, release := log.Begin()
	defer release()
	txn, err := catalog.Begin(ctx, batch)
	rig.Check(l.t, err)
	change(txn)
	rig.Check(l.t, txn.Finish())
	rig.Check(l.t, log.Commit(batch))
}

func TestACheckThatCannotBeMadeIsAnErrorAndNoReport(t *testing.T) {
	if report, err := Run(t.Context(), rig.TempDir(t), Options{}); report != nil || !errors.Is(err, snapshots.ErrNotFound) {
		t.Errorf("a folder with no lake gives %+v, %v", report, err)
	}

	l := newLake(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if report, err := Run(ctx, l.Root, Options{}); report != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled check gives %+v, %v", report, err)
	}
}

func TestEachRemedyIsGivenOnce(t *testing.T) {
	report := Report{Problems: []Problem{{remedy: allowData}, {remedy: restoreRoot}, {remedy: allowData}}}
	if want := []string{allowData, restoreRoot}; !slices.Equal(report.Remedies(), want) {
		t.Errorf("the remedies are %q", report.Remedies())
	}
}
