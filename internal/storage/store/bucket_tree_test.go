package store_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/test/rig"
)

// azureLister answers Azure's listings of some keys, with an empty blob for each of their folders.
type azureLister struct {
	isTree, ignoresStart bool
	longestPage          int

	names             []string
	isFolder          map[string]bool
	requests, entries atomic.Int64
}

func (a *azureLister) compare(x, y string) int {
	if a.isTree {
		return slices.Compare(strings.Split(x, "/"), strings.Split(y, "/"))
	}
	return strings.Compare(x, y)
}

// open returns a store, and those of the keys that are not folders of others, in order.
func (a *azureLister) open(t *testing.T, keys []string) (*store.Store, []string) {
	a.isFolder = map[string]bool{}
	for _, key := range keys {
		a.isFolder["lake/"+key] = false
	}
	for _, key := range keys {
		for folder := path.Dir("lake/" + key); folder != "."; folder = path.Dir(folder) {
			a.isFolder[folder] = true
		}
	}
	a.names = slices.SortedFunc(maps.Keys(a.isFolder), a.compare)

	keys = slices.Compact(slices.Sorted(slices.Values(keys)))
	keys = slices.DeleteFunc(keys, func(key string) bool { return a.isFolder["lake/"+key] })
	return open(t, azureFront(t, plain, a).url("lake", true)), keys
}

func (a *azureLister) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.requests.Add(1)
	query := r.URL.Query()
	room, _ := strconv.Atoi(query.Get("maxresults"))
	room = min(room, a.longestPage)
	from := query.Get("marker")
	if from == "" && !a.ignoresStart {
		from = query.Get("startFrom")
	}

	fmt.Fprint(w, "<EnumerationResults><Blobs>")
	next := ""
	first, _ := slices.BinarySearchFunc(a.names, from, a.compare)
	for _, name := range a.names[first:] {
		if !strings.HasPrefix(name, query.Get("prefix")) {
			continue
		}
		if room == 0 {
			next = name
			break
		}

		room--
		a.entries.Add(1)
		fmt.Fprintf(w, "<Blob><Name>%s</Name><Properties><Content-Length>0</Content-Length></Properties>", name)
		if a.isFolder[name] && query.Get("include") == "metadata" {
			fmt.Fprint(w, "<Metadata><hdi_isfolder>true</hdi_isfolder></Metadata>")
		}
		fmt.Fprint(w, "</Blob>")
	}
	fmt.Fprintf(w, "</Blobs><NextMarker>%s</NextMarker></EnumerationResults>", next)
}

// tangledKeys have many names that differ only in a byte next to the slash.
func tangledKeys(random *rand.Rand, count int) []string {
	joints := []string{"/", "/", "/", "-", ".", " ", "0"}
	keys := make([]string, count)
	for i := range keys {
		keys[i] = "a"
		for range 1 + random.IntN(4) {
			keys[i] += joints[random.IntN(len(joints))] + []string{"a", "b"}[random.IntN(2)]
		}
	}
	return keys
}

func TestAzureListsInTheOrderOfBytesWhateverItsOwn(t *testing.T) {
	for seed := range uint64(24) {
		random := rand.New(rand.NewPCG(seed, 0))
		lister := &azureLister{isTree: seed%4 != 0, ignoresStart: seed%3 == 0, longestPage: 3 + random.IntN(40)}
		objects, keys := lister.open(t, tangledKeys(random, 40))

		for _, after := range slices.Concat([]string{""}, keys, tangledKeys(random, 10)) {
			folder := []string{"", "", "a/"}[random.IntN(3)]
			limit := []int{1, 2, 5, 1000}[random.IntN(4)]
			want := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return key <= after || !strings.HasPrefix(key, folder) })
			want = want[:min(limit, len(want))]

			listed, err := objects.List(t.Context(), folder, after, limit)
			rig.Check(t, err)
			if got := keysOf(listed); !slices.Equal(got, want) {
				t.Fatalf("seed %d: %d in %q after %q gives %q, want %q", seed, limit, folder, after, got, want)
			}
		}
	}
}

func TestWalkingATreeListsEachNameAboutOnce(t *testing.T) {
	var keys []string
	for _, folder := range []string{"sales", "sales-old", "sales.bak"} {
		for i := range 4000 {
			keys = append(keys, fmt.Sprintf("%s/day=2026-%02d/part-%05d.parquet", folder, i/1500, i))
		}
	}
	lister := &azureLister{isTree: true, longestPage: 5000}
	objects, keys := lister.open(t, keys)

	var walked []store.Info
	for info, err := range objects.Walk(t.Context(), "", "") {
		rig.Check(t, err)
		walked = append(walked, info)
	}

	if !slices.Equal(keysOf(walked), keys) {
		t.Errorf("it walked %d keys of %d, or out of order", len(walked), len(keys))
	}
	if entries := int(lister.entries.Load()); entries > 4*len(keys) {
		t.Errorf("it listed %d names for %d keys", entries, len(keys))
	}
}

func TestFollowingTheLogOfATreeIsOneRequest(t *testing.T) {
	lister := &azureLister{isTree: true, longestPage: 5000}
	objects, keys := lister.open(t, []string{"log/0/0998", "log/0/0999", "log/1/1000"})

	listed, err := objects.List(t.Context(), "log/", keys[0], 1000)
	if err != nil || !slices.Equal(keysOf(listed), keys[1:]) || lister.requests.Load() != 1 {
		t.Errorf("%d requests give %v: %v", lister.requests.Load(), listed, err)
	}
}
