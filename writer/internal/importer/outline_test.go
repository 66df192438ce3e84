package importer

import (
	"testing"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/test/assert"
)

// oneOutline is a source that returns the same outline every time.
type oneOutline struct {
	lakes.Source
	outline *lakes.Outline
}

func (s oneOutline) Outline() *lakes.Outline { return s.outline }

func TestAnUnsoundOutlineIsRefused(t *testing.T) {
	s := numbers(t, 1)
	r := newRoot(t, s.duck)
	for want, spoil := range map[string]func(*lakes.Outline){
		"has no version":          func(o *lakes.Outline) { o.Versions = nil },
		"has version 0 after 0":   func(o *lakes.Outline) { o.Versions[1].ID = 0 },
		"has no mark":             func(o *lakes.Outline) { o.Marks = nil },
		"has no name for table 0": func(o *lakes.Outline) { o.Tables[0].Names = nil },
	} {
		source := oneOutline{Source: s, outline: s.Outline()}
		spoil(source.outline)
		assert.Fails(t, Check(t.Context(), source, &api.ImportRequest{}), want)
		assert.Fails(t, assert.ErrOf(r.tryImport(source, &api.ImportRequest{})), want)
	}
}

func TestChoosingTablesLeavesTheOutlineAlone(t *testing.T) {
	s := numbers(t, 1)
	s.name(1, from(0), "u")
	s.define(1, 0, numbered("id INT"))
	withView := func() *lakes.Outline {
		outline := s.Outline()
		outline.Views = []lakes.View{{Life: from(0), Name: names.Table{Schema: "main", Name: "v"}, SQL: "FROM u"}}
		return outline
	}

	source := oneOutline{Source: s, outline: withView()}
	r := newRoot(t, s.duck)
	r.mustImport(source, &api.ImportRequest{Tables: []string{"t"}})
	r.expect(1, "t")
	assert.Equal(t, "the outline", source.outline, withView())
}
