package names

import (
	"strings"
	"testing"
)

func TestEscape(t *testing.T) {
	for name, want := range map[string]string{
		"orders": "orders", "año 東京": "año 東京", "a@b.c": "a@b.c", "@head": "%40head", "..": "%2E.",
		`%/\=:*?[]{}`: "%25%2F%5C%3D%3A%2A%3F%5B%5D%7B%7D", "a\n\x7f": "a%0A%7F",
	} {
		if got := Escape(name); got != want {
			t.Errorf("%q is written %q, not %q", name, got, want)
		}
	}
}

func FuzzNames(f *testing.F) {
	for _, seed := range []string{"a.b", `"a""b".c`, "%2F", "%2f", "%zz", "@x", "../..", `"`, "İ"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if Check("table", text, "") == nil {
			segment := Escape(text)
			if back, ok := Unescape(segment); !ok || back != text || strings.ContainsAny(segment, "/=\x00") || strings.ContainsAny(segment[:1], "@.") {
				t.Errorf("%q is written %q, and read back as %q", text, segment, back)
			}
		}
		if name, ok := Unescape(text); ok && Escape(name) != text {
			t.Errorf("%q is a second path for %q", text, name)
		}
		if table, err := ParseTable(text); err == nil {
			if again, err := ParseTable(table.String()); err != nil || again != table {
				t.Errorf("%q is %#v, but its spelling is %#v: %v", text, table, again, err)
			}
		}
	})
}
