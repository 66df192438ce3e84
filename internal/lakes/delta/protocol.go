package delta

import (
	"maps"
	"slices"
	"strings"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

// protocol says what a reader must know. What it asks of writers does not matter here.
type protocol struct {
	ReaderVersion  int64    `json:"minReaderVersion"`
	ReaderFeatures []string `json:"readerFeatures"`
}

const (
	mappingVersion  = 2
	featuresVersion = 3
)

// knownFeatures includes those of VARIANT, which Databricks turns on for tables that have no such column.
// It is the columns that are refused.
var knownFeatures = []string{
	"columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "typeWidening-preview", "v2Checkpoint", "vacuumProtocolCheck",
	"variantType", "variantType-preview", "variantShredding", "variantShredding-preview",
}

var catalogFeatures = []string{"catalogManaged", "catalogOwned-preview"}

// coordinatorSettings begin the names of the settings that hand a table's commits to a service. Though that is
// a feature of writers only, the newest commits may then be known to the service alone.
var coordinatorSettings = []string{"delta.coordinatedCommits.commitCoordinator", "delta.managedCommit.commitOwner"}

// checkReadable refuses a table that cannot be read by its log alone, or not with what is known here.
func checkReadable(p *protocol, m *metadata) error {
	var unknown []string
	for _, feature := range p.ReaderFeatures {
		if slices.Contains(catalogFeatures, feature) {
			return refuseCatalog(feature)
		}
		if !slices.Contains(knownFeatures, feature) {
			unknown = append(unknown, feature)
		}
	}
	if len(unknown) > 0 {
		return fault.Invalid.Errorf("it needs the Delta reader feature %s, which this rlfs does not know", strings.Join(unknown, " and "))
	}
	if p.ReaderVersion < 1 || p.ReaderVersion > featuresVersion {
		return fault.Invalid.Errorf("it needs Delta reader version %d, and this rlfs knows 1 to %d", p.ReaderVersion, featuresVersion)
	}

	for _, setting := range slices.Sorted(maps.Keys(m.Configuration)) {
		namesCoordinator := slices.ContainsFunc(coordinatorSettings, func(prefix string) bool { return strings.HasPrefix(setting, prefix) })
		if namesCoordinator {
			return refuseCatalog(setting)
		}
	}

	isParquet := m.Format.Provider == "" || strings.EqualFold(m.Format.Provider, "parquet")
	if !isParquet {
		return fault.Invalid.Errorf("its files are %s, not Parquet", m.Format.Provider)
	}
	return nil
}

func refuseCatalog(cause string) error {
	return fault.Invalid.Errorf("a catalog manages its commits (%s), so the newest may not be in _delta_log; read it through that catalog", cause)
}

// mappingMode is how a table finds its columns in its files.
type mappingMode string

const (
	mapNothing mappingMode = "none"
	mapByName  mappingMode = "name"
	mapByID    mappingMode = "id"
)

// mappingOf heeds the table's setting only if its protocol allows for column mapping.
func mappingOf(p *protocol, m *metadata) (mappingMode, error) {
	isAllowed := p.ReaderVersion == mappingVersion || slices.Contains(p.ReaderFeatures, "columnMapping")
	mode := mappingMode(strings.ToLower(m.Configuration["delta.columnMapping.mode"]))
	if !isAllowed || mode == "" {
		return mapNothing, nil
	}

	if mode != mapNothing && mode != mapByName && mode != mapByID {
		return "", fault.Invalid.Errorf("its column mapping mode is %q, which this rlfs does not know", mode)
	}
	return mode, nil
}
