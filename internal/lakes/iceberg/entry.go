package iceberg

import "fmt"

// content is what a file holds.
type content int

const (
	dataRows content = iota
	positionDeletes
	equalityDeletes
)

// entry is a file that a manifest has, or one deletion vector in a file. It is shared, and never changed.
type entry struct {
	content content
	// path is as it was recorded, and format is in upper case.
	path, format string
	isEncrypted  bool
	partition    *partition
	// sequence orders data and deletes. Deletes do not apply to later data.
	sequence   int64
	rows, size int64
	nanCounts  []nanCount

	// keyIDs are the columns by which an equality delete matches.
	keyIDs []int64
	// target is the path of the only data file that position deletes are for, if that is recorded.
	target string
	// offset and length say where in its file a deletion vector is.
	offset, length int64
}

func (e *entry) isVector() bool { return e.content == positionDeletes && e.format == "PUFFIN" }

func (e *entry) hasNaN() map[int64]bool {
	has := make(map[int64]bool, len(e.nanCounts))
	for _, column := range e.nanCounts {
		has[column.ID] = column.Count > 0
	}
	return has
}

// cost is about the bytes that the entry takes.
func (e *entry) cost() int64 {
	const bare = 192
	return int64(bare + len(e.path) + len(e.format) + len(e.target) + 16*len(e.nanCounts) + 8*len(e.keyIDs))
}

func (e *entry) check() error {
	if err := checkPath(e.path); err != nil {
		return err
	}

	switch {
	case e.content < dataRows || e.content > equalityDeletes:
		return fmt.Errorf("%s has an unknown kind of content, %d", e.path, e.content)
	case e.size < 0:
		return fmt.Errorf("%s has a negative size", e.path)
	case e.content == equalityDeletes && len(e.keyIDs) == 0:
		return fmt.Errorf("the equality deletes in %s have no columns", e.path)
	case e.isVector() && (e.target == "" || e.offset < 0 || e.length <= 0):
		return fmt.Errorf("a deletion vector in %s lacks its data file or its place", e.path)
	}
	return nil
}
