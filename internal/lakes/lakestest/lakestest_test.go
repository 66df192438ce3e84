package lakestest_test

import (
	"context"
	"slices"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/lakestest"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/test/assert"
)

// fake has the table t, whose column a becomes b at version 2, when its file also loses a row.
type fake struct {
	outline *lakes.Outline
	renamed *schema.Column
	pieces  []*lakes.Piece
	// omits says which pieces it wrongly leaves out.
	omits func(lakes.Versions, *lakes.Piece) bool
	// isSecond is set if the lake has been opened before.
	isSecond bool
}

func newFake() *fake {
	always := lakes.Life{End: lakes.Open}
	file := &lakes.File{}
	firstRow := func(context.Context, lakes.Files) (lakes.Deletes, error) {
		return lakes.Deletes{Positions: []int64{0}}, nil
	}
	table := &lakes.Table{Names: []lakes.TableName{{Life: always, Name: names.Table{Schema: "main", Name: "t"}}}, Redefinitions: []int64{2}}
	return &fake{
		outline: &lakes.Outline{
			Versions: lakes.Versions{{ID: 1}, {ID: 2}},
			Marks:    []lakes.Mark{{Life: always, Text: "mark"}},
			Tables:   map[int64]*lakes.Table{0: table},
		},
		renamed: &schema.Column{Id: 1, Name: "b"},
		pieces: []*lakes.Piece{
			{Life: lakes.Life{Begin: 1, End: 2}, Signature: "all", File: file},
			{Life: lakes.Life{Begin: 2, End: lakes.Open}, Signature: "some", File: file, Deleted: firstRow},
		},
		omits: func(lakes.Versions, *lakes.Piece) bool { return false },
	}
}

func (f *fake) Outline() *lakes.Outline { return f.outline }
func (f *fake) Close(context.Context)   {}

func (f *fake) Define(_, version int64, _ lakes.Notice) (*schema.Definition, error) {
	if version < 2 {
		return &schema.Definition{Columns: []*schema.Column{{Id: 1, Name: "a"}}}, nil
	}
	return &schema.Definition{Columns: []*schema.Column{f.renamed}}, nil
}

func (f *fake) Pieces(_ context.Context, _ []int64, versions lakes.Versions, _ lakes.Files) ([]*lakes.Piece, error) {
	isLeftOut := func(p *lakes.Piece) bool { return !versions.See(p.Life) || f.omits(versions, p) }
	return slices.DeleteFunc(slices.Clone(f.pieces), isLeftOut), nil
}

func check(t *testing.T, spoil func(*fake)) error {
	opened := false
	open := func() (lakes.Source, error) {
		f := newFake()
		f.isSecond = opened
		opened = true
		spoil(f)
		return f, nil
	}
	return lakestest.Check(t.Context(), lakestest.Lake{Open: open, Renames: []lakestest.Rename{{Version: 2, From: "a", To: "b"}}})
}

func TestASoundSourcePasses(t *testing.T) {
	assert.NoError(t, check(t, func(*fake) {}))
}

func TestEachBrokenPromiseIsFound(t *testing.T) {
	for want, spoil := range map[string]func(*fake){
		"has version 1 after 2":            func(f *fake) { slices.Reverse(f.outline.Versions) },
		"a mark has no text":               func(f *fake) { f.outline.Marks[0].Text = "" },
		"names a version after the newest": func(f *fake) { f.pieces[1].End = 3 },
		"two things are named main.t":      func(f *fake) { f.outline.Tables[1] = f.outline.Tables[0] },
		"not among its redefinitions":      func(f *fake) { f.outline.Tables[0].Redefinitions = nil },
		"column b has the id 0":            func(f *fake) { f.renamed.Id = 0 },
		"and 2 once it is renamed":         func(f *fake) { f.renamed.Id = 2 },
		"its table was not asked for":      func(f *fake) { f.pieces[0].Table = 7 },
		"either have a File or be Inlined": func(f *fake) { f.pieces[0].File = nil },
		"do not share a File":              func(f *fake) { f.pieces[0].File = &lakes.File{} },
		`"all" stands for both`:            func(f *fake) { f.pieces[1].Signature = "all" },
		"two pieces with the signature":    func(f *fake) { f.pieces = append(f.pieces, f.pieces[0]) },
		"for version 2 alone": func(f *fake) {
			f.pieces[0].End = lakes.Open
			f.omits = func(versions lakes.Versions, p *lakes.Piece) bool { return p.Begin < versions[0].ID }
		},
		"a second Open gives another outline": func(f *fake) {
			if f.isSecond {
				f.outline.Marks[0].Text = "another"
			}
		},
		"after a second Open, table 0 at version 1": func(f *fake) {
			if f.isSecond {
				f.pieces[0].Signature = "another"
			}
		},
	} {
		assert.Fails(t, check(t, spoil), want)
	}
}
