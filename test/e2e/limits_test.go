package e2e

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/rlfs/rlfs/api"
	"github.com/rlfs/rlfs/test/rig"
)

func TestLimits(t *testing.T) {
	t.Parallel()
	numbered := func(format string, n int) string {
		parts := make([]string, n)
		for i := range parts {
			parts[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(parts, ",")
	}
	apply := func(m *rig.Machine, mutation string) []string {
		return []string{"apply", "lake", m.Write("request.json", `{"mutations": [`+mutation+`]}`)}
	}

	for _, c := range []struct {
		name    string
		limit   int
		refusal string
		command func(m *rig.Machine, n int) []string
	}{
		{
			name:    "an escaped name",
			limit:   255,
			refusal: "limit of 255",
			command: func(_ *rig.Machine, n int) []string {
				return []string{"create", "lake", `"/` + strings.Repeat("x", n-3) + `"`, "id INT"}
			},
		},
		{
			name:    "columns",
			limit:   10_000,
			refusal: "10,?000",
			command: func(m *rig.Machine, n int) []string {
				return apply(m, fmt.Sprintf(`{"create": {"table": "wide", "columns": %q}}`, numbered("c%d INT", n)))
			},
		},
		{
			name:    "nesting",
			limit:   64,
			refusal: "64",
			command: func(_ *rig.Machine, n int) []string {
				return []string{"create", "lake", "deep", "a " + strings.Repeat("STRUCT(a ", n) + "INT" + strings.Repeat(")", n)}
			},
		},
		{
			name:    "a JSON line",
			limit:   16 << 20,
			refusal: "16 MiB",
			command: func(m *rig.Machine, n int) []string {
				return []string{"append", "lake", "t", m.Write("a.jsonl", `{"note": "`+strings.Repeat("x", n-12)+`"}`+"\n")}
			},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := machine(t)
			newLake(m, "lake", "note VARCHAR")
			m.Refused(1, c.refusal, c.command(m, c.limit+1)...)
			equal(t, "the snapshot", m.Run(c.command(m, c.limit)...), "2")

			mount := m.Mount("lake")
			duck := rig.NewDuck(t)
			for _, table := range mount.List("main") {
				duck.Text("SELECT count(*) FROM %s", mount.Parquet("main", table, "data"))
			}
		})
	}
}

// footerLength reads the first four of a Parquet file's last eight bytes.
func footerLength(file []byte) int { return int(binary.LittleEndian.Uint32(file[len(file)-8:])) }

func TestLimitsOfARequest(t *testing.T) {
	m := machine(t)
	duck := rig.NewDuck(t)
	w := newLake(m, "lake", "id INT")
	appendAll := func(files ...*api.File) *api.CommitRequest {
		request := appendRequest(&api.Append{Table: "t", Files: files})
		request.IdempotencyKey = rand.Text()
		return request
	}
	commit := func(request *api.CommitRequest) string { return fmt.Sprint(errorOf(w.Commit(t.Context(), request))) }

	data := must(os.ReadFile(duck.Save(m.Path("a.parquet"), "SELECT 1 AS id")))
	files := make([]*api.File, 100_001)
	linkMany(t, m.Path("a.parquet"), m.Path("lake/in"), len(files))
	for i := range files {
		files[i] = &api.File{Source: &api.File_Object{Object: fmt.Sprintf("in/%06d.parquet", i)}}
	}
	matches(t, "too many files", commit(appendAll(files...)), "100,?000")
	equal(t, "the most files", commit(appendAll(files[1:]...)), "<nil>")

	// Bytes between a file's last column and its footer are ignored.
	footer := len(data) - 8 - footerLength(data)
	padded := func(zeros int) *api.CommitRequest {
		file := slices.Concat(data[:footer], make([]byte, zeros), data[footer:])
		return appendAll(&api.File{Source: &api.File_Data{Data: file}})
	}
	sized := func(size int) *api.CommitRequest {
		const nearly = 60 << 20 // at which lengths are encoded in as many bytes as at the limit
		overhead := proto.Size(padded(nearly)) - nearly
		return padded(size - overhead)
	}

	matches(t, "too many bytes", commit(sized(64<<20+1)), "64 MiB")
	equal(t, "the most bytes", commit(sized(64<<20)), "<nil>")
	matches(t, "the table", m.Mount("lake").Read("main/t/table.json"), `"rows": 100001`)
}

func TestTheLimitOfAFooter(t *testing.T) {
	m := machine(t)
	m.Run("init", "lake")
	data := must(os.ReadFile(rig.NewDuck(t).Save(m.Path("a.parquet"), "SELECT 1 AS id")))
	size := footerLength(data)

	// The footer gains an unknown field, number 100, of zeros, before the byte that ends it.
	withFooterOf := func(wanted int) string {
		file := must(os.Create(m.Path("a.parquet")))
		defer file.Close()

		fieldHeader := []byte{0x08, 0xc8, 0x01}
		zeros := wanted - size - len(fieldHeader) - 4 // the field's length takes four bytes
		must(file.Write(data[:len(data)-9]))
		must(file.Write(fieldHeader))
		must(file.Write(binary.AppendUvarint(nil, uint64(zeros))))
		must(file.Seek(int64(zeros)+1, io.SeekCurrent)) // the byte that ends the footer is a zero too

		must(file.Write(binary.LittleEndian.AppendUint32(nil, uint32(wanted))))
		must(file.WriteString("PAR1"))
		return file.Name()
	}

	m.Refused(1, "a.parquet.*256 MiB", "append", "lake", "t", withFooterOf(256<<20+1), "--create", "--in-place")
	m.Run("append", "lake", "t", withFooterOf(256<<20), "--create", "--in-place")
}
