package icebergrest

import (
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

const schemePrefix = "iceberg+"

// address is a catalog's URL as the user gave it.
type address struct {
	// base is what /v1 follows. It has no query, and no slash at its end.
	base *url.URL
	// profile chooses the environment variables that have the catalog's secrets.
	warehouse, prefix, profile string
}

var (
	secretSetting = regexp.MustCompile(`(?i)token|credential|secret|password|key|auth|sig`)
	profileName   = regexp.MustCompile(`^\w*$`)

	errSecretInURL = fault.Usage.Errorf("a catalog's URL must hold no secret, since other users can see a command's arguments; " +
		"set RLFS_ICEBERG_TOKEN, or RLFS_ICEBERG_CREDENTIAL=ID:SECRET with RLFS_ICEBERG_OAUTH_URL if another server gives the tokens")
)

// parseAddress never quotes the text, which may hold a secret.
func parseAddress(text string) (address, error) {
	rest, isCatalog := strings.CutPrefix(text, schemePrefix)
	if hasUser(rest) {
		return address{}, errSecretInURL
	}
	base, err := url.Parse(rest)
	if err != nil || !isCatalog || !isHTTP(base) || base.Fragment != "" {
		return address{}, fault.Usage.Errorf("a REST catalog's URL has the form iceberg+https://host/path?warehouse=W")
	}
	settings, err := url.ParseQuery(base.RawQuery)
	if err != nil {
		return address{}, fault.Usage.Errorf("%s: the settings after ? are malformed", Redact(text))
	}

	for name := range settings {
		if isSetting(name) {
			continue
		}
		if secretSetting.MatchString(name) {
			return address{}, errSecretInURL
		}
		return address{}, fault.Usage.Errorf("%s: a catalog's URL takes only the settings warehouse, prefix and profile", Redact(text))
	}
	if !profileName.MatchString(settings.Get("profile")) {
		return address{}, fault.Usage.Errorf("%s: a profile's name has only letters, digits and _", Redact(text))
	}

	base.RawQuery = ""
	base.ForceQuery = false
	base.Path = strings.TrimRight(base.Path, "/")
	base.RawPath = strings.TrimRight(base.RawPath, "/")
	return address{base: base, warehouse: settings.Get("warehouse"), prefix: settings.Get("prefix"), profile: settings.Get("profile")}, nil
}

func isSetting(name string) bool { return name == "warehouse" || name == "prefix" || name == "profile" }

// hasUser takes any @ before the query for the end of a password, since a password may hold a slash.
func hasUser(text string) bool {
	beforeQuery, _, _ := strings.Cut(text, "?")
	return strings.Contains(beforeQuery, "@")
}

// Redact returns a catalog's URL with nothing that could be a secret, so that it is safe to print and to store.
// It leaves a URL that New accepts as it is.
func Redact(text string) string {
	scheme, rest, _ := strings.Cut(text, "://")
	_, err := url.Parse("http://" + rest)
	if hasUser(rest) || err != nil {
		rest = rest[strings.LastIndexByte(rest, '@')+1:]
	}
	rest, _, _ = strings.Cut(rest, "#")
	place, query, _ := strings.Cut(rest, "?")

	var kept []string
	for setting := range strings.SplitSeq(query, "&") {
		name, _, _ := strings.Cut(setting, "=")
		if isSetting(name) && !strings.Contains(setting, ";") {
			kept = append(kept, setting)
		}
	}
	if len(kept) == 0 {
		return scheme + "://" + place
	}
	return scheme + "://" + place + "?" + strings.Join(kept, "&")
}

func isHTTP(u *url.URL) bool {
	return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

func isLoopback(u *url.URL) bool {
	ip, err := netip.ParseAddr(u.Hostname())
	if err != nil {
		return strings.EqualFold(u.Hostname(), "localhost")
	}
	return ip.IsLoopback()
}

// isPrivate reports whether nobody else can read what is sent to a URL.
func isPrivate(u *url.URL) bool { return u.Scheme == "https" || isLoopback(u) }

// origin is equal for the URLs of one server.
func origin(u *url.URL) string {
	defaultPort := ":443"
	if u.Scheme == "http" {
		defaultPort = ":80"
	}
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
}
