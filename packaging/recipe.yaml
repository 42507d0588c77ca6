# The conda package. `./dev package` builds it from the tree that `cmake --install` staged, so
# nothing is compiled again. It also pins each host package to the version that the program was
# linked with, and those packages' run exports become the requirements.
package:
  name: weir
  version: ${{ env.get("WEIR_VERSION") }}

source:
  path: ../build/package/tree
  use_gitignore: false

build:
  number: 0
  script: cp -R bin lib share "$PREFIX"
  dynamic_linking:
    # Fails the build when the program links a library that is not listed below.
    overlinking_behavior: error
    missing_dso_allowlist: [libc.so.6, libm.so.6, ld-linux-x86-64.so.2]

requirements:
  host:
    - aws-crt-cpp
    - aws-sdk-cpp
    - azure-core-cpp
    - azure-identity-cpp
    - azure-storage-blobs-cpp
    - azure-storage-common-cpp
    - croaring
    - fmt
    - freetds  # Loaded on demand.
    - icu
    - libadbc-driver-manager
    - libarchive
    - libarrow
    - libcurl
    - libduckdb  # Loaded on demand.
    - libedit
    - libparquet
    - libpq
    - libsqlite
    - libssh2
    - libxml2-devel
    - openssl
    - orc
    - spdlog
    - unixodbc
    - yaml-cpp
    - zlib
  run:
    - __glibc >=2.34
    - libgcc >=${{ gxx_linux_64 }}
    - libstdcxx >=${{ gxx_linux_64 }}
    - micromamba  # For weir setup.

tests:
  - script:
      - weir -C factory init
      - weir -C factory test

about:
  summary: Runs Azure Data Factory pipelines on your own machine
  license: Apache-2.0
  license_file: share/weir/LICENSE
