package iceberg

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/internal/storage/store/storetest"
	"github.com/rlfs/rlfs/test/assert"
)

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	assert.Must(w.Write(data))
	if err := w.Close(); err != nil {
		panic(err)
	}
	return out.Bytes()
}

// put writes metadata files that were last updated at a time, by which a test tells them apart.
func (b *table) put(millis int64, name string) {
	b.json["last-updated-ms"] = millis
	data := b.text()
	if strings.Contains(name, ".gz") {
		data = gzipped(data)
	}
	b.write(metadataFolder+name, data)
}

func (b *table) age(name string, by time.Duration) {
	then := time.Now().Add(-by)
	assert.NoError(b.t, os.Chtimes(filepath.Join(b.dir, metadataFolder, name), then, then))
}

func updatedAt(s lakes.State) int64 { return s.Summary().Versions.Newest() / 1000 }

func (b *table) expectAt(millis int64) {
	b.t.Helper()
	s, err := b.tryLook()
	assert.NoError(b.t, err)
	assert.Equal(b.t, "the metadata file", updatedAt(s), millis)
}

func TestAHintIsWhereTheSearchStarts(t *testing.T) {
	for hint, isGuess := range map[string]bool{"11": false, "9\n": false, "1": false, "": true, "12": true, "-1": true, "../x": true, "\x00\x00": true} {
		b := newTable(t)
		for number := range int64(10) {
			b.put(number, fmt.Sprintf("v%d.metadata.json", number))
		}
		b.put(10, "v10.gz.metadata.json")
		b.put(11, "v11.metadata.json.gz")
		b.put(99, "12345678-1234-4234-8234-123456789012.metadata.json")
		b.write(hintKey, []byte(hint))

		b.expectAt(11)
		b.put(12, "v12.metadata.json")
		b.put(13, "v13.gz.metadata.json")
		b.expectAt(13)
		assert.Equal(t, "a notice for the hint "+hint, len(b.access.Notices()) == 1, isGuess)
		assert.Equal(t, "an unchanged look", b.requests(func() { b.expectAt(13) }), 1)
	}
}

func TestAHintThatNamesAFileIsBelieved(t *testing.T) {
	b := newTable(t)
	b.put(1, "00001-a.metadata.json")
	b.put(2, "00002-b.gz.metadata.json")
	b.write(hintKey, []byte("00001-a.metadata.json"))
	b.expectAt(1)
	assert.Equal(t, "an unchanged look", b.requests(func() { b.expectAt(1) }), 2)

	b.write(hintKey, []byte("00002-b"))
	b.expectAt(2)
	assert.Equal(t, "notices", len(b.access.Notices()), 0)
}

func TestWithNoHintTheNewestFileIsAGuess(t *testing.T) {
	b := newTable(t)
	assert.FailsAs(t, assert.ErrOf(b.tryLook()), fault.ErrNotFound, "no numbered Iceberg metadata")
	b.put(8, "final.metadata.json")
	b.expectAt(8)
	b.put(9, "other.metadata.json")
	assert.FailsAs(t, assert.ErrOf(b.tryLook()), fault.ErrNotFound, "name its *.metadata.json")

	b.put(1, "v7.metadata.json")
	b.put(2, "00000-a.metadata.json")
	b.expectAt(2)
	b.put(3, "00001-a.metadata.json")
	b.expectAt(3)

	first := assert.Must(b.tryLook())
	assert.Equal(t, "an unchanged look", b.requests(func() {
		assert.Equal(t, "the same state", assert.Must(b.tryLook()) == first, true)
	}), 2)
	assert.Equal(t, "notices", len(b.access.Notices()), 1)
	assert.Equal(t, "the word", strings.Contains(b.access.Notices()[0], "is a guess"), true)
}

func TestTwoFilesOfOneNumberAreRefusedUntilTheTableGoesOn(t *testing.T) {
	b := newTable(t)
	b.put(1, "00000-a.metadata.json")
	b.put(2, "00001-b.metadata.json")
	b.put(2, "00001-b.gz.metadata.json")
	b.expectAt(2)

	b.put(3, "00001-a.metadata.json")
	assert.FailsAs(t, assert.ErrOf(b.tryLook()), fault.ErrInvalid, "have the same number")
	b.put(4, "00002-a.metadata.json")
	b.expectAt(4)
}

