package main

import (
	"testing"

	"github.com/spf13/pflag"
)

func TestFlagValues(t *testing.T) {
	const refused = "refused"
	format := oneOf("table", "csv")

	for _, c := range []struct {
		value      pflag.Value
		text, want string
	}{
		{new(size), "0", "0B"},
		{new(size), "512MiB", "512MiB"},
		{new(size), "1024 kib", "1.0MiB"},
		{new(size), "-1", refused},
		{new(size), "lots", refused},
		{new(size), "2EiB", refused},

		{new(budget), "32MiB", "32MiB"},
		{new(budget), "31MiB", refused},
		{new(budget), "lots", refused},

		{new(span), "0", "0"},
		{new(span), "250ms", "250ms"},
		{new(span), "90s", "1m30s"},
		{new(span), "600s", "10m"},
		{new(span), "7d", "168h"},
		{new(span), "1d12h", "36h"},
		{new(span), "7", refused},
		{new(span), "-1s", refused},
		{new(span), "1d-1h", refused},
		{new(span), "1.5d", refused},
		{new(span), "99999d999999h", refused},

		{new(number), "0", "0"},
		{new(number), "-1", refused},
		{new(number), "0x10", refused},
		{new(number), "", refused},

		{&format, "csv", "csv"},
		{&format, "CSV", refused},
	} {
		err := c.value.Set(c.text)
		got := c.value.String()
		if err != nil {
			got = refused
		}
		if got != c.want {
			t.Errorf("%T %q: got %s, want %s", c.value, c.text, got, c.want)
		}
	}
}
