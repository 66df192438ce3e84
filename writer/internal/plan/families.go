package plan

import (
	"cmp"
	"slices"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// family is files that share columns, directly or through others. The files of one table are one family;
// a second is most likely a report or a manifest that lay beside them.
type family struct {
	example             string
	bytes               int64
	hasText, hasParquet bool
	// joined is the family that this one has become a part of.
	joined *family
}

func (f *family) current() *family {
	for f.joined != nil {
		f = f.joined
	}
	return f
}

// families sorts files into families.
type families struct {
	byColumn map[string]*family
	made     []*family
}

func (s *families) add(file input, isText bool, columns []*schema.Column) {
	if len(columns) == 0 {
		return
	}

	own := s.join(columns)
	if own == nil {
		own = &family{example: file.Name}
		s.made = append(s.made, own)
	}
	own.bytes += file.File.Size
	own.hasText = own.hasText || isText
	own.hasParquet = own.hasParquet || !isText

	if s.byColumn == nil {
		s.byColumn = map[string]*family{}
	}
	for _, c := range columns {
		s.byColumn[names.Fold(c.Name)] = own
	}
}

// join makes one family of those that have any of some columns. It returns nil if there is none.
func (s *families) join(columns []*schema.Column) (whole *family) {
	for _, c := range columns {
		known := s.byColumn[names.Fold(c.Name)]
		if known == nil || known.current() == whole {
			continue
		}

		part := known.current()
		if whole == nil {
			whole = part
			continue
		}
		whole.bytes += part.bytes
		whole.hasText = whole.hasText || part.hasText
		whole.hasParquet = whole.hasParquet || part.hasParquet
		part.joined = whole
	}
	return whole
}

// all returns the families, those with Parquet first, and then the largest.
func (s *families) all() []*family {
	all := slices.DeleteFunc(slices.Clone(s.made), func(f *family) bool { return f.joined != nil })
	slices.SortStableFunc(all, func(a, b *family) int {
		if a.hasParquet == b.hasParquet {
			return cmp.Compare(b.bytes, a.bytes)
		}
		if a.hasParquet {
			return -1
		}
		return 1
	})
	return all
}

// checkFamilies refuses text that has nothing to do with the Parquet beside it, and remarks on other strays.
func (p *Plan) checkFamilies(all []*family) error {
	for i := 1; i < len(all); i++ {
		main := all[0]
		stray := all[i]
		if !main.hasText && !stray.hasParquet {
			return fault.Invalid.Errorf("%s is not Parquet, as %s is, and shares no column with it, so it is most likely not data; name only the data files, as in FOLDER/*.parquet",
				stray.example, main.example)
		}
		p.job.Notice("%s shares no column with %s, and is loaded all the same; if it is not data, rlfs revert undoes this", stray.example, main.example)
	}
	return nil
}
