name: rlfs
version: ${VERSION}
arch: ${ARCH}
section: database
maintainer: The rlfs project
description: Mounts a lakehouse as a read-only directory tree
license: Apache-2.0
depends: [fuse3, libstdc++6, "libc6 (>= ${GLIBC})"]
contents:
  - {src: dist/rlfs, dst: /usr, type: tree}
  - {src: /usr/bin/rlfs, dst: /sbin/mount.rlfs, type: symlink}