func TestATableThatIsMadeAgainAmongItsOldFilesIsNoticed(t *testing.T) {
	b := newTable(t)
	for number := range int64(40) {
		b.put(number, fmt.Sprintf("%05d-old.metadata.json", number))
	}
	b.expectAt(39)

	b.json["table-uuid"] = "two"
	for number := range int64(43) {
		b.put(100+number, fmt.Sprintf("%05d-new.metadata.json", number))
		b.expectAt(100 + number)
		assert.Equal(t, "a new mount", updatedAt(assert.Must(b.newLake("").Look(t.Context()))), 100+number)
		assert.Equal(t, "an unchanged look is cheap", b.requests(func() { b.expectAt(100 + number) }) <= 2, true)
	}
}

func TestATableThatIsDroppedOrReplacedIsNoticed(t *testing.T) {
	for _, source := range []string{"", "metadata/v1.metadata.json"} {
		b := newTable(t)
		b.lake = b.newLake(source)
		b.put(1, "v1.metadata.json")
		b.write(hintKey, []byte("1"))
		b.expectAt(1)

		b.json["table-uuid"] = "another"
		b.put(2, "v1.metadata.json")
		assert.Equal(t, "the mark", assert.Must(b.tryLook()).Summary().Marks[0].Text, "another")
		b.remove("")
		assert.FailsAs(t, assert.ErrOf(b.tryLook()), fault.ErrNotFound, b.dir)
	}
}

func TestAMetadataFileThatIsNamedStays(t *testing.T) {
	b := newTable(t)
	b.lake = b.newLake("metadata/final.metadata.json.gz")
	b.advance(b.manifest(0, dataFile("a")))
	b.put(1000, "final.metadata.json.gz")
	b.expectAt(1000)

	b.advance()
	b.commit()
	assert.Equal(t, "an unchanged look", b.requests(func() { b.expectAt(1000) }), 1)
	assert.Equal(t, "the file", b.head(assert.Must(b.tryLook()))[0].File.Location.String(), b.dir+"/data/a")
	assert.Equal(t, "notices", len(b.access.Notices()), 0)
}

func TestMetadataThatIsKeptApartDoesNotSayWhereTheTableIs(t *testing.T) {
	b := newTable(t)
	b.json["properties"] = object{"write.metadata.path": "s3://apart/t/metadata"}
	b.advance(b.manifest(0, dataFile("a")))
	assert.FailsAs(t, b.failure(), fault.ErrInvalid, "‹allow_data› "+writtenAt)
}

func TestAFileThatIsBeingWrittenIsWaitedFor(t *testing.T) {
	b := newTable(t)
	b.put(1, "00000-a.metadata.json")
	b.expectAt(1)

	b.write("metadata/00001-a.metadata.json", []byte(`{"format-ver`))
	b.expectAt(1)
	b.age("00001-a.metadata.json", time.Minute)
	assert.FailsAs(t, assert.ErrOf(b.tryLook()), fault.ErrInvalid, "00001-a.metadata.json cannot be read")
	b.put(2, "00001-a.metadata.json")
	b.expectAt(2)
}

func TestFilesBeyondAGapAreFoundAmongManyManifests(t *testing.T) {
	b := newTable(t)
	for i := range 2200 {
		b.write(fmt.Sprintf("metadata/1%04xabc-m0.avro", i), nil)
	}
	b.put(2, "20000-a.metadata.json")
	b.expectAt(2)

	b.lake = nil
	b.put(1, "00007-a.metadata.json")
	b.age("00007-a.metadata.json", 24*time.Hour)
	b.expectAt(2)
}

// bucket is a sorted list of names. All of them hold the same bytes.
type bucket struct {
	storetest.Memory
	keys []string
}

func (b *bucket) List(_ context.Context, _, after string, limit int) (page []store.Info, err error) {
	first, isThere := slices.BinarySearch(b.keys, after)
	if isThere {
		first++
	}
	for _, key := range b.keys[first:min(first+limit, len(b.keys))] {
		page = append(page, store.Info{Key: key})
	}
	return page, nil
}

