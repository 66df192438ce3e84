version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, durationcheck, errorlint, misspell, nolintlint, rowserrcheck, unconvert, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    staticcheck:
      checks: [all, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022, -QF1002, -QF1008] # the defaults, less two rewrites that obscure
    errorlint:
      errorf: false # some causes are quoted and not wrapped, so that their kind does not leak
    # Imports point down the table in docs/architecture.md.
    depguard:
      rules:
        fuse:
          files: ["!**/fsnode/internal/kernel/*"]
          deny: [{pkg: github.com/hanwen/go-fuse, desc: only fsnode/internal/kernel speaks FUSE}]
        duckdb:
          files: ["!**/internal/engine/*", "!**/test/**", "!$test"]
          deny: [{pkg: github.com/duckdb, desc: only internal/engine opens DuckDB}]
        read-side:
          files: ["**/fsnode/**", "**/replica/**", "**/snapshots/**", "**/catalog/**", "**/blockcache/**", "!$test"]
          deny: [{pkg: github.com/rlfs/rlfs/writer, desc: the read side never imports the write side}]
        below-the-tree:
          files: ["!**/cmd/**", "!**/fsnode/**", "!**/test/**", "!$test"]
          deny: [{pkg: github.com/rlfs/rlfs/fsnode, desc: imports point down}]
        below-the-writer:
          files: ["!**/cmd/**", "!**/writer/**", "!**/test/**", "!**/internal/rig/*", "!$test"]
          deny: [{pkg: github.com/rlfs/rlfs/writer, desc: imports point down}]
        below-replicas:
          files: ["!**/cmd/**", "!**/fsnode/**", "!**/replica/**", "!**/test/**", "!$test"]
          deny: [{pkg: github.com/rlfs/rlfs/replica, desc: imports point down}]
        below-the-catalog:
          files: ["**/internal/{arrowmeta,lsm,footer,engine,ducklake,rows,schema,store}/**", "**/blockcache/**", "!$test"]
          deny:
            - {pkg: github.com/rlfs/rlfs/catalog, desc: imports point down}
            - {pkg: github.com/rlfs/rlfs/snapshots, desc: imports point down}
formatters:
  enable: [gofmt]
