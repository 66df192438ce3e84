package icebergrest

import "time"

// shortestRenewal keeps a wrong clock, or a catalog that vends what has expired, from causing a flood of requests.
const shortestRenewal = time.Second

// renewalTime is halfway from now to an expiry, which leaves time for several more tries. A zero time means never.
func renewalTime(now, expiry time.Time) time.Time {
	if expiry.IsZero() {
		return expiry
	}
	return now.Add(max(expiry.Sub(now)/2, shortestRenewal))
}

// isDue reports whether a time has come. It goes by the wall clock, which goes on while a laptop sleeps.
func isDue(when time.Time) bool { return !when.IsZero() && !time.Now().Round(0).Before(when) }
