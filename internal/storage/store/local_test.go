package store_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
)

const contestedKeys = 300

// beRival tries for every key, once told to start, and prints those that it won.
func beRival(root string) {
	location, _ := store.Parse(root)
	objects, _ := store.Open(context.Background(), location)
	_, _ = io.ReadAll(os.Stdin)
	for i := range contestedKeys {
		key := fmt.Sprint("log/", i/50, "/", i)
		if err := objects.Create(context.Background(), key, fmt.Append(nil, os.Getpid())); err == nil {
			fmt.Println(key)
		} else if !errors.Is(err, store.ErrExists) {
			log.Fatal(err)
		}
	}
}

func TestLocalPutIfAbsentAcrossProcesses(t *testing.T) {
	root := t.TempDir()
	gate, start, err := os.Pipe()
	rig.Check(t, err)
	defer gate.Close()
	var rivals []*rig.Process
	for range 4 {
		command := exec.Command(os.Args[0])
		command.Env, command.Stdin = append(os.Environ(), "RIVAL_ROOT="+root), gate
		rivals = append(rivals, rig.Start(t, command))
	}
	start.Close()
	wins := 0
	for _, rival := range rivals {
		result := rival.Wait()
		if result.Code != 0 {
			t.Fatal(result.Stderr)
		}
		for key := range strings.FieldsSeq(result.Stdout) {
			wins++
			holds(t, open(t, root), key, fmt.Sprint(rival.PID()))
		}
	}
	if wins != contestedKeys {
		t.Errorf("%d keys had %d winners", contestedKeys, wins)
	}
}

func TestLinksDoNotLeadOutOfALocalRoot(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	rig.Check(t, errors.Join(os.WriteFile(outside+"/file", []byte("x"), 0o600), os.Symlink(outside, root+"/data")))
	objects := open(t, root)
	_, err := objects.Stat(t.Context(), "data/file")
	for _, err := range []error{err, objects.PutBytes(t.Context(), "data/file", nil), objects.Delete(t.Context(), "data/file")} {
		is(t, err, store.ErrRefused)
	}
	holds(t, open(t, outside), "file", "x")
}
