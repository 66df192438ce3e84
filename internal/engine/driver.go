//go:build cgo

package engine

import (
	"context"
	"database/sql"
	"database/sql/driver"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/rlfs/rlfs/internal/model/partitioning"
	"github.com/rlfs/rlfs/internal/model/scalar"
	"github.com/rlfs/rlfs/internal/model/schema"
	"github.com/rlfs/rlfs/internal/records"
)

// Available returns nil, since this build has the engine.
func Available() error { return nil }

func openDuckDB() (*sql.DB, error) {
	const noExtensionsOrSecrets = "?autoinstall_known_extensions=false" +
		"&autoload_known_extensions=false" +
		"&allow_community_extensions=false" +
		"&allow_persistent_secrets=false"
	connector, err := duckdb.NewConnector(noExtensionsOrSecrets, nil)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

type driverAppender = duckdb.Appender

func newDriverAppender(conn driver.Conn, database, table string) (*driverAppender, error) {
	return duckdb.NewAppender(conn, database, "main", table)
}

func registerFunctions(ctx context.Context, db *sql.DB) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()

	if err := duckdb.RegisterScalarUDF(conn, bucketFunction, bucket{}); err != nil {
		return err
	}
	return registerStreamFunction(conn)
}

// bucket is the SQL function that partitionSQL calls. Its arguments are a value as text, its column's kind and
// scale, and the number of buckets. It calls back into Go, so that the same code decides every bucket.
type bucket struct{}

func (bucket) Config() duckdb.ScalarFuncConfig {
	text, _ := duckdb.NewTypeInfo(duckdb.TYPE_VARCHAR) // it fails only for nested types
	number, _ := duckdb.NewTypeInfo(duckdb.TYPE_INTEGER)
	return duckdb.ScalarFuncConfig{InputTypeInfos: []duckdb.TypeInfo{text, number, number, number}, ResultTypeInfo: number}
}

func (bucket) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{RowExecutor: bucketOf}
}

func bucketOf(args []driver.Value) (any, error) {
	column := &schema.Column{Kind: schema.Kind(args[1].(int32)), Precision: 38, Scale: args[2].(int32)}
	value, err := scalar.ParseValue(column, args[0].(string))
	if err != nil {
		return nil, err
	}

	key := partitioning.Key{
		PartitionKey: &records.PartitionKey{Transform: partitioning.Bucket, Buckets: args[3].(int32)},
		Column:       column,
	}
	return int32(key.Of(value).Int()), nil
}
