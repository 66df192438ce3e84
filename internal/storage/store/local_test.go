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
	"syscall"
	"testing"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
)

const contestedKeys = 300

// beRival tries for every key, once told to start, and prints those that it won.
func beRival(root string) {
	location, err := store.Parse(root)
	if err != nil {
		log.Fatal(err)
	}
	objects, err := store.Open(context.Background(), location)
	if err != nil {
		log.Fatal(err)
	}
	_, _ = io.ReadAll(os.Stdin) // which ends for all the rivals at once

	for i := range contestedKeys {
		key := fmt.Sprint("log/", i/50, "/", i)
		err := objects.Create(context.Background(), key, fmt.Append(nil, os.Getpid()))
		if errors.Is(err, store.ErrExists) {
			continue
		}
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(key)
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
		command.Env = append(os.Environ(), "RIVAL_ROOT="+root)
		command.Stdin = gate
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
	root := t.TempDir()
	outside := t.TempDir()
	rig.Check(t, os.WriteFile(outside+"/file", []byte("x"), 0o600))
	rig.Check(t, os.Symlink(outside, root+"/data"))

	refusesKey(t, open(t, root), "data/file")
	holds(t, open(t, outside), "file", "x")
}

func TestOnlyARegularFileIsAnObject(t *testing.T) {
	root := t.TempDir()
	rig.Check(t, os.Mkdir(root+"/folder", 0o700))
	rig.Check(t, syscall.Mkfifo(root+"/pipe", 0o600))

	for _, key := range []string{"folder", "pipe"} {
		_, err := open(t, root).Stat(t.Context(), key)
		is(t, err, store.ErrRefused)
		says(t, err, "not a regular file")
	}
}

// hookedBody calls a function when it is read.
type hookedBody func()

func (hook hookedBody) ReadAt(p []byte, _ int64) (int, error) {
	hook()
	return copy(p, "a"), nil
}

func TestDeleteSparesAFileThatIsBeingWritten(t *testing.T) {
	root := t.TempDir()
	objects := open(t, root)
	rig.Check(t, objects.PutBytes(t.Context(), store.TempPrefix+"abandoned", nil))

	deleteTemporaries := hookedBody(func() {
		for info, err := range objects.Walk(t.Context(), store.TempFolder, "") {
			rig.Check(t, err)
			rig.Check(t, objects.Delete(t.Context(), info.Key))
		}
	})
	rig.Check(t, objects.Put(t.Context(), "data/a", io.NewSectionReader(deleteTemporaries, 0, 1)))
	lists(t, objects, "", "", 5, "data/a")
}

func TestAListingSeesEveryChangeAtOnce(t *testing.T) {
	root := t.TempDir()
	objects := open(t, root)

	var keys []string
	for i := range 200 { // many fall within one tick of the folder's timestamp
		key := fmt.Sprintf("%03d", i)
		rig.Check(t, os.WriteFile(root+"/"+key, nil, 0o600))
		keys = append(keys, key)
		lists(t, objects, "", "", 1000, keys...)
	}
}
