//go:build cgo

package ducklake

import (
	"database/sql"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/rlfs/rlfs/internal/platform/fault"
)

// ignoredSettings are libpq's, and mean nothing to pgx, which would pass them on to a server that refuses them.
var ignoredSettings = []string{"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout", "fallback_application_name"}

// openPostgres makes no connection yet. It takes what the DSN lacks from the environment and from .pgpass, as psql does.
func openPostgres(dsn string) (*sql.DB, error) {
	config, err := pgx.ParseConfig(dsn)
	if err != nil {
		// The message quotes the DSN, and its cause may quote any part of that.
		message := err.Error()
		reason, _, _ := strings.Cut(message[strings.LastIndex(message, "`")+1:], " (")
		return nil, fault.Usage.Errorf("the address is not one of PostgreSQL's%s", reason)
	}

	for _, name := range append([]string{schemaSetting}, ignoredSettings...) {
		delete(config.RuntimeParams, name)
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "rlfs"
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeExec // a pooler may not keep prepared statements

	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(1)
	return db, nil
}
