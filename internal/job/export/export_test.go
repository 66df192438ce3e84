package export

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

func TestByteBounds(t *testing.T) {
	last := strings.Repeat("\U0010FFFF", 20)
	for _, c := range []struct {
		name                   string
		kind                   schema.Kind
		least, most, low, high string
	}{
		{"short text is exact", schema.Varchar, "", "b", "", "b"},
		{"a NUL is cut off", schema.Varchar, "\x00a", "b\x00c", "", "b\x01"},
		{"long text is cut and raised", schema.JSON, strings.Repeat("1", 70), strings.Repeat("2", 70), strings.Repeat("1", 64), strings.Repeat("2", 63) + "3"},
		{"text that cannot be raised stays whole", schema.Varchar, "a", last, "a", last},
		{"a blob keeps its NULs", schema.Blob, "\x00", strings.Repeat("\xff", 70), "00", strings.Repeat("FF", 70)},
	} {
		low, high := byteBounds(&schema.Column{Kind: c.kind}, []byte(c.least), []byte(c.most))
		if low.text != c.low || high.text != c.high {
			t.Errorf("%s: got %q to %q, want %q to %q", c.name, low.text, high.text, c.low, c.high)
		}
	}
}

func TestADraftThatCannotBePublishedLeavesNothing(t *testing.T) {
	folder := t.TempDir()
	d, err := newDraft(filepath.Join(folder, "new", "out.ducklake"))
	if err != nil {
		t.Fatal(err)
	}

	err = d.publish() // the data gets its name, but there is no catalog to follow it
	if err == nil || strings.Contains(d.explain(err).Error(), "partial") {
		t.Errorf("got %v, want an error without the temporary path", err)
	}
	if explained := d.explain(fault.Invalid.Errorf("write %s/t", d.workData())); !fault.Invalid.Is(explained) || explained.Error() != "write "+d.data+"/t" {
		t.Errorf("got %v, want the same kind of error, about the data's own folder", explained)
	}

	d.discard()
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("%s is left", left[0].Name())
	}
}
