version: v2
plugins:
  - local: [go, tool, protoc-gen-go]
    out: .
    opt: module=github.com/rlfs/rlfs
  - local: [go, tool, protoc-gen-connect-go]
    out: .
    opt: [module=github.com/rlfs/rlfs, package_suffix]
