package gc

import (
	"slices"
	"testing"

	"github.com/rlfs/rlfs/internal/storage/lsm"
)

var lakeID = []byte{0xab, 0xcd, 0xef, 0x01, 0x99, 0x99}

func TestObjectKeysSortAndParse(t *testing.T) {
	var keys []string
	for _, serial := range []lsm.Serial{{Epoch: 1, Count: 9}, {Epoch: 1, Count: 16}, {Epoch: 2, Count: 1}, {Epoch: 16, Count: 1}} {
		key := ObjectKey(lakeID, serial, ".pack")
		keys = append(keys, key)
		if parsed, ok := parseObjectKey(lakeID, key); !ok || parsed != serial {
			t.Errorf("%s is read as %v, %t; want %v", key, parsed, ok, serial)
		}
	}
	if !slices.IsSorted(keys) {
		t.Errorf("the keys are not in the order of their serials: %q", keys)
	}
}

func TestWhoseKey(t *testing.T) {
	for _, test := range []struct {
		key              string
		object, reserved bool
	}{
		{key: "data/abcdef01-0000000002-0000000a-0123456789abcdef.parquet", object: true, reserved: true},
		{key: "data/abcdef01-0000000002-0000000a-0123456789abcdef.pack", object: true, reserved: true},
		{key: "data/abcdef01-0000000002-0000000a-0123456789abcdef.parquet.bak", reserved: true},
		{key: "data/abcdef01-0000000002-0000000a-0123.parquet", reserved: true},
		{key: "data/abcdef01-notes.txt", reserved: true},
		{key: "data/abcdef02-0000000002-0000000a-0123456789abcdef.parquet"}, // another lake's
		{key: "0000000002-0000000a-0123456789abcdef.parquet"},
		{key: "data/mine.parquet"},
		{key: "log/x", reserved: true},
		{key: "manifest/x", reserved: true},
		{key: "sst/x", reserved: true},
		{key: "writer/x", reserved: true},
		{key: "tmp/rlfs-x", reserved: true},
		{key: "tmp/mine.parquet"},
		{key: "logs/mine.parquet"},
	} {
		if _, object := parseObjectKey(lakeID, test.key); object != test.object {
			t.Errorf("%s: is a data object: %t, want %t", test.key, object, test.object)
		}
		if reserved := IsReserved(lakeID, test.key); reserved != test.reserved {
			t.Errorf("%s: is reserved: %t, want %t", test.key, reserved, test.reserved)
		}
	}
}
