package hive

import (
	"context"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// Search finds the data in the files and the folders of one request. It is not safe for concurrent use.
type Search struct {
	// Notices are what the user should know of what was found, and passed over.
	Notices []string

	endings []string
	// lakes and finished remember, by folder, what has been looked up.
	lakes    map[string]*lake
	finished map[string]bool
	// seen has every file so far.
	seen      map[string]bool
	sawRepeat bool
}

// NewSearch returns a search for files with the given endings. A name without any counts as data too.
func NewSearch(endings []string) *Search {
	return &Search{endings: endings, lakes: map[string]*lake{}, finished: map[string]bool{}, seen: map[string]bool{}}
}

// Entry is a file in a folder.
type Entry struct {
	// Path is relative to the folder.
	Path         string
	Size         int64
	Version      string
	IsFolderLink bool
}

// Data is what a file's place says of it.
type Data struct {
	// Constants are the columns in its path, outermost first.
	Constants []*api.Constant
	// MayBeEmpty is set for a tiny part of a job that finished.
	MayBeEmpty bool
}

// Describe adds what is known of a file to its entry in a request.
func (d Data) Describe(file *api.File) *api.File {
	file.Constants = slices.Concat(d.Constants, file.Constants) // the later of two wins
	file.MayBeEmpty = file.MayBeEmpty || d.MayBeEmpty
	return file
}

// File describes a file that the user named.
func (s *Search) File(ctx context.Context, file Target, size int64) Data {
	if slices.Contains(ParquetEndings, ending(file.Path)) {
		s.remarkOnLake(ctx, file)
	}
	s.remarkOnPath(file.Place, file.Path)
	return Data{Constants: file.parent().constants(), MayBeEmpty: s.mayBeEmpty(ctx, file.Place, file.Path, size)}
}

// remarkOnPath tells of a file that has been found before, and of a key whose value can mean two things.
func (s *Search) remarkOnPath(place Place, file string) {
	name := place.Name(file)
	if s.seen[name] && !s.sawRepeat {
		s.sawRepeat = true
		s.notice("%s is given more than once, as others may be; unless it is adopted in place, its rows are loaded each time", name)
	}
	s.seen[name] = true

	if strings.Contains(file, "=NULL/") {
		s.notice("a folder key=NULL is taken for no value, as DuckDB reads it; if the value is the text NULL, rename the folder to key=%%4EULL")
	}
}

// remarkOnLake does not refuse, since the user may have asked the table which of its files are live.
func (s *Search) remarkOnLake(ctx context.Context, file Target) {
	found := s.lakeAround(ctx, file.Place, path.Dir(file.Path))
	if kind := lakeOfFile(file.Path); found == nil && kind != "" {
		found = &lake{kind, file.Place.Name(path.Dir(file.Path))}
	}
	if found != nil {
		s.notice("%s holds files of %s, which also keep rows that were deleted or replaced; those named are loaded whole", found.folder, found.kind)
	}
}

func (s *Search) notice(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if !slices.Contains(s.Notices, text) {
		s.Notices = append(s.Notices, text)
	}
}

// constants are the columns in a folder's own path. A link, such as "latest", may hide some.
func (t Target) constants() []*api.Constant {
	typed := outerConstants(t.Typed)
	return append(withoutKeysOf(outerConstants(t.Path), typed), typed...)
}

func (s *Search) mayBeEmpty(ctx context.Context, place Place, file string, size int64) bool {
	const compressedNothing = 256 // gzip's header may hold a name
	return size <= compressedNothing && s.isFinished(ctx, place, path.Dir(file))
}

// isFinished reports whether a job has marked a folder, or the table that it is a partition of, as complete.
func (s *Search) isFinished(ctx context.Context, place Place, folder string) bool {
	key := place.Name(folder)
	finished, known := s.finished[key]
	if known {
		return finished
	}

	finished = place.HasFile(ctx, path.Join(folder, successMarker))
	if !finished && parseKey(path.Base(folder)) != nil {
		finished = s.isFinished(ctx, place, path.Dir(folder))
	}
	s.finished[key] = finished
	return finished
}

// Folder calls visit with each of a folder's entries that holds rows, and fails if there is none.
func (s *Search) Folder(ctx context.Context, folder Target, entries iter.Seq2[Entry, error], visit func(Entry, Data) error) error {
	around := s.lakeAround(ctx, folder.Place, folder.Path)
	if around != nil {
		return refuseLake(folder.Shown, around.kind)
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
	outer  []*api.Constant
	visit  func(Entry, Data) error

	found int
	// sidecars wait for the end, when it is known whether there is other data.
	sidecars []Entry
	skipped  int
	example  string
}

func (w *walk) sort(ctx context.Context, entry Entry) error {
	kind := lakeOfFile(path.Join(w.folder.Path, entry.Path))
	if kind != "" {
		return refuseLake(w.folder.Shown, kind)
	}

	name := path.Base(entry.Path)
	hasDataEnding := ending(name) == "" || slices.Contains(w.endings, ending(name))
	switch {
	case isHidden(entry.Path):
		w.remarkOnHidden(entry.Path)
	case marker.MatchString(name):
	case entry.IsFolderLink:
		return fault.Invalid.Errorf("%s is a link to a folder, which is not followed; move it out, and append that folder too", w.shown(entry))
	case !hasDataEnding:
		w.skipped++
		if w.example == "" {
			w.example = entry.Path
		}
	case sidecar.MatchString(name):
		w.sidecars = append(w.sidecars, entry)
		return api.CheckFileCount(len(w.sidecars))
	default:
		return w.take(ctx, entry)
	}
	return nil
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

func (w *walk) take(ctx context.Context, entry Entry) error {
	w.found++
	w.remarkOnPath(w.folder.Place, path.Join(w.folder.Path, entry.Path))
	return w.visit(entry, Data{
		Constants:  slices.Concat(w.outer, Constants(entry.Path)),
		MayBeEmpty: w.mayBeEmpty(ctx, w.folder.Place, path.Join(w.folder.Path, entry.Path), entry.Size),
	})
}

func (w *walk) finish(ctx context.Context) error {
	sidecarsAreData := w.found == 0
	var passedOver []string
	for _, entry := range w.sidecars {
		if !sidecarsAreData {
			passedOver = append(passedOver, w.shown(entry))
			continue
		}
		err := w.take(ctx, entry)
		if err != nil {
			return err
		}
	}
	if w.found == 0 {
		return fault.NotFound.Errorf("%s holds no file that ends in %s", w.folder.Shown, strings.Join(w.endings, ", "))
	}

	w.Notices = append(w.Notices, sidecarNotices(passedOver)...)
	if w.skipped > 0 {
		w.notice("%s: passed over %d files that do not look like data, such as %s", w.folder.Shown, w.skipped, w.example)
	}
	return nil
}
