package stage

import (
	"fmt"
	"strings"

	"github.com/rlfs/rlfs/internal/format/footer"
)

// groupList is some of a file's row groups, as they would lie in a file of just them.
type groupList struct {
	groups []footer.Group
	// positions has each group's position in the original, and firstRows the number of its first row among these.
	positions []int
	firstRows []int64
	rows      int64
}

// allOf lists every row group of a file.
func allOf(parsed *footer.Footer) (all groupList) {
	for g, group := range parsed.Groups {
		all.add(g, group)
	}
	return all
}

func (l *groupList) add(position int, group footer.Group) {
	l.groups = append(l.groups, group)
	l.positions = append(l.positions, position)
	l.firstRows = append(l.firstRows, l.rows)
	l.rows += group.Rows
}

func (l *groupList) isEmpty() bool { return len(l.groups) == 0 }

// tableSQL is a table of each group's position, g, and its first_row.
func (l *groupList) tableSQL() string {
	values := make([]string, len(l.positions))
	for i, g := range l.positions {
		values[i] = fmt.Sprintf("(%d, %d::BIGINT)", g, l.firstRows[i])
	}
	return "(VALUES " + strings.Join(values, ", ") + ") AS row_groups(g, first_row)"
}
