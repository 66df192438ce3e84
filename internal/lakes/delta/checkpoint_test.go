package delta

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/test/assert"
)

const someUUID = "80a083e8-7026-4e79-81be-64bd76c43a11"

func partKey(version int64, part, count int) string {
	return fmt.Sprintf("%s.checkpoint.%010d.%010d.parquet", keyPrefix(version), part, count)
}

func ownVersion(version int64) string {
	return fmt.Sprintf(`{"checkpointMetadata":{"version":%d}}`, version)
}

func sidecarAt(path string) string { return `{"sidecar":{"path":"` + path + `"}}` }

func TestEveryKindOfCheckpoint(t *testing.T) {
	prefix := keyPrefix(5) + ".checkpoint."
	head := []string{plainProtocol, plainMetadata, ownVersion(5)}
	withSidecars := func(l *handLog) []string {
		l.parquet(logFolder+"_sidecars/one.parquet", add("a"), remove("gone"))
		l.parquet(logFolder+"_sidecars/t wo.parquet", add("b"))
		return append(head, sidecarAt("one.parquet"), sidecarAt("s3://moved/from/_delta_log/_sidecars/t%20wo.parquet"))
	}

	for name, write := range map[string]func(*handLog){
		"classic": func(l *handLog) {
			l.parquet(prefix+"parquet", add("a"), plainProtocol, remove("gone"), plainMetadata, add("b"))
		},
		"classic with sidecars": func(l *handLog) { l.parquet(prefix+"parquet", withSidecars(l)...) },
		"in parts, beside an attempt that failed": func(l *handLog) {
			l.parquet(partKey(5, 1, 2), add("a"), plainProtocol)
			l.parquet(partKey(5, 2, 2), add("b"), plainMetadata)
			l.parquet(partKey(5, 1, 3), add("a"), plainProtocol, plainMetadata)
			l.parquet(partKey(5, 3, 3), add("wrong"))
		},
		"Parquet with sidecars": func(l *handLog) { l.parquet(prefix+someUUID+".parquet", withSidecars(l)...) },
		"JSON with sidecars":    func(l *handLog) { l.write(prefix+someUUID+".json", strings.Join(withSidecars(l), "\n")) },
		"JSON alone": func(l *handLog) {
			l.write(prefix+someUUID+".json", strings.Join(append(head, add("a"), add("b"), remove("gone")), "\n"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLog(t)
			write(l)
			assert.Equal(t, "the files of the checkpoint alone", l.files(l.newestPieces()), "a b")

			l.commit(6, add("c"), remove("a"))
			l.forget()
			assert.Equal(t, "the files after a commit", l.files(l.newestPieces()), "b c")
			assert.Equal(t, "the versions", l.numbers(), []int64{5, 6})
			assert.Equal(t, "the files left in scratch", scratchFiles(l), 0)
		})
	}
}

func scratchFiles(l *handLog) (count int) {
	for _, entry := range assert.Must(os.ReadDir(l.access.Scratch.Path)) {
		if assert.Must(entry.Info()).Size() > 0 && !entry.IsDir() {
			count++
		}
	}
	return count
}

func TestACheckpointThatIsReadInRanges(t *testing.T) {
	l := newLog(t)
	rows := `SELECT {'path': 'f' || i, 'size': 1, 'stats': repeat(md5(i::VARCHAR), 50000)} AS "add" FROM range(3) AS t(i)`
	l.query(logFolder+"_sidecars/large.parquet", rows, "COMPRESSION uncompressed")
	l.parquet(keyPrefix(0)+".checkpoint.parquet", plainProtocol, plainMetadata, sidecarAt("large.parquet"))

	assert.Equal(t, "whether it is large", assert.Must(os.Stat(l.path(logFolder+"_sidecars/large.parquet"))).Size() > requestBytes, true)
	assert.Equal(t, "the files", l.files(l.newestPieces()), "f0 f1 f2")
}

func TestLastCheckpointIsOnlyAHint(t *testing.T) {
	l := newLog(t)
	l.appends(5)
	l.checkpoint(2, "f0", "f1", "f2")
	l.remove(commitKey(0))
	l.parquet(partKey(4, 1, 2), plainProtocol, plainMetadata, add("f0"))
	l.write(keyPrefix(5)+".checkpoint.parquet", "")
	l.write(keyPrefix(3)+"."+strings.TrimPrefix(keyPrefix(5), logFolder)+".compacted.json", add("wrong"))

	for _, text := range []string{
		`{"version":2}`, `{"version":1}`, `{"version":4,"parts":2}`, `{"version":5}`, `{"version":70}`, `{"version":-3}`,
		`{"version":9223372036854775807}`, `{"version":"2"}`, `{"vers`, ``,
	} {
		l.write(logFolder+"_last_checkpoint", text)
		l.forget()
		assert.Equal(t, "the files with "+text, l.files(l.newestPieces()), "f0 f1 f2 f3 f4 f5")
	}
}

func TestADamagedCheckpointIsAvoidedOrNamed(t *testing.T) {
	classic := keyPrefix(2) + ".checkpoint.parquet"
	unique := keyPrefix(2) + ".checkpoint." + someUUID + ".parquet"

	for words, write := range map[string]func(*handLog){
		"Parquet":               func(l *handLog) { l.write(classic, "not what it should be") },
		"no protocol":           func(l *handLog) { l.parquet(classic, plainMetadata, add("f0")) },
		"no metaData":           func(l *handLog) { l.parquet(classic, plainProtocol, add("f0")) },
		"no checkpointMetadata": func(l *handLog) { l.parquet(unique, plainProtocol, plainMetadata) },
		"of version 1":          func(l *handLog) { l.parquet(unique, plainProtocol, plainMetadata, ownVersion(1)) },
		"x.parquet is missing":  func(l *handLog) { l.parquet(classic, plainProtocol, plainMetadata, sidecarAt("x.parquet")) },
		"name of a sidecar":     func(l *handLog) { l.parquet(classic, plainProtocol, plainMetadata, sidecarAt("a/..")) },
		"no path":               func(l *handLog) { l.parquet(classic, plainProtocol, plainMetadata, `{"add":{"size":1}}`) },
		"not a struct":          func(l *handLog) { l.query(classic, `SELECT 'f0' AS "add"`) },
		"twice": func(l *handLog) {
			l.parquet(classic, plainProtocol, plainMetadata, add("f0"), add("f0", inline(1)))
		},
	} {
		t.Run(words, func(t *testing.T) {
			l := newLog(t)
			l.appends(3)
			l.hint(2)
			write(l)

			assert.Equal(t, "the files", l.files(l.newestPieces()), "f0 f1 f2 f3")
			assert.Equal(t, "the count of notices", len(l.access.Notices()), 1)

			l.remove(commitKey(0))
			l.forget()
			err := assert.ErrOf(l.tryOpen())
			assert.FailsAs(t, err, fault.ErrInvalid, words)
			assert.Fails(t, err, keyPrefix(2)+".checkpoint.")
		})
	}
}

func TestACheckpointCountsAgainstTheBudget(t *testing.T) {
	l := newLog(t)
	l.checkpoint(0, "a", "b", "c", "d", "e")
	l.access.Memory = 8 << 10
	l.forget()

	assert.FailsAs(t, assert.ErrOf(l.tryOpen()), fault.ErrInvalid, "more than 4 files")
}

func TestAVersionWithNoCommitIsStampedByItsCheckpoint(t *testing.T) {
	stampOf := func(path string) string {
		l := newLog(t)
		l.checkpoint(3, path)
		return l.head().Stamp
	}

	assert.Equal(t, "the stamp of a copy", stampOf("a"), stampOf("a"))
	assert.Equal(t, "whether other rows have the stamp", stampOf("a") == stampOf("b"), false)
}
