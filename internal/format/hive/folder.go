package hive

import (
	"context"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Folder calls visit with each of a folder's entries that holds rows, and fails if there is none.
func (s *Search) Folder(ctx context.Context, folder Target, entries iter.Seq2[Entry, error], visit func(Entry, Data) error) error {
	around := s.lakeAround(ctx, folder.Place, folder.Path)
	if around != nil {
		return around.Refusal(folder.Shown)
	}

	w := &walk{Search: s, folder: folder, outer: folder.constants(), visit: visit}
	for entry, err := range entries {
		if err != nil {
			return err
		}
		err = w.sort(ctx, entry)
		if err != nil {
			return err
		}
	}
	return w.finish(ctx)
}

// walk sorts the entries of one folder into data and the rest.
type walk struct {
	*Search
	folder Target
	// outer are the columns in the folder's own path.
	outer []*api.Constant
	visit func(Entry, Data) error

	// found counts the data files.
	found int
	// sidecars wait for the end, when it is known whether there is other data.
	sidecars []Entry
	// skipped counts the files with other endings, and firstSkipped is one of them.
	skipped      int
	firstSkipped string
}

func (w *walk) sort(ctx context.Context, entry Entry) error {
	owner := LakeOfFile(w.folder.Place.Name(path.Join(w.folder.Path, entry.Path)))
	if owner != nil {
		return owner.Refusal(w.folder.Shown)
	}

	name := path.Base(entry.Path)
	hasDataEnding := ending(name) == "" || slices.Contains(w.endings, ending(name))
	switch {
	case IsHidden(entry.Path):
		w.remarkOnHidden(entry.Path)
		return nil
	case marker.MatchString(name):
		return nil
	case entry.IsFolderLink:
		return fault.Invalid.Errorf("%s is a link to a folder, which is not followed; move it out, and give that folder by itself", w.shown(entry))
	case !hasDataEnding:
		w.skip(entry)
		return nil
	case sidecar.MatchString(name):
		w.sidecars = append(w.sidecars, entry)
		return api.CheckFileCount(len(w.sidecars))
	}
	return w.addData(ctx, entry)
}

func (w *walk) skip(entry Entry) {
	if w.skipped == 0 {
		w.firstSkipped = entry.Path
	}
	w.skipped++
}

func (w *walk) shown(entry Entry) string {
	return strings.TrimSuffix(w.folder.Shown, "/") + "/" + entry.Path
}

func (w *walk) remarkOnHidden(relative string) {
	switch slashed := "/" + relative; {
	case strings.Contains(slashed, "/_temporary/"):
		w.notice("%s has files under _temporary, so the job that writes it has failed or is still running; they are passed over", w.folder.Shown)
	case strings.Contains(slashed, "/_spark_metadata/"):
		w.notice("%s is the output of a Spark stream; its _spark_metadata is not read, so files of batches that failed are loaded too", w.folder.Shown)
	case strings.Contains(slashed, "/_committed_"):
		w.notice("%s was written by Databricks; its _committed_ files are not read, so parts that a job has replaced or never committed are loaded too, unless VACUUM has removed them", w.folder.Shown)
	}
}

func (w *walk) addData(ctx context.Context, entry Entry) error {
	file := path.Join(w.folder.Path, entry.Path)
	w.found++
	w.remarkOnPath(w.folder.Place, file)

	return w.visit(entry, Data{
		Constants:  slices.Concat(w.outer, Constants(entry.Path)),
		MayBeEmpty: w.mayBeEmpty(ctx, w.folder.Place, file, entry.Size),
	})
}

func (w *walk) finish(ctx context.Context) error {
	err := w.settleSidecars(ctx)
	if err != nil {
		return err
	}
	if w.found == 0 && w.skipped > 0 {
		return fault.NotFound.Errorf("%s holds no file that ends in %s; its others, such as %s, are passed over",
			w.folder.Shown, strings.Join(w.endings, ", "), w.firstSkipped)
	}
	if w.found == 0 {
		return fault.NotFound.Errorf("%s holds no file that ends in %s", w.folder.Shown, strings.Join(w.endings, ", "))
	}

	if w.skipped > 0 {
		w.notice("%s: passed over %d files that do not look like data, such as %s", w.folder.Shown, w.skipped, w.firstSkipped)
	}
	return nil
}

// settleSidecars passes over them if there is other data, and otherwise takes them for the data.
func (w *walk) settleSidecars(ctx context.Context) error {
	if w.found > 0 {
		var passedOver []string
		for _, entry := range w.sidecars {
			passedOver = append(passedOver, w.shown(entry))
		}
		w.Notices = append(w.Notices, sidecarNotices(passedOver)...)
		return nil
	}

	for _, entry := range w.sidecars {
		err := w.addData(ctx, entry)
		if err != nil {
			return err
		}
	}
	return nil
}
