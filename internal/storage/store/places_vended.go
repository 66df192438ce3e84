package store

import "slices"

// AllowVended allows a prefix in a bucket, which is then read with a vendor's credentials, whatever else allows it.
// A later call for the same prefix replaces the vendor. It returns the prefix with the settings that it is read with.
func (p *Places) AllowVended(prefix Location, vendor Vendor) Location {
	if p.shared != nil {
		return p.shared.AllowVended(prefix, vendor)
	}
	prefix = prefix.WithSettingsOf(p.Root.Location)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, allowed := range p.allowed {
		if allowed.vended != nil && allowed.Location == prefix {
			allowed.vended.setVendor(vendor)
			return prefix
		}
	}

	opened := openVended(prefix, vendor)
	opened.Patience = p.Root.Patience
	opened.counted = p.Root.counted

	// Find takes the first prefix that fits. One table's folder may lie in another's, so the longest goes first.
	position := slices.IndexFunc(p.allowed, func(other *Store) bool {
		return other.vended == nil || len(other.Location.path) <= len(prefix.path)
	})
	if position < 0 {
		position = len(p.allowed)
	}
	p.allowed = slices.Insert(p.allowed, position, opened)
	return prefix
}

// AllowedAs returns a folder with the settings of the prefix that allows it. Prefixes that have a vendor do not count.
func (p *Places) AllowedAs(folder Location) (Location, bool) {
	if p.shared != nil {
		return p.shared.AllowedAs(folder)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, allowed := range p.allowed {
		if allowed.vended != nil {
			continue
		}
		if key, inside := allowed.Location.KeyOf(folder.String()); inside {
			return allowed.Location.Join(key), true
		}
	}
	return Location{}, false
}
