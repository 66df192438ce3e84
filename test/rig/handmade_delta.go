package rig

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// HandmadeDelta is a Delta table of one column, n BIGINT, whose log is written by hand. That is quick, and needs no Python.
type HandmadeDelta struct {
	// Version is the newest, and Times has the time of each.
	Version int
	Times   []time.Time

	shelf *Shelf
	duck  *Duck
	key   string
	// files has the values of each file that the table has now, and written names all that it has ever had.
	files   map[string][]int
	written []string
}

// NewHandmadeDelta writes version 0, which has no rows.
func NewHandmadeDelta(shelf *Shelf, duck *Duck, key string) *HandmadeDelta {
	const schema = `{"type":"struct","fields":[{"name":"n","type":"long","nullable":true,"metadata":{}}]}`
	d := &HandmadeDelta{Version: -1, shelf: shelf, duck: duck, key: key, files: map[string][]int{}}
	d.commit("CREATE TABLE",
		`{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}`,
		fmt.Sprintf(`{"metaData":{"id":%q,"format":{"provider":"parquet"},"schemaString":%q,"partitionColumns":[],"configuration":{}}}`, rand.Text(), schema),
	)
	return d
}

// URL is what a user types for the table.
func (d *HandmadeDelta) URL() string { return d.shelf.URL(d.key) }

func (d *HandmadeDelta) logKey(version int) string {
	return fmt.Sprintf("%s/_delta_log/%020d.json", d.key, version)
}

func (d *HandmadeDelta) commit(operation string, actions ...string) {
	time.Sleep(2 * time.Millisecond) // so that its time, in milliseconds, is later than all that came before
	now := time.Now().Truncate(time.Millisecond)
	d.Version++
	d.Times = append(d.Times, now)

	info := fmt.Sprintf(`{"commitInfo":{"timestamp":%d,"operation":%q}}`, now.UnixMilli(), operation)
	d.shelf.Put(d.logKey(d.Version), []byte(strings.Join(append([]string{info}, actions...), "\n")+"\n"))
}

func (d *HandmadeDelta) add(values []int, changesData bool) (action string) {
	name := rand.Text() + ".parquet"
	content := d.duck.ParquetOf(fmt.Sprintf("SELECT unnest(%s)::BIGINT AS n", strings.ReplaceAll(fmt.Sprint(values), " ", ",")))
	d.shelf.Put(d.key+"/"+name, content)
	d.files[name] = values
	d.written = append(d.written, name)

	const format = `{"add":{"path":%q,"partitionValues":{},"size":%d,"modificationTime":0,"dataChange":%t,"stats":"{\"numRecords\":%d}"}}`
	return fmt.Sprintf(format, name, len(content), changesData, len(values))
}

func (d *HandmadeDelta) removeAll(changesData bool) (actions []string) {
	for name := range d.files {
		actions = append(actions, fmt.Sprintf(`{"remove":{"path":%q,"dataChange":%t}}`, name, changesData))
	}
	clear(d.files)
	return actions
}

// Values are the table's rows, sorted.
func (d *HandmadeDelta) Values() []int {
	return slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(d.files))...)))
}

// Append commits one file.
func (d *HandmadeDelta) Append(values ...int) { d.commit("WRITE", d.add(values, true)) }

// Overwrite commits one file in place of all others.
func (d *HandmadeDelta) Overwrite(values ...int) {
	removed := d.removeAll(true)
	d.commit("WRITE", append(removed, d.add(values, true))...)
}

// Optimize merges the files, of which there must be some.
func (d *HandmadeDelta) Optimize() {
	values := d.Values()
	removed := d.removeAll(false)
	d.commit("OPTIMIZE", append(removed, d.add(values, false))...)
}

// RequireFeature commits a protocol that readers need a feature for.
func (d *HandmadeDelta) RequireFeature(name string) {
	const format = `{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":[%q],"writerFeatures":[%[1]q]}}`
	d.commit("UPGRADE PROTOCOL", fmt.Sprintf(format, name))
}

// Vacuum deletes the files that only old versions have.
func (d *HandmadeDelta) Vacuum() {
	for _, name := range d.written {
		if d.files[name] == nil {
			d.shelf.Delete(d.key + "/" + name)
		}
	}
	d.written = slices.Collect(maps.Keys(d.files))
}

// Destroy deletes the table's files and its log.
func (d *HandmadeDelta) Destroy() {
	clear(d.files)
	d.Vacuum()
	for version := range d.Version + 1 {
		d.shelf.Delete(d.logKey(version))
	}
}
