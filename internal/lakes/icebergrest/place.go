package icebergrest

import (
	"fmt"

	"github.com/rlfs/rlfs/internal/storage/store"
)

// place is a folder in which a table has files, and how far rlfs trusts the way to it.
//
// A catalog is trusted to say where its tables are. It is not trusted to point rlfs at this machine, unless it runs here,
// nor with the user's own credentials for a cloud. The settings of a prefix that the user has allowed come before the catalog's.
type place struct {
	site     site
	location store.Location
	// isAllowed is set if the user has allowed it.
	isAllowed bool
	// ambientRefusal, if set, says why the ambient credentials, which are those of the environment, must not be sent there.
	ambientRefusal error
}

func (c *catalog) placeOf(text string, all offers) (place, error) {
	folder, err := parseSite(text)
	if err != nil {
		return place{}, fmt.Errorf("its location: %w", err)
	}
	allowed, isAllowed := c.access.Places.AllowedAs(folder.bare)
	p := place{site: folder, location: folder.bare, isAllowed: isAllowed}

	if folder.bare.IsLocal() {
		if !isAllowed && !isLoopback(c.address.base) {
			return place{}, notAllowed("the catalog is on another machine, but says that the table is in %s on this one; to read it, pass ‹allow_data› %[1]s", folder.bare)
		}
		return p, nil
	}
	hasUsersSettings := isAllowed && allowed != folder.bare
	if hasUsersSettings {
		p.location = allowed
		return p, nil
	}
	return c.withRoute(p, all.settingsFor(folder))
}

// withRoute gives a place the catalog's settings.
func (c *catalog) withRoute(p place, settings properties) (place, error) {
	way, err := routeTo(p.site, settings)
	if err != nil {
		return place{}, err
	}
	top, _ := p.location.Top()
	bucket, err := store.Parse(top.String() + "?" + way.query())
	if err != nil {
		return place{}, err
	}
	p.location = p.location.WithSettingsOf(bucket)
	if way.endpoint == nil {
		return p, nil
	}

	advice := fmt.Sprintf("if you trust it, pass ‹allow_data› '%s'", bucket.URL())
	endpoint := origin(way.endpoint)
	isCatalogHere := isLoopback(c.address.base)
	if isLoopback(way.endpoint) && !isCatalogHere {
		return place{}, notAllowed("the catalog is on another machine, but names %s, on this one, as the table's store; %s", endpoint, advice)
	}
	if !isPrivate(way.endpoint) {
		return place{}, notAllowed("the catalog names %s as the table's store, and plain HTTP would show credentials to the network; %s", endpoint, advice)
	}

	// S3 is sent only a signature that is good for one host. The other clouds are sent a token that is good anywhere.
	mayUseAmbient := isCatalogHere && p.site.scheme() == "s3"
	if !mayUseAmbient {
		p.ambientRefusal = notAllowed("the catalog vends no credentials for the table, and rlfs does not send your own to %s, which only the catalog names; %s", endpoint, advice)
	}
	return p, nil
}

func notAllowed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", store.ErrDenied, fmt.Sprintf(format, args...))
}

// placesOf returns a table's own folder first. Any others are where it writes or has credentials, and the user has allowed them.
func (c *catalog) placesOf(result *loadResult, all offers) ([]place, error) {
	own, err := c.placeOf(result.whereabouts.Location, all)
	if err != nil {
		return nil, err
	}
	others := []string{result.whereabouts.Properties.DataPath, result.whereabouts.Properties.MetadataPath}
	for _, o := range result.StorageCredentials {
		others = append(others, o.Prefix)
	}

	places := []place{own}
	for _, text := range others {
		other, err := c.placeOf(text, all)
		if err != nil || !other.isAllowed || other.location.IsLocal() { // if a file is there, reading it will say what is wrong
			continue
		}
		// A prefix around the table's own folder may hold other tables, which must not be read with this one's credentials.
		_, isInside := own.location.KeyOf(other.location.String())
		_, isAround := other.location.KeyOf(own.location.String())
		if !isInside && !isAround {
			places = append(places, other)
		}
	}
	return places, nil
}