// coldRequests counts those for the files of the newest of some versions, each of which has left three objects.
func coldRequests(t *testing.T, format, hint string, versions int) int64 {
	b := newTable(t)
	b.advance(b.manifest(0, dataFile("a")))
	newest := metadataFolder + fmt.Sprintf(format, versions)
	b.write(newest, b.text())
	if hint != "" {
		b.write(hintKey, []byte(hint))
	}

	backend := &bucket{}
	objects := store.New(store.Location{}, backend)
	for _, file := range assert.Must(os.ReadDir(filepath.Join(b.dir, metadataFolder))) {
		key := metadataFolder + file.Name()
		assert.NoError(t, objects.PutBytes(t.Context(), key, assert.Must(os.ReadFile(filepath.Join(b.dir, key)))))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for number := range versions + 1 {
		backend.keys = append(backend.keys,
			metadataFolder+fmt.Sprintf(format, number),
			fmt.Sprintf("metadata/%08x-1234-m0.avro", random.Uint32()),
			fmt.Sprintf("metadata/snap-%d-1.avro", random.Int64()))
	}
	slices.Sort(backend.keys)

	b.lake = assert.Must(New(store.WithBackend(t.Context(), backend), b.access.Access, assert.Must(store.Parse("s3://here/t")), tableName))
	cold := b.requests(func() { assert.Equal(t, "pieces", len(b.head(assert.Must(b.tryLook()))), 1) })
	assert.Equal(t, "an unchanged look is cheap", b.requests(func() { b.expectAt(1000) }) <= 3, true)
	return cold
}

func TestALongHistoryCostsAtMostTwiceTheRequests(t *testing.T) {
	const catalog, hadoop = "%05d-1234.metadata.json", "v%d.metadata.json"
	for _, format := range []string{catalog, hadoop} {
		short := coldRequests(t, format, "", 10)
		for _, versions := range []int{99, 999, 1000, 2500, 5000, 9000, 9999, 10_000, 10_001} {
			long := coldRequests(t, format, "", versions)
			assert.Equal(t, fmt.Sprintf("%d requests for %d of %s, against %d", long, versions, format, short), long <= 2*short, true)
		}
	}

	assert.Equal(t, "with a hint", coldRequests(t, hadoop, "10000", 10_000), coldRequests(t, hadoop, "10", 10))
	assert.Equal(t, "with a stale hint", coldRequests(t, hadoop, "3", 10_000) < 16, true)
	assert.Equal(t, "past five digits", coldRequests(t, catalog, "", 100_123) < 20, true)
}

func TestACatalogIsAskedAtEachLook(t *testing.T) {
	b := newTable(t)
	b.advance(b.manifest(0, dataFile("a")))
	loaded := Loaded{Metadata: b.text(), Folder: assert.Must(store.Parse(b.dir))}
	var failure error
	b.lake = InCatalog(b.access.Access, tableName, func(context.Context) (Loaded, error) { return loaded, failure })
	assert.Equal(t, "the file", b.head(assert.Must(b.tryLook()))[0].File.Location.String(), b.dir+"/data/a")

	b.advance()
	loaded.Metadata = b.text()
	b.expectAt(2000)
	loaded.Location = "first"
	b.expectAt(2000)
	loaded.Metadata = []byte("not parsed")
	assert.Equal(t, "requests", b.requests(func() { b.expectAt(2000) }), 0)

	loaded.Location = "second"
	assert.FailsAs(t, assert.ErrOf(b.tryLook()), fault.ErrInvalid, "second cannot be read")
	failure = fault.NotFound.Errorf("dropped")
	assert.FailsAs(t, assert.ErrOf(b.tryLook()), fault.ErrNotFound, "dropped")
}

func TestSpellingsOfALocation(t *testing.T) {
	for _, c := range [][3]string{
		{"file:///w/t", "file:/w/t/data/a", "data/a"},
		{"/w/t/", "file://localhost/w/t/data/a%20b", "data/a%20b"},
		{"/w/t", "hdfs://name:8020/w/t/a", "a"},
		{"s3a://b/t", "s3://b/t//a", "a"},
		{"s3://b", "s3://b/a", "a"},
		{"./w/t", "w/t/a", "a"},
		{".", "./data/a", "data/a"},
		{".", "/etc/a", ""},
		{"s3://b/t", "s3://b/t2/a", ""},
		{"s3://b/t", "gs://b/t/a", ""},
		{"/w/t", "/w/t/../u/a", ""},
	} {
		key, isInside := newHome(nil, nil, c[0]).keyOf(c[1])
		if !isInside {
			key = ""
		}
		assert.Equal(t, c[1]+" in "+c[0], key, c[2])
	}
}
