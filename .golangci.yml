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
    # One rule for each floor of the map in docs/architecture.md.
    depguard:
      rules:
        fuse:
          files: ["!**/fsnode/internal/kernel/*"]
          deny: [{pkg: github.com/hanwen/go-fuse, desc: only fsnode/internal/kernel speaks FUSE}]
        duckdb:
          files: ["!**/internal/engine/*", "!**/test/**", "!$test"]
          deny: [{pkg: github.com/duckdb, desc: only internal/engine opens DuckDB}]
        platform:
          files: ["**/internal/platform/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/rlfs/rlfs/, desc: "these tools know no lake"}]
          allow:
            - github.com/rlfs/rlfs/internal/platform
        storage:
          files: ["**/internal/storage/**", "**/blockcache/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/rlfs/rlfs/, desc: "storage knows bytes, not tables"}]
          allow:
            - github.com/rlfs/rlfs/internal/platform
            - github.com/rlfs/rlfs/internal/storage
            - github.com/rlfs/rlfs/blockcache
            - github.com/rlfs/rlfs/internal/records
        model:
          files: ["**/internal/model/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/rlfs/rlfs/, desc: "the model knows tables, not files"}]
          allow:
            - github.com/rlfs/rlfs/internal/platform
            - github.com/rlfs/rlfs/internal/model
            - github.com/rlfs/rlfs/internal/records
        format:
          files: ["**/internal/format/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/rlfs/rlfs/, desc: "formats know the bytes of files, not where they are kept"}]
          allow:
            - github.com/rlfs/rlfs/internal/platform
            - github.com/rlfs/rlfs/internal/model
            - github.com/rlfs/rlfs/internal/format
            - github.com/rlfs/rlfs/internal/records
            - github.com/rlfs/rlfs/api
        engine:
          files: ["**/internal/engine/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/rlfs/rlfs/, desc: "the engine knows local files only"}]
          allow:
            - github.com/rlfs/rlfs/internal/platform
            - github.com/rlfs/rlfs/internal/model
            - github.com/rlfs/rlfs/internal/format
            - github.com/rlfs/rlfs/internal/engine
            - github.com/rlfs/rlfs/internal/records
        lakes:
          files: ["**/internal/lakes/**", "!$test", "!**/lakestest/access.go"]
          list-mode: lax
          deny: [{pkg: github.com/rlfs/rlfs/, desc: "other lakes know nothing of our catalog"}]
          allow:
            - github.com/rlfs/rlfs/internal/platform
            - github.com/rlfs/rlfs/internal/storage/store
            - github.com/rlfs/rlfs/internal/model
            - github.com/rlfs/rlfs/internal/format
            - github.com/rlfs/rlfs/internal/engine
            - github.com/rlfs/rlfs/internal/lakes
            - github.com/rlfs/rlfs/internal/records
            - github.com/rlfs/rlfs/api
        catalog:
          files: ["**/catalog/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/rlfs/rlfs/, desc: "the catalog knows records, not files"}]
          allow:
            - github.com/rlfs/rlfs/internal/platform
            - github.com/rlfs/rlfs/internal/storage
            - github.com/rlfs/rlfs/internal/model
            - github.com/rlfs/rlfs/blockcache
            - github.com/rlfs/rlfs/catalog
            - github.com/rlfs/rlfs/internal/records
        vfs:
          files: ["**/internal/vfs/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/rlfs/rlfs/, desc: "nodes know neither lakes nor FUSE"}]
          allow:
            - github.com/rlfs/rlfs/internal/platform
            - github.com/rlfs/rlfs/internal/vfs
        gateway:
          files: ["**/internal/gateway/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/rlfs/rlfs/, desc: "the gateway knows nodes, not lakes"}]
          allow:
            - github.com/rlfs/rlfs/internal/platform
            - github.com/rlfs/rlfs/internal/vfs
        snapshots:
          files: ["**/snapshots/**", "!$test"]
          deny:
            - {pkg: github.com/rlfs/rlfs/fsnode, desc: "snapshots stand on the catalog alone"}
            - {pkg: github.com/rlfs/rlfs/internal/tree, desc: "snapshots stand on the catalog alone"}
            - {pkg: github.com/rlfs/rlfs/replica, desc: "snapshots stand on the catalog alone"}
            - {pkg: github.com/rlfs/rlfs/writer, desc: "snapshots stand on the catalog alone"}
            - {pkg: github.com/rlfs/rlfs/internal/engine, desc: "snapshots stand on the catalog alone"}
            - {pkg: github.com/rlfs/rlfs/internal/job, desc: "snapshots stand on the catalog alone"}
            - {pkg: github.com/rlfs/rlfs/internal/lakes, desc: "snapshots stand on the catalog alone"}
        job:
          files: ["**/internal/job/**", "!$test"]
          deny:
            - {pkg: github.com/rlfs/rlfs/fsnode, desc: "jobs stand on snapshots, below every front"}
            - {pkg: github.com/rlfs/rlfs/internal/tree, desc: "jobs stand on snapshots, below every front"}
            - {pkg: github.com/rlfs/rlfs/replica, desc: "jobs stand on snapshots, below every front"}
            - {pkg: github.com/rlfs/rlfs/writer, desc: "jobs stand on snapshots, below every front"}
        replica:
          files: ["**/replica/**", "!$test"]
          deny:
            - {pkg: github.com/rlfs/rlfs/fsnode, desc: "replicas lie below the tree, on the read side"}
            - {pkg: github.com/rlfs/rlfs/internal/tree, desc: "replicas lie below the tree, on the read side"}
            - {pkg: github.com/rlfs/rlfs/writer, desc: "replicas lie below the tree, on the read side"}
        tree:
          files: ["**/internal/tree/**", "!$test"]
          deny:
            - {pkg: github.com/rlfs/rlfs/fsnode, desc: "the tree lies below every front"}
            - {pkg: github.com/hanwen/go-fuse, desc: "the tree lies below every front"}
            - {pkg: github.com/rlfs/rlfs/writer, desc: "the read side never imports the write side"}
        fsnode:
          files: ["**/fsnode/**", "!$test"]
          deny:
            - {pkg: github.com/rlfs/rlfs/writer, desc: "the read side never imports the write side"}
        writer:
          files: ["**/writer/**", "!$test"]
          deny:
            - {pkg: github.com/rlfs/rlfs/fsnode, desc: "the write side never imports the tree"}
            - {pkg: github.com/rlfs/rlfs/internal/tree, desc: "the write side never imports the tree"}
            - {pkg: github.com/rlfs/rlfs/replica, desc: "the write side never imports the tree"}
formatters:
  enable: [gofmt]
