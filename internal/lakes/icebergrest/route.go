package icebergrest

import (
	"cmp"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

// route is how a catalog says that a bucket is reached.
type route struct {
	// settings are those of a store's URL.
	settings url.Values
	// endpoint is nil for the cloud's own, and for the one that the user's environment names.
	endpoint *url.URL
}

var (
	regionName = regexp.MustCompile(`^[A-Za-z0-9_-]*$`)
	awsHost    = regexp.MustCompile(`^https://s3(-fips)?(\.dualstack)?([.-][a-z]+(-[a-z]+)+-[0-9]+)?\.amazonaws\.com$`)
	azureHost  = regexp.MustCompile(`^([a-z0-9-]+)\.(?:dfs|blob)\.([a-z0-9.-]+)$`)
)

func routeTo(folder site, p properties) (route, error) {
	switch folder.scheme() {
	case "s3":
		return routeToS3(p)
	case "gs":
		return routeToGCS(p)
	}
	return routeToAzure(folder)
}

func routeToS3(p properties) (route, error) {
	r := route{settings: url.Values{}}
	region := cmp.Or(p["s3.region"], p["client.region"])
	if !regionName.MatchString(region) {
		return route{}, fault.Invalid.Errorf("the catalog's region for S3, %q, is not a region's name", region)
	}
	r.set("region", region)

	pathStyle := strings.EqualFold(p["s3.path-style-access"], "true")
	if p["s3.endpoint"] != "" {
		if err := r.setEndpoint(p, "s3.endpoint"); err != nil {
			return route{}, err
		}
		isAWS := awsHost.MatchString(origin(r.endpoint))
		if !isAWS && p["s3.path-style-access"] == "" { // few other stores have a host name for each bucket
			pathStyle = true
		}
		if isAWS || isInEnvironment(r.endpoint) {
			r.endpoint = nil
		}
	}
	if pathStyle {
		r.set("use_path_style", "true")
	}
	return r, nil
}

func isInEnvironment(endpoint *url.URL) bool {
	named, err := url.Parse(cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL")))
	return err == nil && origin(named) == origin(endpoint)
}

func routeToGCS(p properties) (route, error) {
	r := route{settings: url.Values{}}
	r.set("user_project", p["gcs.user-project"])
	if p["gcs.service.host"] == "" {
		return r, nil
	}

	if err := r.setEndpoint(p, "gcs.service.host"); err != nil {
		return route{}, err
	}
	if origin(r.endpoint) == "https://storage.googleapis.com" {
		r.endpoint = nil
	}
	return r, nil
}

func routeToAzure(folder site) (route, error) {
	if folder.azureHost == "" { // so the environment names the account
		return route{}, nil
	}
	parts := azureHost.FindStringSubmatch(strings.ToLower(folder.azureHost))
	if parts == nil {
		return route{}, fault.Invalid.Errorf("its location does not have the form abfss://CONTAINER@ACCOUNT.dfs.DOMAIN/PATH")
	}
	account := parts[1]
	domain := "blob." + parts[2]

	r := route{settings: url.Values{"storage_account": {account}}}
	if domain != "blob.core.windows.net" {
		r.set("domain", domain)
		r.endpoint = &url.URL{Scheme: "https", Host: account + "." + domain}
	}
	return r, nil
}

func (r *route) set(name, value string) {
	if value != "" {
		r.settings.Set(name, value)
	}
}

// setEndpoint refuses what could be a secret, since a location's settings may be stored.
func (r *route) setEndpoint(p properties, name string) error {
	endpoint, err := url.Parse(strings.TrimRight(p[name], "/"))
	if err != nil || !isHTTP(endpoint) || endpoint.User != nil || endpoint.RawQuery != "" {
		return fault.Invalid.Errorf("the catalog's %s does not have the form https://host; name the store with ‹allow_data› 'BUCKET_URL?endpoint=URL'", name)
	}
	r.endpoint = endpoint
	r.set("endpoint", endpoint.String())
	return nil
}

// query leaves an endpoint as a user would type it.
func (r route) query() string {
	return strings.NewReplacer("%3A", ":", "%2F", "/").Replace(r.settings.Encode())
}
