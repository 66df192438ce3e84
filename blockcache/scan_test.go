package blockcache

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/rlfs/rlfs/internal/platform/caller"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/assert"
)

// hunches is what a program may cost in wrong guesses, before it has read much.
const hunches = minWindow / 2

// needed is the bytes of some columns and of the footers, with a block at each end of each.
func (m *mounted) needed(s shape, columns ...int) int64 {
	block := FineBlockSize(m.files[0].Size())
	return s.bytesOf(columns...) + 2*block*int64(s.files*(1+s.groups*len(columns)))
}

func TestAScanFetchesItsColumnsAheadAndNoOthers(t *testing.T) {
	for name, test := range map[string]struct {
		shape   shape
		columns []int
	}{
		"one of small files":                 {smallFiles, []int{5}},
		"a tiny one, and two apart":          {smallFiles, []int{2, 0, 4}},
		"all of small files":                 {smallFiles, []int{0, 1, 2, 3, 4, 5, 6}},
		"a tiny one of large files, and one": {largeFiles, []int{1, 3}},
		"the last of large files":            {largeFiles, []int{4}},
	} {
		t.Run(name, func(t *testing.T) {
			withTable(t, test.shape, func(m *mounted) {
				m.readAll(1, test.columns...)
				took := time.Since(m.start)
				fetched := m.fetched()

				const learning = 16 * scanLatency
				onTheLink := time.Duration(float64(fetched) / scanBandwidth * float64(time.Second))
				m.atMost("bytes", fetched, m.needed(test.shape, test.columns...)+hunches)
				m.atMost("milliseconds in which the link was idle", (took - onTheLink).Milliseconds(), learning.Milliseconds())
			})
		})
	}
}

func TestWhatTheKernelAddsIsDeclinedAndNeverFetched(t *testing.T) {
	withTable(t, smallFiles, func(m *mounted) {
		m.readAll(1, 5)
		assert.Equal(m, "declined reads", m.declined, smallFiles.files)
		m.atMost("wasted bytes", m.scan.Traffic().Wasted, 0)
	})
}

func TestWhichReadsAreNeverDeclined(t *testing.T) {
	guessing := caller.Caller{IsGuessing: true, AsksAgain: true}
	withTable(t, largeFiles, func(m *mounted) {
		read := func(who caller.Caller, file int) error {
			_, err := m.scan.Read(caller.With(m.Context(), who), m.files[file], 20*PageSize, 8*PageSize)
			return err
		}

		m.is(read(guessing, 0), caller.ErrDeclined)
		m.check(read(guessing, 0)) // a second time
		m.check(read(caller.Caller{}, 1))
		m.check(read(caller.Caller{IsGuessing: true}, 2))

		m.objects.Location = assert.Must(store.Parse(m.TempDir()))
		m.check(read(guessing, 3))
	})
}

func TestTheMiddleOfAChunkBringsNoMoreThanWasAskedFor(t *testing.T) {
	withTable(t, largeFiles, func(m *mounted) {
		m.pread(1, m.files[0], between(100*PageSize, 120*PageSize), 0)
		assert.Equal(m, "round trips", m.roundTrips(), 1)
		assert.Equal(m, "bytes", m.fetched(), 20*PageSize)
	})
}

func TestTheMiddleOfAChunkBringsTheRestIfItsColumnIsBeingScanned(t *testing.T) {
	withTable(t, largeFiles, func(m *mounted) {
		const column, stride = 2, 12 * PageSize
		m.readFile(1, m.files[0], column)
		m.fetched()

		f := m.files[3] // as by another thread, far beyond what has been fetched ahead
		m.readFile(1, f)
		chunk := f.Chunks[6*f.Columns+column].pages()
		m.pread(1, f, Chunk{Offset: chunk.Offset + stride, Length: PageSize}, 4*PageSize)
		m.fetched()

		m.start = time.Now()
		for offset := chunk.Offset + 2*stride; offset < chunk.end()-stride; offset += stride {
			m.pread(1, f, Chunk{Offset: offset, Length: PageSize}, 4*PageSize)
		}
		assert.Equal(m, "further round trips", m.roundTrips(), 0)
	})
}

func TestHopsThroughAChunkBringTheRest(t *testing.T) {
	withTable(t, largeFiles, func(m *mounted) {
		const stride = 12 * PageSize // as Polars goes from one page's header to the next
		f := m.files[0]
		chunk := f.Chunks[2].pages()
		for offset := chunk.Offset + stride; offset < chunk.end()-stride; offset += stride {
			m.pread(1, f, Chunk{Offset: offset, Length: PageSize}, 4*PageSize)
		}
		m.atMost("round trips", int64(m.roundTrips()), 3)
	})
}

