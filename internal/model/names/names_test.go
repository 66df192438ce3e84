package names

import (
	"slices"
	"strings"
	"testing"
)

func TestEscape(t *testing.T) {
	for name, want := range map[string]string{
		"orders":      "orders",
		"año 東京":      "año 東京",
		"a@b.c":       "a@b.c",
		"@head":       "%40head",
		"..":          "%2E.",
		`%/\=:*?[]{}`: "%25%2F%5C%3D%3A%2A%3F%5B%5D%7B%7D",
		"a\n\x7f":     "a%0A%7F",
	} {
		if got := Escape(name); got != want {
			t.Errorf("%q is written %q, not %q", name, got, want)
		}
		if got, ok := Unescape(want); !ok || got != name {
			t.Errorf("%q is read as %q, not %q", want, got, name)
		}
	}
}

func TestANameHasOnlyOnePath(t *testing.T) {
	for _, segment := range []string{"%2f", "%61", "%zz", "%", "@head", ".hidden", "a=b"} {
		if name, ok := Unescape(segment); ok {
			t.Errorf("%q is taken for %q", segment, name)
		}
	}
}

func TestCheck(t *testing.T) {
	for _, test := range []struct{ name, suffix, refusal string }{
		{strings.Repeat("a", 255), "", ""},
		{strings.Repeat("a", 256), "", "takes 256 bytes"},
		{strings.Repeat("a", 250), ViewSuffix, "takes 259 bytes"},
		{strings.Repeat("/", 86), "", "takes 258 bytes"},
		{"", "", "a table needs a name"},
		{"a\x00", "", "not UTF-8 text without NUL"},
		{"\xff", "", "not UTF-8 text without NUL"},
	} {
		err := Check("table", test.name, test.suffix)
		if (err == nil) != (test.refusal == "") {
			t.Errorf("%q: got %v, want %q", test.name, err, test.refusal)
		} else if err != nil && !strings.Contains(err.Error(), test.refusal) {
			t.Errorf("%q: got %v, want %q", test.name, err, test.refusal)
		}
	}
}

func TestSpellings(t *testing.T) {
	view := Table{Schema: "s", Name: "v"}
	for _, test := range []struct{ got, want string }{
		{Identifier(`a"b`), `"a""b"`},
		{Literal(`it's`), `'it''s'`},
		{Literal("a\x00b"), `('a' || chr(0) || 'b')`},
		{Glob("a[1]*?"), "a[[]1][*][?]"},
		{Fold("AbÉ"), "abÉ"},
		{Join("a", "b.c", " d", `e"`, "f,g", "h i"), `a."b.c"." d"."e"""."f,g".h i`},
		{Abbreviate(strings.Repeat("a", 60)), strings.Repeat("a", 60)},
		{Abbreviate(strings.Repeat("a", 59) + "é"), strings.Repeat("a", 59) + "…"},
		{CreateView(view, "SELECT 1", []string{"a", "b"}), `CREATE OR REPLACE VIEW "s"."v" ("a", "b") AS SELECT 1;`},
		{CreateView(view, "SELECT 1 -- one", nil), `CREATE OR REPLACE VIEW "s"."v" AS SELECT 1 -- one` + "\n;"},
	} {
		if test.got != test.want {
			t.Errorf("got %s, want %s", test.got, test.want)
		}
	}
}

func TestSplit(t *testing.T) {
	for text, want := range map[string][]string{
		`a`:              {"a"},
		` a , b c `:      {"a", "b c"},
		` "a,b" ,"c""d"`: {"a,b", `c"d`},
		`" a "`:          {" a "},
		``:               nil,
		`a,`:             nil,
		`a,,b`:           nil,
		`""`:             nil,
		`"a`:             nil,
		`"a"b`:           nil,
	} {
		got, err := Split(text, ',')
		if !slices.Equal(got, want) || (err == nil) != (want != nil) {
			t.Errorf("%s: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestParseTable(t *testing.T) {
	for text, want := range map[string]Table{
		`t`:     {Schema: "main", Name: "t"},
		`s.T`:   {Schema: "s", Name: "T"},
		`"a.b"`: {Schema: "main", Name: "a.b"},
		`a.b.c`: {},
	} {
		got, err := ParseTable(text)
		if got != want || (err == nil) != (want != Table{}) {
			t.Errorf("%s: got %#v, %v", text, got, err)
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
			if back, ok := Unescape(segment); !ok || back != text {
				t.Errorf("%q is written %q, and read back as %q", text, segment, back)
			}
			if strings.ContainsAny(segment, "/=\x00") || strings.ContainsAny(segment[:1], "@.") {
				t.Errorf("%q is written %q, which means something else in a path", text, segment)
			}
		}

		if name, ok := Unescape(text); ok && Escape(name) != text {
			t.Errorf("%q is a second path for %q", text, name)
		}

		table, err := ParseTable(text)
		if err != nil {
			return
		}
		if again, err := ParseTable(table.String()); err != nil || again != table {
			t.Errorf("%q is %#v, but its spelling is %#v: %v", text, table, again, err)
		}
	})
}
