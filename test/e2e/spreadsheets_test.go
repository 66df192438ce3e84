package e2e

import (
	"bytes"
	"encoding/csv"
	"os"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/rlfs/rlfs/test/rig"
)

// TestSpreadsheetFilesGiveTheSameTable saves real files as spreadsheets and Windows do.
func TestSpreadsheetFilesGiveTheSameTable(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"airports", "seattle-weather", "birdstrikes"} {
		t.Run(name, func(t *testing.T) {
			original := rig.Shared(t, "data/"+name+".csv")
			m := machine(t)
			duck := rig.NewDuck(t)

			rows := must(csv.NewReader(bytes.NewReader(must(os.ReadFile(original)))).ReadAll())[:1000]
			rows[0][0] += " é€"
			variants := spreadsheetVariants(rows)

			w := newLake(m, "lake", "")
			for table, content := range variants {
				w.Apply(appendFile(table, m.Write(table+".csv", content)))
			}

			mount := m.Mount("lake")
			for table := range variants {
				duck.Same(mount.Parquet("main", table, "data"), mount.Parquet("main/clean/data"))
			}
			byDuckDB := "read_csv(" + rig.Quote(m.Path("clean.csv")) + ")"
			equal(t, "the difference from DuckDB's reading", duck.Difference(mount.Parquet("main/clean/data"), byDuckDB), "")
		})
	}
}

// spreadsheetVariants returns the same rows as several files, by name. The one named clean is plain CSV.
func spreadsheetVariants(rows [][]string) map[string]string {
	decimal := regexp.MustCompile(`^(-?\d+)\.(\d+)$`)
	unchanged := func(field string) string { return field }
	withDecimalComma := func(field string) string { return decimal.ReplaceAllString(field, "$1,$2") }
	withCRLF := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

	clean := csvText(rows, ',', unchanged)
	tabbed := csvText(rows, '\t', unchanged)
	european := csvText(rows, ';', withDecimalComma)
	blank := strings.Repeat(",", len(rows[0])-1) + "\n"

	return map[string]string{
		"clean":      clean,
		"european":   european,
		"bom":        "\uFEFF" + withCRLF(clean),
		"empty_rows": strings.Replace(clean, "\n", "\n\n"+blank, 5) + blank,
		"title":      "Report" + blank + blank + clean,
		"utf16":      must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(tabbed)),
		"windows":    must(charmap.Windows1252.NewEncoder().String("Bericht\r\n\r\n" + withCRLF(european))),
	}
}

// csvText writes rows with a separator, after changing each field.
func csvText(rows [][]string, separator rune, change func(string) string) string {
	var text strings.Builder
	out := csv.NewWriter(&text)
	out.Comma = separator

	for _, row := range rows {
		changed := make([]string, len(row))
		for i, field := range row {
			changed[i] = change(field)
		}
		if err := out.Write(changed); err != nil {
			panic(err)
		}
	}
	out.Flush()
	return text.String()
}