func TestAGlanceFetchesLittle(t *testing.T) {
	withTable(t, smallFiles, func(m *mounted) {
		m.readFile(1, m.files[0], 0, 1, 2, 3, 4, 5, 6)
		m.atMost("round trips", int64(m.roundTrips()), 4)
		m.atMost("bytes", m.fetched(), m.files[0].Size()+firstTails*2*PageSize)
	})
}

func TestAPeekDoesNotWidenTheScanAfterIt(t *testing.T) {
	withTable(t, smallFiles, func(m *mounted) {
		m.readFile(1, m.files[0], 0, 1, 2, 3, 4, 5, 6)
		m.readAll(1, 5)
		m.atMost("bytes", m.fetched(), m.files[0].Size()+m.needed(smallFiles, 5))
	})
}

func TestAColumnThatIsNoLongerReadIsNoLongerFetched(t *testing.T) {
	for _, fills := range []bool{false, true} {
		withTable(t, shape{files: 400, groups: 1, chunks: []int64{90_000, 30_000}}, func(m *mounted) {
			const read = 20
			m.fills = fills
			for i, f := range m.files {
				if i < read {
					m.readFile(1, f, 0)
				} else {
					m.readFile(1, f)
				}
			}

			filled := int64(probeEvery * (staleProbes + 1))
			m.atMost("bytes", m.fetched(), 400*2*PageSize+(2*read+filled)*90_000+minWindow)
		})
	}
}

func TestScatteredFilesAreNotFetchedAhead(t *testing.T) {
	withTable(t, smallFiles, func(m *mounted) {
		for i := 0; i < len(m.files); i += 10 {
			m.readFile(1, m.files[i], 4)
		}
		m.atMost("bytes", m.fetched(), m.needed(smallFiles, 4)/10+firstTails*2*PageSize)
	})
}

func TestEachProgramHasItsOwnPattern(t *testing.T) {
	const half = 60
	withTable(t, smallFiles, func(m *mounted) {
		for i := range half {
			m.readFile(1, m.files[i], 0)
			m.readFile(2, m.files[half+i], 4)
		}

		assert.Equal(m, "the first one's streams", len(m.streamsOf(1)), 2)
		m.atMost("round trips", int64(m.roundTrips()), half/2)
		m.atMost("bytes", m.fetched(), m.needed(smallFiles, 0)+m.needed(smallFiles, 4)/2)

		time.Sleep(2 * patternLife)
		m.scan.mu.Lock()
		defer m.scan.mu.Unlock()
		assert.Equal(m, "patterns after a pause", len(m.scan.patterns), 0)
	})
}

func TestWhatTheKernelAddsBeyondAnotherProgramsColumnIsNotFetched(t *testing.T) {
	s := shape{files: 2, groups: 8, chunks: []int64{200_000, 40_000, 900_000}}
	withTable(t, s, func(m *mounted) {
		for _, f := range m.files {
			m.readFile(1, f, 1)
			m.readFile(2, f, 0)
			for group := range slices.Chunk(f.Chunks, f.Columns) {
				m.ask(2, f, Chunk{Offset: group[1].pages().end(), Length: 4 * PageSize})
			}
		}

		m.atMost("bytes", m.fetched(), m.needed(s, 0, 1)+hunches)
	})
}

func TestAProcessForEachFileCountsAsOneProgram(t *testing.T) {
	withTable(t, smallFiles, func(m *mounted) {
		for i, f := range m.files {
			m.readFile(uint64(1+i), f, 0)
		}
		m.atMost("round trips", int64(m.roundTrips()), int64(smallFiles.files/4))
	})
}

func TestACopyOfFilesKeepsTheLinkBusy(t *testing.T) {
	withoutChunks := func(m *mounted) {
		for _, f := range m.files {
			f.Chunks = nil
		}
	}
	for _, s := range []shape{smallFiles, largeFiles} {
		for _, prepare := range []func(*mounted){func(*mounted) {}, withoutChunks} {
			withTable(t, s, func(m *mounted) {
				prepare(m)
				for _, f := range m.files {
					m.pread(1, f, between(0, f.Size()), 0)
				}

				onTheLink := float64(m.files[0].Size()) * float64(s.files) / scanBandwidth
				m.atMost("milliseconds", time.Since(m.start).Milliseconds(), int64(1250*onTheLink))
			})
		}
	}
}

func TestTheLengthThatAProgramGuessesForFootersIsLearnt(t *testing.T) {
	withTable(t, smallFiles, func(m *mounted) {
		for _, f := range m.files {
			m.pread(1, f, between(f.Size()-BlockSize, f.Size()), 0)
		}

		assert.Equal(m, "declined reads", m.declined, 1)
		assert.Equal(m, "streams", len(m.streamsOf(1)), 1)
		m.atMost("round trips", int64(m.roundTrips()), int64(smallFiles.files/4))
		m.atMost("bytes", m.fetched(), int64(smallFiles.files)*(BlockSize+PageSize))
	})
}

