package plan

import (
	"fmt"
	"testing"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

func TestCompactionChoosesBySize(t *testing.T) {
	const target = 100
	for _, test := range []struct {
		name          string
		sizes         []int64
		footer        int64
		order         string
		merged, alone string
	}{
		{name: "one small file", sizes: []int64{10}, merged: "[]", alone: "[10]"},
		{name: "three quarters of the target is not small", sizes: []int64{74, 75, 20}, merged: "[[74 20]]", alone: "[75]"},
		{name: "runs keep the order of commits", sizes: []int64{60, 40, 30, 50, 70}, merged: "[[60 40] [30 50]]", alone: "[70]"},
		{name: "footers do not count", sizes: []int64{50, 50, 50, 50}, footer: 25, merged: "[[50 50 50 50]]", alone: "[]"},
		{name: "a sort takes large files too", sizes: []int64{500, 10}, order: "id", merged: "[[500 10]]", alone: "[]"},
		{name: "a sort takes 64 targets at once", sizes: []int64{6000, 400, 1}, order: "id", merged: "[[6000 400] [1]]", alone: "[]"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var files []*draftFile
			for _, size := range test.sizes {
				files = append(files, &draftFile{file: &stage.File{Size: size, FooterSize: test.footer}})
			}

			c := &compacting{t: &table{definition: &schema.Definition{}}, target: target, order: test.order}
			merges, alone := c.choose(files)

			var merged [][]int64
			for _, m := range merges {
				merged = append(merged, sizesOf(m.inputs))
			}
			if fmt.Sprint(merged) != test.merged || fmt.Sprint(sizesOf(alone)) != test.alone {
				t.Errorf("merges %v and leaves %v, want %s and %s", merged, sizesOf(alone), test.merged, test.alone)
			}
		})
	}
}

func sizesOf(files []*draftFile) (sizes []int64) {
	for _, f := range files {
		sizes = append(sizes, f.file.Size)
	}
	return sizes
}
