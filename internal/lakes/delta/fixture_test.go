package delta

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/engine"
	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/lakes/lakestest"
	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
)

// handLog is a log that a test writes by hand. The data files need not be there.
type handLog struct {
	t      *testing.T
	access *lakestest.Access
	folder store.Location
	lake   lakes.Lake
}

func newLog(t *testing.T) *handLog {
	l := &handLog{t: t, access: lakestest.NewAccess(t), folder: assert.Must(store.Parse(t.TempDir()))}
	l.forget()
	return l
}

// forget opens the table afresh, as a new process would.
func (l *handLog) forget() {
	l.lake = assert.Must(New(l.t.Context(), l.access.Access, l.folder, names.Table{Schema: "main", Name: "t"}))
}

func (l *handLog) path(key string) string { return l.folder.Join(key).String() }

func (l *handLog) write(key, text string) {
	assert.NoError(l.t, os.MkdirAll(filepath.Dir(l.path(key)), 0o700))
	assert.NoError(l.t, os.WriteFile(l.path(key), []byte(text), 0o600))
}

func (l *handLog) remove(key string) { assert.NoError(l.t, os.RemoveAll(l.path(key))) }

func (l *handLog) commit(version int64, actions ...string) {
	l.write(commitKey(version), strings.Join(actions, "\n")+"\n")
}

// appends writes versions 0 to last, each of which adds a file that is named after it.
func (l *handLog) appends(last int64) {
	l.commit(0, plainProtocol, plainMetadata, add("f0"))
	for version := int64(1); version <= last; version++ {
		l.commit(version, add(fmt.Sprint("f", version)))
	}
}

// parquet writes actions as the rows of a Parquet file.
func (l *handLog) parquet(key string, actions ...string) {
	const types = `{
		"add": {"path": "VARCHAR", "partitionValues": "MAP(VARCHAR, VARCHAR)", "size": "BIGINT", "modificationTime": "BIGINT", "deletionVector":
			{"storageType": "VARCHAR", "pathOrInlineDv": "VARCHAR", "offset": "INTEGER", "sizeInBytes": "INTEGER", "cardinality": "BIGINT"}},
		"remove": {"path": "VARCHAR"},
		"protocol": {"minReaderVersion": "INTEGER", "readerFeatures": ["VARCHAR"]},
		"metaData": {"id": "VARCHAR", "schemaString": "VARCHAR", "partitionColumns": ["VARCHAR"], "configuration": "MAP(VARCHAR, VARCHAR)"},
		"sidecar": {"path": "VARCHAR"},
		"checkpointMetadata": {"version": "BIGINT"}}`

	rows := make([]string, len(actions))
	for i, text := range actions {
		rows[i] = "(" + names.Literal(text) + ")"
	}
	l.query(key, fmt.Sprintf("SELECT unnest(from_json(line, %s)) FROM (VALUES %s) AS t(line)", names.Literal(types), strings.Join(rows, ", ")))
}

// query writes the rows of a query as a Parquet file, with any further options of COPY.
func (l *handLog) query(key, sql string, options ...string) {
	local := l.access.Scratch.Name()
	defer os.Remove(local)
	options = append(options, "FORMAT parquet")
	assert.NoError(l.t, l.access.Engine.With(l.t.Context(), func(s *engine.Session) error {
		return s.Exec(fmt.Sprintf("COPY (%s) TO %s (%s)", sql, names.Literal(local), strings.Join(options, ", ")))
	}))
	l.write(key, string(assert.Must(os.ReadFile(local))))
}

// checkpoint writes a classic checkpoint of a plain table with some files, and names it as the last.
func (l *handLog) checkpoint(version int64, paths ...string) {
	actions := []string{plainProtocol, plainMetadata}
	for _, path := range paths {
		actions = append(actions, add(path))
	}
	l.parquet(keyPrefix(version)+".checkpoint.parquet", actions...)
	l.hint(version)
}