func TestAFileThatIsReadWholeShowsNoGuessForFooters(t *testing.T) {
	withTable(t, smallFiles, func(m *mounted) {
		const short = 30
		m.files[short] = m.newFile(short, shape{groups: 1, chunks: []int64{20_000, 12_000}})
		for _, f := range m.files {
			m.faultAtEnd(1, f)
		}

		m.atMost("bytes", m.fetched(), int64(smallFiles.files)*2*PageSize+m.files[short].Size())
	})
}

func TestShortFilesDoNotSetHowManyLongOnesAreFetchedAhead(t *testing.T) {
	long := shape{files: 40, groups: 1, chunks: []int64{500_000, 700_000, 400_000}}
	withTable(t, long, func(m *mounted) {
		for number := range uint64(2) {
			m.files[number] = m.newFile(number, shape{groups: 1, chunks: []int64{9_000, 9_000, 9_000}})
		}
		for _, f := range m.files {
			m.faultAtEnd(1, f)
		}

		m.atMost("bytes", m.fetched(), 2*minWindow)
	})
}

func TestTailsAreFetchedAheadAgainOnceAProgramReadsLongerOnes(t *testing.T) {
	withTable(t, smallFiles, func(m *mounted) {
		const short = 30
		for _, f := range m.files[:short] {
			m.readFile(1, f)
		}
		for _, f := range m.files[short:] {
			m.pread(1, f, between(f.Size()-BlockSize, f.Size()), 0)
		}

		m.atMost("round trips", int64(m.roundTrips()), int64(smallFiles.files/4))
	})
}

func TestAWarmScanAsksForNothing(t *testing.T) {
	withTable(t, smallFiles, func(m *mounted) {
		for i := 0; i < 10; i += 2 {
			m.readFile(1, m.files[i], 5)
			m.readFile(1, m.files[i+1], 5)
		}
		m.fetched()

		m.remount()
		for _, f := range m.files[:10] {
			m.readFile(1, f, 5)
		}
		assert.Equal(m, "bytes", m.fetched(), 0)
	})
}

func TestAGuessThatComesOutOfOrderFetchesNothingInAWarmScan(t *testing.T) {
	withTable(t, largeFiles, func(m *mounted) {
		f := m.files[0]
		m.readFile(1, f, 0)
		m.fetched()

		m.remount()
		m.pread(1, f, f.footer(), 0)
		unwanted := Chunk{Offset: f.Chunks[3].pages().Offset, Length: 8 * PageSize}
		assert.Equal(m, "whether it is served", m.ask(1, f, unwanted), false)
		assert.Equal(m, "bytes", m.fetched(), 0)

		m.pread(1, f, f.Chunks[3], 0) // which fails the test unless a real read is still served
	})
}

func TestWhatIsForeseenSparesMostReads(t *testing.T) {
	withTable(t, smallFiles, func(m *mounted) {
		m.readAll(1, 2, 0, 4)
		plain := m.reads

		m.remount()
		m.fills = true
		m.readAll(1, 2, 0, 4)
		m.atMost("reads", int64(m.reads), int64(plain/4))
		assert.Equal(m, "bytes", m.fetched(), 0)
	})
}

func TestTrafficTellsWhatWasWasted(t *testing.T) {
	withTable(t, largeFiles, func(m *mounted) {
		const block = 4 * PageSize
		first := m.files[0].Chunks[3]
		_, err := m.scan.Read(m.Context(), m.files[0], first.Offset, 10)
		m.check(err)

		firstBlock, endBlock := unitsOf(first.Offset, first.Length, block)
		fetched := (endBlock - firstBlock) * block
		m.fetched()
		assert.Equal(m, "traffic", m.scan.Traffic(), Traffic{Fetched: fetched, Read: 10, Wasted: fetched - block})
	})
}

func TestAnyReadsByAnyProgramsGetTheRightBytes(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		lengths := rapid.SampledFrom([]int64{0, 1, 70, PageSize, 9_000, 100_000})
		s := shape{files: 4, groups: rapid.IntRange(0, 4).Draw(r, "row groups"), chunks: rapid.SliceOfN(lengths, 1, 5).Draw(r, "chunks")}
		reads := rapid.SliceOfN(rapid.SliceOfN(rapid.Int64Range(0, 1<<20), 5, 5), 1, 30).Draw(r, "reads")
		fills := rapid.Bool().Draw(r, "fills")

		withTable(t, s, func(m *mounted) {
			m.fills = fills
			for _, n := range reads {
				f := m.files[n[0]%4]
				offset := n[1] % f.Size()
				m.pread(uint64(n[2]%3), f, between(offset, min(offset+n[3], f.Size())), n[4]%kernelSpill)
			}
		})
	})
}

