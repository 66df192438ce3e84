package outsider

import (
	"go/types"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// TestEveryTypeCanBeNamed checks that a program can declare a variable for whatever the API takes or returns.
// A type from an internal package needs an alias in a public one.
func TestEveryTypeCanBeNamed(t *testing.T) {
	exported := exportedObjects(t)
	if len(exported) == 0 {
		t.Fatal("found nothing exported")
	}

	hasAlias := map[*types.TypeName]bool{}
	for _, object := range exported {
		if alias, ok := object.Type().(*types.Alias); ok {
			for _, name := range namesIn(types.Unalias(alias)) {
				hasAlias[name] = true
			}
		}
	}

	for _, object := range exported {
		for _, name := range namesUsedBy(object) {
			if isInternal(name.Pkg()) && !hasAlias[name] {
				t.Errorf("%s.%s uses %s, which has no public name", object.Pkg().Name(), object.Name(), name.Type())
			}
		}
	}
}

func exportedObjects(t *testing.T) []types.Object {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, "github.com/rlfs/rlfs/...")
	check(t, err)

	var objects []types.Object
	for _, p := range loaded {
		if len(p.Errors) > 0 {
			t.Fatal(p.Errors)
		}
		isForTests := strings.HasPrefix(p.PkgPath, "github.com/rlfs/rlfs/test/")
		if isForTests || isInternal(p.Types) {
			continue
		}

		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				objects = append(objects, object)
			}
		}
	}
	return objects
}

func isInternal(p *types.Package) bool {
	return p != nil && strings.HasPrefix(p.Path(), "github.com/rlfs/") && strings.Contains(p.Path(), "/internal/")
}

// namesUsedBy returns the named types in an object's signature, or in its exported fields and methods.
func namesUsedBy(object types.Object) []*types.TypeName {
	declared, isNamed := object.Type().(*types.Named)
	if !isNamed || declared.Obj() != object {
		return namesIn(object.Type())
	}

	names := namesIn(declared.Underlying())
	for method := range declared.Methods() {
		if method.Exported() {
			names = append(names, namesIn(method.Type())...)
		}
	}
	return names
}

// namesIn returns the named types that it takes to write a type down.
func namesIn(t types.Type) (names []*types.TypeName) {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		names = append(names, t.Obj())
		for argument := range t.TypeArgs().Types() {
			names = append(names, namesIn(argument)...)
		}
	case *types.Map:
		names = append(namesIn(t.Key()), namesIn(t.Elem())...)
	case interface{ Elem() types.Type }: // a pointer, a slice, an array or a channel
		names = namesIn(t.Elem())
	case *types.Signature:
		names = append(namesIn(t.Params()), namesIn(t.Results())...)
	case *types.Tuple:
		for variable := range t.Variables() {
			names = append(names, namesIn(variable.Type())...)
		}
	case *types.Struct:
		for field := range t.Fields() {
			if field.Exported() {
				names = append(names, namesIn(field.Type())...)
			}
		}
	case *types.Interface:
		for method := range t.Methods() {
			names = append(names, namesIn(method.Type())...)
		}
	}
	return names
}
