package main

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/fsnode"
	"github.com/rlfs/rlfs/internal/lakes/locate"
	"github.com/rlfs/rlfs/internal/platform/fault"
	"github.com/rlfs/rlfs/internal/storage/store"
	"github.com/rlfs/rlfs/snapshots"
)

// origin is what a mount was opened with. It shows that as a file, so that its mount point can stand for its roots.
type origin struct {
	Roots     []originRoot `json:"roots"`
	Named     bool         `json:"named"`
	Union     bool         `json:"union"`
	AllowData []string     `json:"allow_data"`
	DataPath  string       `json:"data_path"`
	Branch    string       `json:"branch,omitempty"`
}

type originRoot struct {
	Name string `json:"name"`
	Root string `json:"root"`
}

// liveOrigin is the origin of roots that may be reloaded.
type liveOrigin struct {
	flags *readerFlags
	roots *snapshots.Roots
}

func (l liveOrigin) MarshalJSON() ([]byte, error) {
	options := l.roots.Options
	o := origin{Named: l.roots.Named(), Union: options.Union, AllowData: options.AllowData, DataPath: l.flags.dataPath, Branch: options.Branch}
	for _, root := range l.roots.All() {
		address := locate.WithoutPassword(root.Address())
		if root.Head() == nil { // it may have been refused for a secret
			address = locate.Redact(root.Address())
		}
		o.Roots = append(o.Roots, originRoot{Name: root.Name, Root: address})
	}
	return json.Marshal(o)
}

// findOrigin returns nil unless a path is a mount point, or the folder of one of a mount's several roots.
func findOrigin(path string) (*origin, error) {
	if path == "" || store.IsURL(path) || locate.IsAddress(path) {
		return nil, nil
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if fsnode.IsMounted(path, "") {
		return readOrigin(path)
	}

	point := strings.TrimSuffix(filepath.Dir(path), "/@root")
	if !fsnode.IsMounted(point, "") {
		return nil, nil
	}
	whole, err := readOrigin(point)
	if err != nil {
		return nil, err
	}

	isUnderRoots := point != filepath.Dir(path)
	at := slices.IndexFunc(whole.Roots, func(root originRoot) bool { return root.Name == filepath.Base(path) })
	if !whole.Named || whole.Union != isUnderRoots || at < 0 { // it is a schema's folder
		return nil, nil
	}
	return &origin{Roots: whole.Roots[at : at+1], AllowData: whole.AllowData, DataPath: whole.DataPath, Branch: whole.Branch}, nil
}

func readOrigin(point string) (*origin, error) {
	data, err := os.ReadFile(filepath.Join(point, fsnode.OriginName))
	if os.IsNotExist(err) {
		return nil, fault.Usage.Errorf("the mount at %s does not say what it shows, as those of earlier releases do not; give its root instead", point)
	}
	if err != nil {
		return nil, err
	}

	o := &origin{}
	if err := json.Unmarshal(data, o); err != nil {
		return nil, err
	}
	return o, nil
}

// onlyRoot is for a command that reads one root. The point is the mount's, as the user spelled it.
func (o *origin) onlyRoot(point string) (string, error) {
	if len(o.Roots) == 1 {
		return o.Roots[0].Root, nil
	}
	if o.Union {
		point = filepath.Join(point, "@root")
	}
	return "", fault.Usage.Errorf("that mount has %d roots, and only one can stand here; give its folder, such as %s", len(o.Roots), filepath.Join(point, o.Roots[0].Name))
}

// rootBehind returns the root of a mount point, and any other argument as it is.
func rootBehind(argument string) (string, error) {
	mounted, err := findOrigin(argument)
	if err != nil || mounted == nil {
		return argument, err
	}
	return mounted.onlyRoot(argument)
}

// refuseMountPoint is for a command that changes a root. Whoever names a read-only tree should know which lake they change.
func refuseMountPoint(argument string) error {
	root, err := rootBehind(argument)
	if err != nil || root == argument {
		return err
	}
	return fault.Usage.Errorf("%s is a mount point, which is read-only; to change its lake, give the root, %s", argument, locate.Redact(root))
}

// seeThroughMounts puts roots in place of the mount points among some arguments, and takes on the settings that say
// what those mounts show.
func (r *readerFlags) seeThroughMounts(arguments []string) (roots []string, err error) {
	for _, argument := range arguments {
		name, path := snapshots.CutSpec(argument)
		mounted, err := findOrigin(path)
		if err != nil {
			return nil, err
		}
		if mounted == nil {
			roots = append(roots, argument)
			continue
		}

		r.options.AllowData = append(r.options.AllowData, mounted.AllowData...)
		r.options.Branch = cmp.Or(r.options.Branch, mounted.Branch)
		if r.dataPath == "" {
			r.dataPath = mounted.DataPath
		}
		standsAlone := len(arguments) == 1 && name == "" && r.takesNames
		if standsAlone && mounted.Named {
			r.options.Union = r.options.Union || mounted.Union
			return mounted.namedRoots(), nil
		}

		root, err := mounted.onlyRoot(path)
		if err != nil {
			return nil, err
		}
		roots = append(roots, strings.TrimSuffix(argument, path)+root)
	}
	return roots, nil
}

func (o *origin) namedRoots() (specs []string) {
	for _, root := range o.Roots {
		specs = append(specs, root.Name+"="+root.Root)
	}
	return specs
}
