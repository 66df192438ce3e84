package stage

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/test/rig"
)

// noise is a local file of random bytes, in a job's folder.
func (x *fixture) noise(job *Job, size int) (*File, []byte) {
	x.Helper()
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size), byte(size >> 8), byte(size >> 16)}).Read(data) // it cannot fail
	file, err := job.FromBytes(data)
	rig.Check(x, err)
	return file, data
}

// placesOf spells a stored file's extents, each as the kind of its object and its range.
func placesOf(f *File) string {
	record := f.Record(0)
	var places []string
	for _, extent := range record.Extents {
		kind := filepath.Ext(record.Objects[extent.Object].Name)
		places = append(places, fmt.Sprintf("%s %d+%d", kind, extent.Offset, extent.Length))
	}
	return strings.Join(places, ", ")
}

func TestStorePacksSmallFilesAndLeavesLargeOnesAlone(t *testing.T) {
	for _, c := range []struct {
		name  string
		sizes []int
		want  []string
	}{
		{name: "alone", sizes: []int{10}, want: []string{".parquet 0+10"}},
		{name: "small", sizes: []int{10, 70000, 30}, want: []string{".pack 0+10", ".pack 10+70000", ".pack 70010+30"}},
		{name: "at the limit", sizes: []int{10, 1 << 20, 1<<20 - 1}, want: []string{".pack 0+10", ".parquet 0+1048576", ".pack 10+1048575"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			x := newFixture(t)
			files := make([]*File, len(c.sizes))
			contents := make([][]byte, len(c.sizes))
			for i, size := range c.sizes {
				files[i], contents[i] = x.noise(x.job, size)
			}

			rig.Check(t, x.job.Store(t.Context(), files))
			for i, f := range files {
				if got := placesOf(f); got != c.want[i] {
					t.Errorf("file %d is at %s, want %s", i, got, c.want[i])
				}
				if !bytes.Equal(x.bytesOf(f), contents[i]) { // which checks the checksums too
					t.Errorf("file %d has other bytes", i)
				}
			}
		})
	}
}

func TestAFullPackIsFollowedByAnother(t *testing.T) {
	x := newFixture(t)
	const size = packSize / 64
	original, _ := x.noise(x.job, size)
	files := make([]*File, 66)
	for i := range files {
		files[i] = new(*original)
	}

	rig.Check(t, x.job.Store(t.Context(), files))
	got := []string{placesOf(files[63]), placesOf(files[64])}
	want := []string{fmt.Sprintf(".pack %d+%d", 63*size, size), fmt.Sprintf(".pack 0+%d", size)}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestStoreFailsIfALocalFileHasShrunk(t *testing.T) {
	x := newFixture(t)
	in := x.upload("a", "four")
	path, err := x.job.Path(t.Context(), in.File)
	rig.Check(t, err)

	if err := x.job.Store(t.Context(), []*File{Local(path, 5)}); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyTheFilesThatAScopeReturnsOutlastIt(t *testing.T) {
	x := newFixture(t)
	var small, large []byte
	var leftover string
	files, err := x.job.Scope(t.Context(), func(scope *Job) ([]*File, error) {
		files := make([]*File, 2)
		files[0], small = x.noise(scope, 100)
		files[1], large = x.noise(scope, ownObjectFrom)

		var err error
		leftover, err = scope.Path(t.Context(), files[0])
		return files, err
	})
	rig.Check(t, err)

	if _, err := os.Stat(leftover); !os.IsNotExist(err) {
		t.Errorf("the scope's file is still there: %v", err)
	}
	if files[0].localBytes() != 100 || files[1].localBytes() != 0 {
		t.Error("the small file should wait to be packed, and the large one be stored")
	}
	if !bytes.Equal(x.bytesOf(files[0]), small) || !bytes.Equal(x.bytesOf(files[1]), large) {
		t.Error("the files have other bytes")
	}
}

func TestDetachCopiesOnlyWhatIsInTheObjectsThatGo(t *testing.T) {
	x := newFixture(t)
	a, aData := x.noise(x.job, 100)
	b, bData := x.noise(x.job, 200)
	rig.Check(t, x.job.Store(t.Context(), []*File{a}))
	rig.Check(t, x.job.Store(t.Context(), []*File{b}))
	objects := slices.Concat(a.Record(0).Objects, b.Record(0).Objects)

	const zeros = -1
	file := Stored(&records.File{Size: 65, Objects: objects, Extents: []*records.Extent{
		{Object: 0, Offset: 90, Length: 10},
		{Object: 1, Offset: 5, Length: 20},
		{Object: zeros, Length: 5},
		{Object: 0, Offset: 0, Length: 30},
	}}, nil)
	detached, err := x.job.Detach(t.Context(), file, func(object string) bool { return object == objects[0].Name })
	rig.Check(t, err)

	want := slices.Concat(aData[90:], bData[5:25], make([]byte, 5), aData[:30])
	if detached.localBytes() != 40 || file.localBytes() != 0 || !bytes.Equal(x.bytesOf(detached), want) {
		t.Errorf("it has %d new bytes, and is %x", detached.localBytes(), x.bytesOf(detached))
	}
}

func TestAnyRangeOfAFileOfManyExtents(t *testing.T) {
	x := newFixture(t)
	whole, data := x.noise(x.job, 1000)
	rig.Check(t, x.job.Store(t.Context(), []*File{whole}))
	random := rand.New(rand.NewPCG(1, 2))

	// Small offsets make some extents adjacent, so that they are joined.
	record := &records.File{Objects: whole.Record(0).Objects}
	var model []byte
	for range 30 {
		extent := &records.Extent{Offset: random.Int64N(4), Length: 1 + random.Int64N(3)}
		record.Extents = append(record.Extents, extent)
		model = append(model, data[extent.Offset:][:extent.Length]...)
	}
	file := Stored(record, nil)

	for range 100 {
		offset := random.IntN(len(model))
		got := make([]byte, 1+random.IntN(len(model)-offset))
		rig.Check(t, x.job.copyFragments(t.Context(), buffer(got), 0, file.slice(int64(offset), int64(len(got)))))
		if want := model[offset:][:len(got)]; !bytes.Equal(got, want) {
			t.Fatalf("at %d: got %x, want %x", offset, got, want)
		}
	}
}
