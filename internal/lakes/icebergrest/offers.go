package icebergrest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rlfs/rlfs/internal/storage/store"
)

// offer is a catalog's settings, and perhaps its credentials, for the objects whose names start with a prefix.
type offer struct {
	Prefix string
	Config properties
}

// offers have the longest prefix first. The last is the table's settings, whose prefix is empty.
type offers []offer

func (c *catalog) offersOf(result *loadResult) offers {
	var all offers
	for _, o := range result.StorageCredentials {
		all = append(all, offer{Prefix: ourPrefix(o.Prefix), Config: o.Config})
	}
	slices.SortStableFunc(all, func(a, b offer) int { return cmp.Compare(len(b.Prefix), len(a.Prefix)) })
	return append(all, offer{Config: c.settingsOf(result)})
}

// ourPrefix spells a prefix as store.Location would. One that is only a scheme, such as "s3", fits any object.
func ourPrefix(prefix string) string {
	_, afterScheme, _ := strings.Cut(prefix, "://")
	if afterScheme == "" {
		return ""
	}
	folder, err := parseSite(prefix)
	if err != nil { // so no object has it
		return prefix
	}

	if strings.HasSuffix(prefix, "/") {
		return folder.inside()
	}
	return folder.bare.String()
}

// settingsFor lays the offers that have to do with a folder over one another. It is no way to find credentials,
// since the parts of two offers must not be mixed.
func (all offers) settingsFor(folder site) properties {
	inside := folder.inside()
	var within, covering []properties
	for _, o := range slices.Backward(all) {
		if strings.HasPrefix(inside, o.Prefix) {
			covering = append(covering, o.Config)
		} else if strings.HasPrefix(o.Prefix, inside) {
			within = append(within, o.Config)
		}
	}
	return merge(slices.Concat(within, covering)...)
}

// vended is credentials, or none, and when they expire, if the catalog has said so.
type vended struct {
	credentials store.Credentials
	expiry      time.Time
}

func (v vended) isNone() bool { return v.credentials == store.Credentials{} }

// find returns the credentials with the longest prefix that an object in a folder has.
func (all offers) find(folder site, object string) vended {
	for _, o := range all {
		if !strings.HasPrefix(object, o.Prefix) {
			continue
		}
		found := o.Config.vendedFor(folder)
		if !found.isNone() {
			return found
		}
	}
	return vended{}
}

// vendedFor reads the credentials for a folder's cloud.
func (p properties) vendedFor(folder site) vended {
	switch folder.scheme() {
	case "s3":
		keys := store.Credentials{KeyID: p["s3.access-key-id"], Secret: p["s3.secret-access-key"], SessionToken: p["s3.session-token"]}
		if keys.KeyID == "" || keys.Secret == "" {
			return vended{}
		}
		return vended{keys, p.instant("s3.session-token-expires-at-ms")}
	case "gs":
		return vended{store.Credentials{Token: p["gcs.oauth2.token"]}, p.instant("gcs.oauth2.token-expires-at")}
	}

	for _, suffix := range []string{"." + folder.azureHost, "." + folder.azureAccount(), ""} {
		if signature, found := p["adls.sas-token"+suffix]; found {
			return vended{store.Credentials{Token: signature}, p.instant("adls.sas-token-expires-at-ms" + suffix)}
		}
	}
	return vended{}
}

// instant reads milliseconds since 1970. It returns the zero time if there are none.
func (p properties) instant(name string) time.Time {
	millis, err := strconv.ParseInt(p[name], 10, 64)
	if err != nil || millis <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis)
}
