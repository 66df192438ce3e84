package main

import (
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/rlfs/rlfs/internal/storage/lsm"
	"github.com/rlfs/rlfs/test/rig"
)

func newTestReader() *readerFlags {
	a := &app{logger: slog.New(slog.DiscardHandler)}
	return a.newReaderFlags(pflag.NewFlagSet("", pflag.ContinueOnError))
}

func TestARootsFilesPathsStartAtItsFolder(t *testing.T) {
	folder := t.TempDir()
	reader := newTestReader()
	reader.rootsFile = filepath.Join(folder, "roots")
	writeFile(t, reader.rootsFile, "\uFEFFa=near\r\n\n  # b=gone\n c=/far \n")

	specs, _, err := reader.specs()
	rig.Check(t, err)
	expectText(t, "the roots", strings.Join(specs, " "), "a="+folder+"/near c=/far")
}

func TestATextThatIsALakeBothWaysIsNamedOnlyWhereNamesAreTaken(t *testing.T) {
	folder := t.TempDir()
	t.Chdir(folder)
	writeFile(t, filepath.Join("a=lake", lsm.ManifestFolder, "any"), "")
	writeFile(t, filepath.Join("lake", lsm.ManifestFolder, "any"), "")

	spec, err := newTestReader().withRoots().resolveRoot("a=lake")
	rig.Check(t, err)
	expectText(t, "with names", spec.Text, "a="+folder+"/lake")

	spec, err = newTestReader().resolveRoot("a=lake")
	rig.Check(t, err)
	expectText(t, "without names", spec.Text, folder+"/a=lake")
}

func TestAStalenessOfZeroDiffersFromNone(t *testing.T) {
	reader := newTestReader().withRoots()
	if staleness := reader.readerOptions().MaxStaleness; staleness != nil {
		t.Errorf("without the flag, it is %s", staleness)
	}

	rig.Check(t, reader.flags.Parse([]string{"--max-staleness=0"}))
	if staleness := reader.readerOptions().MaxStaleness; staleness == nil || *staleness != 0 {
		t.Errorf("with the flag, it is %v", staleness)
	}
}
