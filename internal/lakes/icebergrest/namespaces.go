package icebergrest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rlfs/rlfs/internal/model/names"
	"github.com/rlfs/rlfs/internal/platform/fault"
)

// maxNamespaces and maxLevels end a walk that would go on for ever.
const (
	maxNamespaces = 100_000
	maxLevels     = 32
)

// namespace is a list of levels, from the top down.
type namespace []string

// schema is the namespace's name in the tree. A level may have dots of its own, so two namespaces can share one.
func (n namespace) schema() string { return strings.Join(n, ".") }

// canSpell reports whether a name would reach the catalog as itself.
func canSpell(name string) bool { return name != "" && name != "." && name != ".." }

func (c *catalog) canSpellNamespace(n namespace) bool {
	return !slices.ContainsFunc(n, func(level string) bool {
		return !canSpell(level) || strings.Contains(level, c.separator) || strings.Contains(level, "\x1f")
	})
}

func (c *catalog) Schemas(ctx context.Context) ([]string, error) {
	all, err := c.walk(ctx, func(namespace) bool { return true })
	if err != nil {
		return nil, err
	}

	var schemas []string
	for i, n := range all {
		if i > 0 && n.schema() == all[i-1].schema() {
			c.access.Notice("the namespace %q is left out, since %q has the same name in the tree", []string(n), []string(all[i-1]))
			continue
		}
		schemas = append(schemas, n.schema())
	}
	return schemas, nil
}

func (c *catalog) FindSchema(ctx context.Context, schema string) (string, error) {
	n, err := c.findNamespace(ctx, schema)
	return n.schema(), err
}

// findNamespace takes each dot for the end of a level, and lists only if that is wrong.
func (c *catalog) findNamespace(ctx context.Context, schema string) (namespace, error) {
	guess := namespace(strings.Split(schema, "."))
	if c.canSpellNamespace(guess) {
		exists, err := c.probe(ctx, request{url: c.namespaceURL(guess)})
		if err != nil {
			return nil, fmt.Errorf("find the namespace %s in %s: %w", schema, c.shown, err)
		}
		if exists {
			return guess, nil
		}
	}

	onTheWay, err := c.walk(ctx, func(n namespace) bool {
		return strings.HasPrefix(names.Fold(schema)+".", names.Fold(n.schema())+".")
	})
	if err != nil {
		return nil, err
	}
	found := indexOfName(onTheWay, namespace.schema, schema)
	if found < 0 {
		return nil, c.noNamespace(schema)
	}
	return onTheWay[found], nil
}

// levelsOf is findNamespace for a name that is spelled right. One with no dot needs no request.
func (c *catalog) levelsOf(ctx context.Context, schema string) (namespace, error) {
	if strings.Contains(schema, ".") {
		return c.findNamespace(ctx, schema)
	}
	if !c.canSpellNamespace(namespace{schema}) {
		return nil, c.noNamespace(schema)
	}
	return namespace{schema}, nil
}

func (c *catalog) noNamespace(schema string) error {
	return fault.NotFound.Errorf("%s has no namespace %s", c.shown, schema)
}

// probe reports whether a request succeeds. A no proves nothing: catalogs have many ways to refuse a name, so only a listing tells.
func (c *catalog) probe(ctx context.Context, r request) (bool, error) {
	r.isGuess = true
	_, err := c.send(ctx, r)
	if hasStatus(err, http.StatusNotFound, http.StatusInternalServerError) || isDeclined(err) {
		return false, nil
	}
	return err == nil, err
}

// isDeclined reports whether a catalog will not do this one request, for lack of a feature or of the user's right.
func isDeclined(err error) bool {
	return hasStatus(err, http.StatusBadRequest, http.StatusForbidden, http.StatusMethodNotAllowed,
		http.StatusNotAcceptable, http.StatusUnprocessableEntity, http.StatusNotImplemented)
}

// indexOfName prefers a name's own spelling to any other case.
func indexOfName[T any](items []T, nameOf func(T) string, name string) int {
	exact := slices.IndexFunc(items, func(item T) bool { return nameOf(item) == name })
	if exact >= 0 {
		return exact
	}
	return slices.IndexFunc(items, func(item T) bool { return names.Fold(nameOf(item)) == names.Fold(name) })
}

// walk lists the namespaces that are wanted, and whose parents are, in the order of compareNamespaces.
func (c *catalog) walk(ctx context.Context, isWanted func(namespace) bool) ([]namespace, error) {
	var all []namespace
	seen := map[string]bool{} // some catalogs list all levels whatever the parent
	parents := []namespace{nil}
	for depth := 0; len(parents) > 0; depth++ {
		if depth > maxLevels || len(all) > maxNamespaces {
			return nil, fault.Invalid.Errorf("%s has more than %d namespaces, or more than %d levels of them", c.shown, maxNamespaces, maxLevels)
		}
		children, err := c.childrenOfAll(ctx, parents)
		if err != nil {
			return nil, fmt.Errorf("list the namespaces of %s: %w", c.shown, err)
		}

		parents = nil
		for _, child := range children {
			key := strings.Join(child, c.separator)
			if !seen[key] && isWanted(child) {
				seen[key] = true
				parents = append(parents, child)
			}
		}
		all = append(all, parents...)
	}

	slices.SortFunc(all, compareNamespaces)
	return all, nil
}

// compareNamespaces goes by name. Of those that share one, that with the most levels is first, as for findNamespace.
func compareNamespaces(a, b namespace) int {
	return cmp.Or(strings.Compare(a.schema(), b.schema()), cmp.Compare(len(b), len(a)), slices.Compare(a, b))
}

func (c *catalog) childrenOfAll(ctx context.Context, parents []namespace) ([]namespace, error) {
	children := make([][]namespace, len(parents))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for i, parent := range parents {
		group.Go(func() (err error) {
			children[i], err = c.childrenOf(ctx, parent)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(children...), nil
}

// childrenOf allows for catalogs with only one level, which refuse a parent or ignore it.
func (c *catalog) childrenOf(ctx context.Context, parent namespace) ([]namespace, error) {
	query := url.Values{}
	if len(parent) > 0 {
		query.Set("parent", strings.Join(parent, c.separator))
	}
	listed, err := c.list(ctx, c.namespacesURL, query)
	hasNone := len(parent) > 0 && (isAbsence(err) || isDeclined(err))
	if hasNone {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	var children []namespace
	for _, n := range listed.Namespaces {
		isChild := len(n) > len(parent) && slices.Equal(n[:len(parent)], parent)
		if !isChild {
			continue
		}
		if !c.canSpellNamespace(n) {
			c.access.Notice("the namespace %q is left out, since no URL can name it", []string(n))
			continue
		}
		children = append(children, n)
	}
	return children, nil
}
