package icebergrest

import (
	"strings"

	"github.com/rlfs/rlfs/internal/lakes"
	"github.com/rlfs/rlfs/internal/storage/store"
)

// site is a folder as a catalog names it.
type site struct {
	// bare has no settings.
	bare store.Location
	// azureHost is such as account.dfs.core.windows.net.
	azureHost string
}

func parseSite(text string) (site, error) {
	bare, err := lakes.ParseURI(text, store.Location{})
	if err != nil {
		return site{}, err
	}

	_, rest, _ := strings.Cut(text, "://")
	authority, _, _ := strings.Cut(rest, "/")
	_, host, _ := strings.Cut(authority, "@")
	return site{bare: bare, azureHost: host}, nil
}

// inside is what the names of the folder's objects start with.
func (s site) inside() string { return s.bare.String() + "/" }

func (s site) scheme() string {
	scheme, _, _ := strings.Cut(s.bare.String(), "://")
	return scheme
}

func (s site) azureAccount() string {
	account, _, _ := strings.Cut(s.azureHost, ".")
	return account
}
