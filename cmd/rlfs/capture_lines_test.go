package main

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/rlfs/rlfs/test/rig"
)

func TestAFeedThatEndsIsPassedOnWhole(t *testing.T) {
	for _, text := range []string{"", "a\nb\n", "a\nno line end", strings.Repeat("x", 3*longestHeldLine) + "\nb"} {
		feed := iotest.DataErrReader(strings.NewReader(text))
		got, err := io.ReadAll(linesUntil(t.Context(), feed))
		if err != nil || string(got) != text {
			t.Errorf("of %d bytes, got %d and %v", len(text), len(got), err)
		}
	}
}

func TestAFeedThatFailsLosesOnlyItsUnfinishedLine(t *testing.T) {
	broken := errors.New("the disk is broken")
	feed := iotest.DataErrReader(io.MultiReader(strings.NewReader("a\nb\nhalf"), iotest.ErrReader(broken)))

	got, err := io.ReadAll(linesUntil(t.Context(), feed))
	if !errors.Is(err, broken) || string(got) != "a\nb\n" {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestASignalEndsAFeedBetweenLines(t *testing.T) {
	silent, producer := io.Pipe()
	defer producer.Close()
	ctx, signal := context.WithCancel(t.Context())
	lines := linesUntil(ctx, io.MultiReader(strings.NewReader("a\nhalf"), silent))

	buffer := make([]byte, 100)
	n, err := lines.Read(buffer)
	rig.Check(t, err)
	signal()
	rest, err := io.ReadAll(lines)
	rig.Check(t, err)

	expectText(t, "the feed", string(buffer[:n])+string(rest), "a\n")
}