func TestAStreamGoesOnAfterItsReaderHasJumped(t *testing.T) {
	withTable(t, shape{files: 800, groups: 1, chunks: []int64{40_000, 9_000}}, func(m *mounted) {
		for first := 0; first < 600; first += 100 {
			for _, f := range m.files[first : first+6] {
				m.readFile(1, f, 0)
			}
		}

		m.start = time.Now()
		for _, f := range m.files[700:] {
			m.readFile(1, f, 0)
		}
		m.atMost("round trips for 100 files", int64(m.roundTrips()), 25)
	})
}

func TestASecondPassOverWhatHasLeftTheCachesIsFetchedAheadToo(t *testing.T) {
	withTable(t, smallFiles, func(m *mounted) {
		m.readAll(1, 4)
		first := m.roundTrips()
		time.Sleep(patternLife / 2)
		for _, f := range m.files {
			m.cache.Forget(f.extents[0].Object, 0, f.Size())
		}

		clear(m.pages)
		m.start = time.Now()
		m.readAll(1, 4)
		m.atMost("round trips", int64(m.roundTrips()), int64(first))
	})
}

func TestADamagedBlockFailsOnlyThoseWhoNeedIt(t *testing.T) {
	withTable(t, largeFiles, func(m *mounted) {
		f := m.files[0]
		damaged := bytes.Clone(m.data[f.extents[0].Object])
		damaged[100_000] ^= 1
		m.check(m.objects.PutBytes(m.Context(), "0", damaged))

		m.pread(1, f, Chunk{Length: 20}, 0) // which brings the rest of the chunk
		_, err := m.scan.Read(m.Context(), f, 100_000, 1)
		m.is(err, ErrDamaged)
	})
}

func TestAChunkWhoseEndCameWithTheFooterStillKeepsItsStreamGoing(t *testing.T) {
	withTable(t, smallFiles, func(m *mounted) {
		for _, f := range m.files {
			m.pread(1, f, between(f.Size()-8*PageSize, f.Size()), 0)
			m.pread(1, f, f.Chunks[5], 0)
			m.pread(1, f, f.Chunks[6], 0)
		}

		last := m.streamsOf(1)[6]
		m.atMost("chunks that were not fetched ahead", int64(smallFiles.files-last.hits), 4)
	})
}

func TestAChunkThatCameWithTheKernelsGuessDoesNotBreakASequence(t *testing.T) {
	const column = 4
	withTable(t, smallFiles, func(m *mounted) {
		cached := m.files[1]
		assert.Must(cached.Read(m.Context(), 0, cached.Size()))

		m.readFile(1, m.files[0], column)
		m.pread(1, cached, cached.footer(), 0)
		m.pread(1, cached, Chunk{Offset: cached.Chunks[column-1].Offset + PageSize, Length: 20}, 2*BlockSize)
		assert.Equal(m, "the credit before", m.streamsOf(1)[column].credit, 0)

		m.readFile(1, m.files[2], column)
		assert.Equal(m, "the credit after", m.streamsOf(1)[column].credit, 1)
	})
}

func TestNeighbouringColumnsShareRequestsThoughTheirReadersAreApart(t *testing.T) {
	const apart = 9
	withTable(t, smallFiles, func(m *mounted) {
		for i := range len(m.files) + apart {
			if i < len(m.files) {
				m.readFile(1, m.files[i], 6)
			}
			if i >= apart {
				m.readFile(1, m.files[i-apart], 5)
			}
		}

		m.fetched()
		requests := len(strings.Fields(m.takeRequests()))
		m.atMost("requests", int64(requests), int64(len(m.files)*3/2))
	})
}

func TestTheColumnAfterATinyOneIsGuessedOnlyOnce(t *testing.T) {
	const tiny, long = 100, 75 * PageSize
	// Each tiny chunk ends just before a page does, so that a read of its header reaches into the next.
	table := shape{files: 1, groups: 12, chunks: []int64{PageSize - 2*tiny, tiny, long + tiny}}
	withTable(t, table, func(m *mounted) {
		f := m.files[0]
		m.pread(1, f, f.footer(), 0)
		for i := 1; i < len(f.Chunks); i += f.Columns {
			m.pread(1, f, Chunk{Offset: f.Chunks[i].Offset, Length: 256}, 0)
		}
		m.atMost("bytes", m.fetched(), long+int64(table.groups+2)*2*FineBlockSize(f.Size()))
	})
}