func (l *handLog) hint(version int64) {
	l.write(logFolder+"_last_checkpoint", fmt.Sprintf(`{"version":%d,"size":1}`, version))
}

func (l *handLog) look() lakes.State {
	l.t.Helper()
	found, err := l.lake.Look(l.t.Context())
	assert.NoError(l.t, err)
	return found
}

func (l *handLog) head() lakes.Version { return l.look().Summary().Versions[0] }

func (l *handLog) numbers() []int64 {
	return assert.Must(l.look().Numbers(l.t.Context(), lakes.EveryTable))
}

// tryOpen opens some versions, or with none, the newest.
func (l *handLog) tryOpen(ids ...int64) (lakes.Source, error) {
	found, err := l.lake.Look(l.t.Context())
	if err != nil {
		return nil, err
	}
	if len(ids) == 0 {
		return found.Open(l.t.Context(), found.Summary().Versions)
	}

	versions, err := found.Describe(l.t.Context(), ids)
	if err != nil {
		return nil, err
	}
	return found.Open(l.t.Context(), versions)
}

func (l *handLog) open(ids ...int64) lakes.Source {
	l.t.Helper()
	opened, err := l.tryOpen(ids...)
	assert.NoError(l.t, err)
	return opened
}

// pieces returns those of one version of a source.
func (l *handLog) pieces(opened lakes.Source, version int64) []*lakes.Piece {
	return assert.Must(opened.Pieces(l.t.Context(), []int64{lakes.OnlyTable}, lakes.Versions{{ID: version}}, nil))
}

func (l *handLog) newestPieces() []*lakes.Piece {
	l.t.Helper()
	opened := l.open()
	return l.pieces(opened, opened.Outline().Versions.Newest())
}

// files returns the sorted keys of the files of some pieces, with spaces between them.
func (l *handLog) files(pieces []*lakes.Piece) string {
	var keys []string
	for _, p := range pieces {
		assert.NoError(l.t, p.Problem)
		keys = append(keys, strings.TrimPrefix(p.File.Location.String(), l.folder.String()+"/"))
	}
	slices.Sort(keys)
	return strings.Join(keys, " ")
}

// requests counts those that some work makes.
func (l *handLog) requests(work func()) int64 {
	before := l.access.Requests()
	work()
	return l.access.Requests() - before
}

const plainProtocol = `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}`

var plainMetadata = metadataOf(object{}, column("id", `"long"`))

func jsonOf(value any) string { return string(assert.Must(json.Marshal(value))) }

func protocolWith(features ...string) string {
	return jsonOf(object{"protocol": object{"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": features}})
}

// metadataOf returns a metaData action with some columns, and any other fields.
func metadataOf(fields object, columns ...string) string {
	all := object{"id": "first", "format": object{"provider": "parquet"}, "schemaString": structOf(columns...)}
	for name, value := range fields {
		all[name] = value
	}
	return jsonOf(object{"metaData": all})
}

func structOf(columns ...string) string {
	return `{"type":"struct","fields":[` + strings.Join(columns, ",") + `]}`
}

// column takes the JSON of a type, and of any members of the column's metadata.
func column(name, typeJSON string, notes ...string) string {
	return fmt.Sprintf(`{"name":%q,"type":%s,"nullable":false,"metadata":{%s}}`, name, typeJSON, strings.Join(notes, ","))
}

// add and remove take the JSON of any further members.
func add(path string, members ...string) string {
	members = append([]string{`"path":` + jsonOf(path), `"size":1`, `"modificationTime":1`, `"dataChange":true`}, members...)
	return `{"add":{` + strings.Join(members, ",") + `}}`
}

func remove(path string, members ...string) string {
	members = append([]string{`"path":` + jsonOf(path), `"dataChange":true`}, members...)
	return `{"remove":{` + strings.Join(members, ",") + `}}`
}
