package plan_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/catalog"
	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/records"
	"github.com/rlfs/rlfs/test/rig"
	"github.com/rlfs/rlfs/writer/internal/plan"
	"github.com/rlfs/rlfs/writer/internal/plan/plantest"
	"github.com/rlfs/rlfs/writer/internal/stage"
)

// This file spells the outcomes that the scripts expect.

var kindNames = map[fault.Kind]string{
	fault.Failed:   "failed",
	fault.Usage:    "usage",
	fault.Invalid:  "invalid",
	fault.NotFound: "not found",
	fault.Conflict: "conflict",
}

var binderError = regexp.MustCompile(`Binder Error: [^;]*`)

// ourWords leaves out DuckDB's own wording, which changes with its version.
func ourWords(message string) string { return binderError.ReplaceAllString(message, "Binder Error") }

func refusal(err error) string {
	return fmt.Sprintf("%s: %s\n", kindNames[fault.KindOf(err)], ourWords(err.Error()))
}

// outcome is what an applied request reports.
func outcome(r *plantest.Request) string {
	var out strings.Builder
	if !r.Result.Committed {
		fmt.Fprintf(&out, "no new snapshot, answer %d\n", r.Result.Snapshot)
	}

	for _, c := range r.Result.Changes {
		fmt.Fprintf(&out, "snapshot %d: %s %s.%s", r.Result.Snapshot, strings.Join(c.Operations, "+"), c.Schema, c.Name)
		if c.FilesAdded+c.FilesRemoved > 0 {
			fmt.Fprintf(&out, ", rows +%d -%d, files +%d -%d", c.RowsInserted, c.RowsDeleted, c.FilesAdded, c.FilesRemoved)
		}
		if c.ReadSnapshot != nil {
			fmt.Fprintf(&out, ", read %v at %d", c.ReadTables, *c.ReadSnapshot)
		}
		out.WriteString("\n")
	}
	for _, expiry := range r.Result.Expired {
		fmt.Fprintln(&out, strings.TrimSpace(fmt.Sprint("expired ", expiry.First, " to ", expiry.Last, " ", expiry.Table)))
	}

	for _, notice := range r.Job.Notices() {
		fmt.Fprintf(&out, "notice: %s\n", ourWords(notice))
	}
	return out.String()
}

// feedRows is the rows that the change feed shows as deleted by a commit, and those inserted that no file's origin shows.
func (s *script) feedRows(result *plan.Result) string {
	var rows, revised []string
	for _, change := range result.Changes {
		if change.TableId == 0 {
			continue
		}
		inserted, deleted, err := s.Catalog().Changes(s.t.Context(), change.TableId, result.Snapshot-1, result.Snapshot)
		rig.Check(s.t, err)
		for _, file := range deleted {
			rows = append(rows, s.rows(s.record(change.TableId, file.Number))...)
		}
		for _, file := range inserted {
			if record := s.record(change.TableId, file.Number); catalog.IsOnlyInFeed(record) {
				revised = append(revised, s.rows(record)...)
			}
		}
	}
	return listed("deleted", rows) + listed("inserted into carried files", revised)
}

func listed(title string, rows []string) string {
	if len(rows) == 0 {
		return ""
	}
	slices.Sort(rows)
	return title + ": " + strings.Join(rows, " ") + "\n"
}

// description has a text for each table and view of a lake, and one for what the lake keeps.
type description map[string]string

// since spells what differs from an earlier description.
func (d description) since(before description) string {
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if d[name] == "" {
			fmt.Fprintf(&out, "%s is gone\n", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d)) {
		if d[name] != before[name] {
			fmt.Fprintf(&out, "%s %s\n", name, d[name])
		}
	}
	return out.String()
}

