package export

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/rlfs/rlfs/internal/lakes/ducklake"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// draft is an export under a temporary name, beside where it is to be.
type draft struct {
	// catalog and data are the paths that the export is to have.
	catalog, data string
	work          string
	// parents are the folders that were made to hold it, innermost first.
	parents   []string
	published bool
}

func newDraft(path string) (*draft, error) {
	if ducklake.IsURL(path) {
		return nil, fault.Usage.Errorf("a DuckLake's catalog is a local file; give its path, not a URL")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if strings.ContainsAny(path, `?\`) {
		return nil, fault.Invalid.Errorf(`DuckDB cannot keep a database at %s, which holds a ? or a \; export to a path without one`, path)
	}

	d := &draft{catalog: path, data: path + ".files", work: path + ".partial-" + strings.ToLower(rand.Text()[:8])}
	if err := d.checkFree(); err != nil {
		return nil, err
	}

	for parent := filepath.Dir(path); isMissing(parent); parent = filepath.Dir(parent) {
		d.parents = append(d.parents, parent)
	}
	if err := os.MkdirAll(d.workData(), 0o777); err != nil {
		d.discard()
		return nil, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return d, nil
}

// checkFree refuses to replace anything.
func (d *draft) checkFree() error {
	if info, err := os.Stat(d.catalog); err == nil && info.IsDir() {
		example := filepath.Join(d.catalog, "lake.ducklake")
		return fault.Invalid.Errorf("%s exists already, as a folder; name the catalog file to write, such as %s", d.catalog, example)
	}
	for _, path := range []string{d.catalog, d.catalog + ".wal", d.data} {
		if _, err := os.Lstat(path); err == nil {
			return fault.Invalid.Errorf("%s exists already; remove it, or export under another name", path)
		}
	}
	return nil
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func (d *draft) workCatalog() string { return filepath.Join(d.work, "catalog") }

func (d *draft) workData() string { return filepath.Join(d.work, "data") }

// publish gives the data its name, and then the catalog. If it fails, neither keeps it.
func (d *draft) publish() error {
	if err := syncAll(d.work); err != nil {
		return err
	}
	if err := os.Rename(d.workData(), d.data); err != nil {
		return err
	}
	if err := os.Rename(d.workCatalog(), d.catalog); err != nil {
		return errors.Join(err, os.RemoveAll(d.data))
	}
	if err := syncAll(d.catalog); err != nil {
		return errors.Join(err, os.Remove(d.catalog), os.RemoveAll(d.data))
	}

	d.published = true
	return nil
}

// syncAll flushes the file system that holds a path, which is cheaper than a sync of each file.
func syncAll(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return unix.Syncfs(int(file.Fd()))
}

// discard removes whatever has not been published.
func (d *draft) discard() {
	_ = os.RemoveAll(d.work) // the export's own outcome is what matters
	if d.published {
		return
	}
	for _, parent := range d.parents {
		_ = os.Remove(parent) // it stays if someone else has put a file there
	}
}

// finalPaths replaces the temporary paths in a message by those that the user asked for. It goes by
// their endings, since DuckDB may spell the rest in another way.
func (d *draft) finalPaths(message string) string {
	ending := func(path string) string { return strings.TrimPrefix(path, d.catalog) }
	replacer := strings.NewReplacer(
		ending(d.workData()), ending(d.data),
		ending(d.workCatalog()), "",
		ending(d.work), "",
	)
	return replacer.Replace(message)
}

// explain is finalPaths for an error.
func (d *draft) explain(err error) error {
	message := d.finalPaths(err.Error())
	if message == err.Error() {
		return err
	}
	return fault.KindOf(err).Errorf("%s", message)
}
