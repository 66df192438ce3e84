package render_test

import (
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/lakes/description"
	"github.com/rlfs/rlfs/internal/lakes/description/descriptiontest"
	"github.com/rlfs/rlfs/internal/lakes/ducklake/render"
	"github.com/rlfs/rlfs/test/rig"
)

// fileInPartition takes a value for each of a table's keys, separated by spaces. A ? is unknown.
func fileInPartition(t *testing.T, table *description.Table, values string) description.File {
	t.Helper()
	file := description.File{Name: values, Rows: 1}
	for i, text := range strings.Fields(values) {
		value := description.PartitionValue{Known: text != "?"}
		if value.Known && text != "NULL" {
			key, err := table.Partitioning[i].Parse(text)
			rig.Check(t, err)
			value.Value = key
		}
		file.Partition = append(file.Partition, value)
	}
	return file
}

func TestRenderedPartitions(t *testing.T) {
	for _, c := range []struct {
		name, partitionBy string
		files             []string
		wantKeys          string
		// wantValues has a line for each file, which is "none" if it is in no partition.
		wantValues []string
		wantNotice string
	}{
		{
			name: "a period is its parts", partitionBy: "hour(ts)",
			files:    []string{"2026-03-04T05", "NULL", "infinity"},
			wantKeys: "year month day hour", wantValues: []string{"2026 3 4 5", "NULL NULL NULL NULL", "NULL NULL NULL NULL"},
		},
		{
			name: "a part that two periods share is named once", partitionBy: "year(ts), id, month(ts)",
			files:    []string{"2026 7 2026-03"},
			wantKeys: "year identity month", wantValues: []string{"2026 7 3"},
		},
		{
			name: "a file that straddles one key is in no partition", partitionBy: "id, year(ts)",
			files:    []string{"1 ?", "2 2026"},
			wantKeys: "identity year", wantValues: []string{"none", "2 2026"},
		},
		{
			name: "a bucket is kept if every file has one", partitionBy: "bucket(4, id)",
			files:    []string{"3", "0"},
			wantKeys: "bucket(4)", wantValues: []string{"3", "0"},
		},
		{
			name: "a bucket is left out if any file straddles", partitionBy: "year(ts), bucket(4, id)",
			files:    []string{"2026 ?", "2025 1"},
			wantKeys: "year", wantValues: []string{"2026", "2025"},
			wantNotice: "bucket(4, id) is left out, since some files hold several partitions",
		},
		{
			name: "a bucket that DuckLake hashes otherwise costs no other", partitionBy: "bucket(2, price), bucket(4, id)",
			files:    []string{"? 1"},
			wantKeys: "bucket(4)", wantValues: []string{"1"},
			wantNotice: "bucket(2, price) is left out, since DuckLake hashes DECIMAL(9,2) in another way",
		},
		{
			name: "without a key there is no partitioning", partitionBy: "bucket(2, price)",
			files:    []string{"1"},
			wantKeys: "NULL", wantValues: []string{"none"},
			wantNotice: "is left out",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			table := descriptiontest.Table(t, "t", "id INT, ts TIMESTAMP, price DECIMAL(9,2)", c.partitionBy)
			for _, values := range c.files {
				table.Files = append(table.Files, fileInPartition(t, table, values))
			}
			catalog := renderAndOpen(t, descriptiontest.Snapshot(table), render.Options{})

			catalog.expect("SELECT string_agg(transform, ' ' ORDER BY partition_key_index) FROM c.ducklake_partition_column", c.wantKeys)
			catalog.expect(`SELECT if(partition_id IS NULL, 'none', string_agg(coalesce(partition_value, 'NULL'), ' ' ORDER BY partition_key_index))
				FROM c.ducklake_data_file LEFT JOIN c.ducklake_file_partition_value USING (data_file_id)
				GROUP BY data_file_id, partition_id ORDER BY data_file_id`, c.wantValues...)

			notices := strings.Join(catalog.notices, "\n")
			if !strings.Contains(notices, c.wantNotice) || (notices == "") != (c.wantNotice == "") {
				t.Errorf("the notices are %q, want %q", notices, c.wantNotice)
			}
		})
	}
}

func TestAMeasuredPartitionValueIsSpelledAsByDuckDB(t *testing.T) {
	table := descriptiontest.Table(t, "t", "f DOUBLE", "f")
	for _, stats := range []description.Stats{exactStats("1.0", "1.0"), looseStats("0.5", "2")} {
		file := fileInPartition(t, table, "1")
		file.Stats = []description.Stats{stats}
		table.Files = append(table.Files, file)
	}

	catalog := renderAndOpen(t, descriptiontest.Snapshot(table), render.Options{})
	catalog.expect("SELECT partition_value FROM c.ducklake_file_partition_value", "1.0", "1")
	catalog.expect("FROM c.ducklake_metadata WHERE scope = 'table'", "hive_file_pattern,false,table,1")
}
