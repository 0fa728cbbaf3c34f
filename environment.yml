# What mgc needs to build without root, but for libsamplerate and TagLib; see docs/building.md.
name: mgc
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc>=16
  - gxx>=16
  - cmake>=4.4
  - ninja
  - libtorch>=2.11  # conda takes the CUDA build where it finds a driver
  - libxgboost=*=cpu*
  - cli11
  - fmt
  - libarchive
  - libcurl
  - libhwy
  - liblbfgs
  - libsndfile
  - libsvm
  - libutf8proc
  - libzip
  - mpg123
  - nlohmann_json
  - openssl
  - soxr
  - spdlog
  - tbb-devel
  - xxhash
  - zlib
