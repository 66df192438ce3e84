package blockcache

import (
	"bytes"
	"context"
	"io"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/rlfs/rlfs/test/assert"
)

// buffer is an io.WriterAt of a fixed size.
type buffer []byte

func (b buffer) WriteAt(p []byte, offset int64) (int, error) {
	if offset+int64(len(p)) > int64(len(b)) {
		return 0, io.ErrShortWrite
	}
	return copy(b[offset:], p), nil
}

func withoutChecksums(source *Source) { source.Checksums = nil }

func TestAFileIsItsExtents(t *testing.T) {
	const half = 400_000
	f := newFixture(t)
	cache := f.open("", 0)
	objects := []*Object{nil, f.object("a", 2*half), f.variant(f.object("b", 2*half), withoutChecksums), f.objectInBlocks("c", 2*half, PageSize)}
	f.data[nil] = make([]byte, 2*half)

	rapid.Check(t, func(t *rapid.T) {
		var extents []Extent
		var content []byte
		for _, object := range rapid.SliceOfN(rapid.SampledFrom(objects), 0, 5).Draw(t, "objects") {
			extent := Extent{Object: object}
			extent.Offset = rapid.Int64Range(0, half).Draw(t, "offset")
			extent.Length = rapid.Int64Range(0, half).Draw(t, "length")
			extents = append(extents, extent)
			content = append(content, f.data[object][extent.Offset:extent.end()]...)
		}
		file := cache.NewFile(extents)

		offset := rapid.IntRange(0, len(content)).Draw(t, "from")
		length := rapid.IntRange(0, len(content)+9).Draw(t, "count")
		want := content[offset:min(offset+length, len(content))]

		pieces, err := file.Read(t.Context(), int64(offset), int64(length))
		if err != nil || !bytes.Equal(slices.Concat(pieces...), want) {
			t.Fatalf("a read has the wrong bytes: %v", err)
		}

		const to = 3
		copied := make(buffer, to+len(want))
		err = file.Copy(t.Context(), copied, to, int64(offset), int64(len(want)))
		if err != nil || !bytes.Equal(copied[to:], want) {
			t.Fatalf("a copy has the wrong bytes: %v", err)
		}
	})
}

func TestNothingBeforeAFileIsRead(t *testing.T) {
	f := newFixture(t)
	cache := f.open("", 0)
	file := cache.NewFile([]Extent{{Object: f.object("pack", 100), Offset: 50, Length: 50}})
	nothingFollows := func(context.Context, uint64, int) []*ScanFile { return nil }

	_, err := file.Read(t.Context(), -10, 20)
	f.is(err, ErrDamaged)
	_, err = cache.NewScan(nothingFollows).Read(t.Context(), &ScanFile{File: file}, -10, 20)
	f.is(err, ErrDamaged)
	f.is(file.Copy(t.Context(), make(buffer, 20), 0, -10, 20), ErrDamaged)
}

func TestWhichCopiesGoThroughTheCache(t *testing.T) {
	for _, test := range []struct {
		name            string
		blocks          int64
		hasDisk, noSums bool
		requests        string
		isKept          bool
	}{
		{name: "short", blocks: 4, requests: "a[0:5]", isKept: true},
		{name: "long", blocks: 70, requests: "a[0:64] a[64:71]"},
		{name: "with a disk", blocks: 9, hasDisk: true, requests: "a[0:10]", isKept: true},
		{name: "without checksums", blocks: 4, noSums: true, requests: "a[0.5:4.5]"},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t)
			a := f.object("a", 80*BlockSize)
			if test.noSums {
				a = f.variant(a, withoutChecksums)
			}
			dir := ""
			if test.hasDisk {
				dir = t.TempDir()
			}
			cache := f.open(dir, 1<<30)

			copied := make(buffer, test.blocks*BlockSize)
			file := cache.NewFile([]Extent{blocksOf(a, 0, 80)})
			f.check(file.Copy(t.Context(), copied, 0, BlockSize/2, int64(len(copied))))

			assert.Equal(t, "the bytes are right", bytes.HasPrefix(f.data[a][BlockSize/2:], copied), true)
			assert.Equal(t, "requests", f.takeRequests(), test.requests)
			assert.Equal(t, "they are kept", cache.isInMemory(a.block(1)), test.isKept)
		})
	}
}

func TestWhyACopyFails(t *testing.T) {
	f := newFixture(t)
	file := f.open("", 0).NewFile([]Extent{{Object: f.object("a", 100), Length: 10}})
	f.is(file.Copy(t.Context(), make(buffer, 11), 0, 0, 11), ErrDamaged)
	f.is(file.Copy(t.Context(), make(buffer, 9), 0, 0, 10), io.ErrShortWrite)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	f.is(file.Copy(ctx, make(buffer, 10), 0, 0, 10), context.Canceled)
}

func TestCopiesOfAPacksFilesInOrderShareEverLongerRequests(t *testing.T) {
	const files, regions, part = 64, 3, BlockSize / 2
	f := newFixture(t)
	cache := f.open("", 0)
	pack := f.variant(f.object("p", files*regions*part), func(s *Source) { s.IsPack = true })

	for number := range int64(files) {
		var extents []Extent
		var want []byte
		for region := range int64(regions) {
			extent := Extent{Object: pack, Offset: (region*files + number) * part, Length: part}
			extents = append(extents, extent)
			want = append(want, f.data[pack][extent.Offset:extent.end()]...)
		}

		copied := make(buffer, len(want))
		f.check(cache.NewFile(extents).Copy(t.Context(), copied, 0, 0, int64(len(want))))
		assert.Equal(t, "the bytes are right", bytes.Equal(copied, want), true)
		if number == 0 {
			assert.Equal(t, "the first file's requests", f.takeRequests(), "p[0:1] p[32:33] p[64:65]")
		}
	}
	assert.Equal(t, "requests, for 96 blocks", f.objects.Counts.Gets.Load(), 8*regions)
}
