package icebergrest

import (
	"encoding/json"
	"testing"

	"github.com/rlfs/rlfs/test/assert"
)

func FuzzAURLIsShownAsTheSameCatalog(f *testing.F) {
	f.Add("https://host:1/a%2Fb/?warehouse=s3://b/w&prefix=p&profile=q")
	f.Add("http://me:hush@[::1]?token=hush#hush")
	f.Fuzz(func(t *testing.T, text string) {
		shown := Redact(schemePrefix + text)
		given, err := parseAddress(schemePrefix + text)
		if err != nil {
			return
		}

		again, err := parseAddress(shown)
		assert.NoError(t, err)
		assert.Equal(t, shown, again, given)
	})
}

func FuzzARemoteCatalogNeverReachesThisMachine(f *testing.F) {
	f.Add("s3a://b/t", `{"config": {"s3.endpoint": "https://s3.invalid", "client.region": "r"}}`)
	f.Add("gs://b/t", `{"storage-credentials": [{"prefix": "gs://b/", "config": {"gcs.service.host": "http://localhost"}}]}`)
	f.Add("abfss://b@a.dfs.other.invalid/t", `{"config": {"adls.sas-token.a": 1}}`)
	f.Add("file:/t", `{}`)
	c := unconnected(f, elsewhere)

	f.Fuzz(func(t *testing.T, location, reply string) {
		result := &loadResult{whereabouts: whereabouts{Location: location}}
		if err := json.Unmarshal([]byte(reply), result); err != nil {
			return
		}
		all := c.offersOf(result)
		places, err := c.placesOf(result, all)
		if err != nil {
			return
		}

		own := places[0]
		way := assert.Must(routeTo(own.site, all.settingsFor(own.site)))
		isHere := own.location.IsLocal() || way.endpoint != nil && isLoopback(way.endpoint)
		if isHere || len(places) > 1 {
			t.Errorf("it reaches %s, and %d places in all", own.location.URL(), len(places))
		}
	})
}
