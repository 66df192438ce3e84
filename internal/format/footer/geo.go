package footer

import (
	"encoding/json"

	"github.com/rlfs/rlfs/internal/model/schema"
)

// A table stores a geometry as WKB bytes, named in GeoParquet's "geo" metadata.

type geoFile struct {
	Version string                    `json:"version"`
	Primary string                    `json:"primary_column"`
	Columns map[string]map[string]any `json:"columns"`
}

// readGeo marks the file's geometry columns.
func (f *Footer) readGeo() {
	var geo geoFile
	_ = json.Unmarshal(f.Metadata(GeoKey), &geo) // without it, they are the blobs that readers would see
	for _, c := range f.Columns {
		about := geo.Columns[c.Name]
		holdsBytes := c.Kind == schema.Blob || c.Kind == schema.Geometry
		if holdsBytes && about["encoding"] == "WKB" {
			c.Kind = schema.Geometry
			c.Geo = lastingGeo(about)
		}
	}
}

// NativeGeometries returns the columns that GeoParquet stores as coordinates rather than WKB, each with what they mean.
func (f *Footer) NativeGeometries() map[*schema.Column]string {
	var geo geoFile
	_ = json.Unmarshal(f.Metadata(GeoKey), &geo) // without it, they are the numbers that readers would see
	native := map[*schema.Column]string{}
	for _, c := range f.Columns {
		if about := geo.Columns[c.Name]; about != nil && schema.IsNested(c) {
			native[c] = lastingGeo(about)
		}
	}
	return native
}

// lastingGeo is the part of a column's metadata that says what its values mean.
func lastingGeo(about map[string]any) string {
	lasting := map[string]any{}
	for _, key := range []string{"encoding", "crs", "edges", "epoch"} {
		if value, ok := about[key]; ok && value != "planar" {
			lasting[key] = value
		}
	}
	encoded, _ := json.Marshal(lasting) // it came from JSON
	return string(encoded)
}

// nativeGeo is lastingGeo for Parquet's own geometry and geography types.
func nativeGeo(spherical bool, crs []byte) string {
	about := map[string]any{"encoding": "WKB"}
	if spherical {
		about["edges"] = "spherical"
	}
	var projection any
	if err := json.Unmarshal(crs, &projection); err == nil {
		about["crs"] = projection
	} else if len(crs) > 0 && string(crs) != "OGC:CRS84" {
		about["crs"] = string(crs)
	}
	return lastingGeo(about)
}

// writeGeo returns the "geo" metadata for a table's columns, or nil if none is a geometry.
func writeGeo(columns []*schema.Column) []byte {
	geo := geoFile{Version: "1.0.0", Columns: map[string]map[string]any{}}
	for _, c := range columns {
		if c.Kind != schema.Geometry {
			continue
		}
		about := map[string]any{"geometry_types": []string{}}
		if err := json.Unmarshal([]byte(c.Geo), &about); err != nil {
			continue
		}
		geo.Columns[c.Name] = about
		if geo.Primary == "" {
			geo.Primary = c.Name
		}
	}

	if geo.Primary == "" {
		return nil
	}
	encoded, _ := json.Marshal(geo) // it came from JSON
	return encoded
}
