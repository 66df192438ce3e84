package lakestest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/model/names"
)

func checkOutline(outline *lakes.Outline) error {
	if err := outline.Check(); err != nil {
		return err
	}
	if slices.ContainsFunc(outline.Marks, func(m lakes.Mark) bool { return m.Text == "" }) {
		return errors.New("a mark has no text")
	}

	for id, t := range outline.Tables {
		if id < 0 {
			return fmt.Errorf("a table has the id %d", id)
		}
		for i := 1; i < len(t.Names); i++ {
			if t.Names[i].Begin < t.Names[i-1].End {
				return fmt.Errorf("the names of table %d overlap, or are out of order", id)
			}
		}
	}

	for _, life := range livesOf(outline) {
		if err := checkLife(life, outline.Versions); err != nil {
			return err
		}
	}
	for _, version := range outline.Versions {
		if err := checkNamesDiffer(outline, version.ID); err != nil {
			return err
		}
	}
	return nil
}

func livesOf(outline *lakes.Outline) (lives []lakes.Life) {
	for _, m := range outline.Marks {
		lives = append(lives, m.Life)
	}
	for _, s := range outline.Schemas {
		lives = append(lives, s.Life)
	}
	for _, v := range outline.Views {
		lives = append(lives, v.Life)
	}
	for _, t := range outline.Tables {
		for _, name := range t.Names {
			lives = append(lives, name.Life)
		}
	}
	return lives
}

// checkLife lets a life begin before the oldest version, since older ones may have expired.
func checkLife(life lakes.Life, versions lakes.Versions) error {
	if life.End < life.Begin {
		return fmt.Errorf("the life %v ends before it begins", life)
	}
	endsLater := life.End != lakes.Open && life.End > versions.Newest()
	if life.Begin > versions.Newest() || endsLater {
		return fmt.Errorf("the life %v names a version after the newest", life)
	}
	return nil
}

func checkNamesDiffer(outline *lakes.Outline, version int64) error {
	var all []names.Table
	for _, t := range outline.Tables {
		if name, exists := t.NameAt(version); exists {
			all = append(all, name)
		}
	}
	for _, v := range outline.Views {
		if v.Has(version) {
			all = append(all, v.Name)
		}
	}

	for i, name := range all {
		if slices.Contains(all[:i], name) {
			return fmt.Errorf("two things are named %s at version %d", name, version)
		}
	}
	return nil
}