func (s *script) describe() description {
	current := s.Catalog()
	d := description{"kept": fmt.Sprint("from ", current.Head.Oldest)}

	tags, err := current.Tags(s.t.Context())
	rig.Check(s.t, err)
	for _, tag := range tags {
		d["tag "+tag.Name] = fmt.Sprint("on ", tag.Snapshot)
	}

	members, err := current.Members(s.t.Context(), current.Head.Snapshot)
	rig.Check(s.t, err)
	for _, member := range members {
		name := member.Name.Schema + "." + member.Name.Name
		if member.View != nil {
			d["view "+name] = describeView(member.View)
		} else {
			d["table "+name] = s.describeTable(s.Table(member.Name.String()))
		}
	}
	return d
}

func describeView(view *records.View) string {
	var inputs []string
	for _, input := range view.Inputs {
		inputs = append(inputs, fmt.Sprintf("\n  reads %s.%s %v", input.Schema, input.Name, input.Columns))
	}
	slices.Sort(inputs)
	return "as " + view.Query + comment(view.Comment) + strings.Join(inputs, "")
}

func comment(text string) string {
	if text == "" {
		return ""
	}
	return " /* " + text + " */"
}

func (s *script) describeTable(table *catalog.Table) string {
	definition, err := s.Catalog().Definition(s.t.Context(), table.ID, table.Definition)
	rig.Check(s.t, err)

	var columns []string
	for _, c := range definition.Columns {
		sql := strings.TrimSpace(schema.ColumnsSQL([]*schema.Column{c}))
		columns = append(columns, fmt.Sprintf("#%d %s%s", c.Id, sql, comment(c.Comment)))
	}
	text := "(" + strings.Join(columns, ", ") + ")" + comment(definition.Comment)

	keys := partitioning.KeysOf(definition)
	if len(keys) > 0 {
		text += fmt.Sprint(" by ", keys)
	}
	if table.OpenFrom != nil {
		text += " sealed before " + keys[0].Format(table.OpenFrom)
	}

	entries, err := s.Catalog().Files(s.t.Context(), table)
	rig.Check(s.t, err)
	for _, entry := range entries {
		text += fmt.Sprintf("\n  file %d%s", entry.Number, s.describeFile(s.record(table.ID, entry.Number)))
	}
	return text
}

// describeFile names the objects that rlfs did not write, which shows whose bytes were not copied.
func (s *script) describeFile(file *records.File) (text string) {
	if file.Origin == records.Origin_ORIGIN_CARRIED {
		text = " carried"
	}
	for _, use := range file.Objects {
		if use.Version != "" {
			text += " in " + use.Name
		}
	}

	rows := s.rows(file)
	if !s.inOrder {
		rows = slices.Sorted(slices.Values(rows))
	}
	return text + ": " + strings.Join(rows, " ")
}

func (s *script) record(table, number uint64) *records.File {
	file, err := s.Catalog().File(s.t.Context(), table, number)
	rig.Check(s.t, err)
	return file
}

// rows reads a file, or only counts the rows of a long one.
func (s *script) rows(file *records.File) []string {
	const mostShown = 12
	if file.Rows > mostShown {
		return []string{fmt.Sprint(file.Rows, " rows")}
	}
	if s.isLost(file) {
		return []string{"unreadable"}
	}
	if rows, ok := s.read[file.Nonce]; ok {
		return rows
	}

	job := s.Shop.NewJob()
	defer job.Close()
	path, err := job.Path(s.t.Context(), stage.Stored(file, nil))
	rig.Check(s.t, err)

	var rows []string
	rig.Check(s.t, s.Shop.Engine.With(s.t.Context(), func(session *engine.Session) (err error) {
		rows, err = session.Strings("SELECT '(' || array_to_string(list_value(*COLUMNS(*)), ',') || ')' FROM " +
			"(SELECT coalesce(COLUMNS(*)::VARCHAR, 'NULL') FROM " + engine.ReadSQL([]string{path}) + ")")
		return err
	}))
	s.read[file.Nonce] = rows
	return rows
}

// isLost reports whether a script has removed or replaced an object that a file is in.
func (s *script) isLost(file *records.File) bool {
	return slices.ContainsFunc(file.Objects, func(use *records.ObjectUse) bool {
		info, _ := s.Places.Root.Stat(s.t.Context(), use.Name) // a missing object has no version
		return use.Version != "" && use.Version != info.Version
	})
}
