package rows

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/rlfs/rlfs/test/assert"
)

func TestEncodings(t *testing.T) {
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		text, _ := unicode.UTF16(order, mark).NewEncoder().String("id,city\n1,Łódź\n")
		return text
	}
	lodz := []string{"1|Łódź"}
	long := strings.Repeat("x", 5000)
	wide := strings.Repeat("語", readBuffer/2) // so that one of its letters is cut by the end of a buffer

	checkLoads(t, []loadCase{
		{about: "UTF-8", text: "id,city\n1,Łódź\n", rows: lodz},
		{about: "UTF-8 with a mark", text: "\uFEFFid,city\n1,Łódź\n", rows: lodz},
		{about: "UTF-8 after much ASCII", text: "a,b\n" + long + ",é\n", rows: []string{long + "|é"}},
		{about: "UTF-8 only in the last letter", text: "a,b\n1,é", rows: []string{"1|é"}},
		{about: "a long run of UTF-8", text: "a,b\n1," + wide, rows: []string{"1|" + wide}},
		{about: "UTF-8 that holds U+FFFD", text: "a,b\n1,\uFFFD\n", rows: []string{"1|\uFFFD"}},
		{about: "HTML in a value", text: "a,b\n<meta charset=koi8-r>,é\n", rows: []string{"<meta charset=koi8-r>|é"}},
		{about: "UTF-16LE", text: utf16(unicode.LittleEndian, unicode.UseBOM), rows: lodz},
		{about: "UTF-16BE", text: utf16(unicode.BigEndian, unicode.UseBOM), rows: lodz},
		{about: "UTF-16LE with no mark", text: utf16(unicode.LittleEndian, unicode.IgnoreBOM), rows: lodz, notices: "utf-16le.*guess.*‹encoding›"},
		{about: "UTF-16BE with no mark", text: utf16(unicode.BigEndian, unicode.IgnoreBOM), rows: lodz, notices: "utf-16be.*guess.*‹encoding›"},
		{about: "a mark wins over the option", text: "\uFEFFid,city\n1,Łódź\n", options: Options{Encoding: "windows-1252"}, rows: lodz},
		{about: "Windows-1252", text: "a,b\n1,caf\xe9 \x80\n", rows: []string{"1|café €"}, notices: "windows-1252.*guess.*‹encoding›"},
		{about: "Windows-1252 after much ASCII", text: "a,b\n" + long + ",\xe9", rows: []string{long + "|é"}, notices: "windows-1252"},
		{about: "UTF-8 after a stray byte", text: "a,b\n1,\xa0\n2,é\n", refusal: "line 2 has bytes that are not utf-8"},
		{about: "Windows-1252 JSON", text: "{\"a\": \"\xe9\"}", rows: []string{"é"}, notices: "windows-1252"},
		{about: "Windows-1250, named", text: "id,city\n1,\xa3\xf3d\x9f\n", options: Options{Encoding: "windows-1250"}, rows: lodz},
		{about: "UTF-8 with a bad byte", text: "a,b\n1,é\n2,\xe9\n", refusal: "line 3 .* not utf-8.*‹encoding›"},
		{about: "not the UTF-8 that is named", text: "a,b\n1,\xe9\n", options: Options{Encoding: "utf-8"}, refusal: "line 2 .* not utf-8"},
		{about: "not the Shift JIS that is named", text: "a,b\n1,\x81\n", options: Options{Encoding: "shift_jis"}, refusal: "line 2 .* not shift_jis"},
		{about: "a byte that Windows-1252 lacks", text: "a,b\n1,\x8d\n", refusal: "line 2 .* not windows-1252.*‹encoding›"},
		{about: "Hive's delimiter", text: "a\x01b\n" + strings.Repeat("1\x012\n", 4), options: Options{Delimiter: "\x01"}, rows: []string{"1|2", "1|2", "1|2", "1|2"}},
		{about: "binary data", text: "\x02\x03\x04\x05\x06\x07\x08", refusal: "binary data"},
		{about: "nothing", text: "", refusal: "empty"},
	})
}

func gzipped(t *testing.T, text string) string {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, err := io.WriteString(writer, text)
	assert.NoError(t, err)
	assert.NoError(t, writer.Close())
	return out.String()
}

func TestWhatAFileIs(t *testing.T) {
	const csv = "a,b\n1,2\n"
	zipped := gzipped(t, csv)
	squeezer, err := zstd.NewWriter(nil)
	assert.NoError(t, err)

	checkLoads(t, []loadCase{
		{about: "gzip", text: zipped, rows: []string{"1|2"}},
		{about: "zstd", text: string(squeezer.EncodeAll([]byte(csv), nil)), rows: []string{"1|2"}},
		{about: "gzip that is cut short", text: zipped[:len(zipped)-4], refusal: "truncated or damaged"},
		{about: "nothing, compressed", text: gzipped(t, ""), refusal: "empty"},
		{about: "a workbook", text: "PK\x03\x04", refusal: "Excel workbook"},
		{about: "a header that starts as ORC does", text: "ORCID,b\n1,2\n", names: "ORCID|b", rows: []string{"1|2"}},
		{about: "JSON by its start", text: ` [ {"a": 1}]`, names: "a", rows: []string{"1"}},
		{about: "CSV by its name", name: "A.CSV.gz", text: "{a}\n1\n", names: "{a}", rows: []string{"1"}},
		{about: "the option wins over the name", name: "a.csv", options: Options{Format: "json"}, text: `{"a": 1}`, names: "a", rows: []string{"1"}},
	})
}

func TestWhichFilesAreEmpty(t *testing.T) {
	for text, want := range map[string]bool{"": true, "\uFEFF \r\n": true, gzipped(t, "\n"): true, "a": false} {
		got, err := IsEmpty(writeInput(t, text))
		if err != nil || got != want {
			t.Errorf("%q: got %v and %v", text, got, err)
		}
	}
}
