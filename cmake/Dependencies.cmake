# The last release with builds for every older driver and card; see docs/gpu.md.
find_package(LibTorch 2.11 REQUIRED)

# All that are missing are named at once.
set(missing_libraries)
foreach(package CLI11 "CURL 7.85" fmt "nlohmann_json 3.11" "OpenSSL COMPONENTS Crypto" spdlog TBB ZLIB)
  separate_arguments(package)
  find_package(${package} QUIET)
  list(GET package 0 name)
  if(NOT ${name}_FOUND)
    list(APPEND missing_libraries ${name})
  endif()
endforeach()

# These ship no CMake package, or a different one in each distribution.
function(mgc_find_library name header)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES lib${name})
  find_library(${name}_LIBRARY ${name})
  if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
    set(missing_libraries ${missing_libraries} "lib${name} (${header})" PARENT_SCOPE)
  endif()
  add_library(external::${name} UNKNOWN IMPORTED)
  set_target_properties(external::${name} PROPERTIES
    IMPORTED_LOCATION "${${name}_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${${name}_INCLUDE_DIR}")
  set_property(GLOBAL APPEND_STRING PROPERTY MGC_EXTERNAL_LIBRARIES " \"external::${name}=${${name}_LIBRARY}\"")
endfunction()
mgc_find_library(archive archive.h)
mgc_find_library(hwy hwy/highway.h)
mgc_find_library(lbfgs lbfgs.h)
mgc_find_library(mpg123 mpg123.h)
mgc_find_library(samplerate samplerate.h)
mgc_find_library(sndfile sndfile.h)
mgc_find_library(soxr soxr.h)
mgc_find_library(svm svm.h)
mgc_find_library(tag taglib/fileref.h)
mgc_find_library(utf8proc utf8proc.h)
mgc_find_library(xgboost xgboost/c_api.h)
mgc_find_library(xxhash xxhash.h)
mgc_find_library(zip zip.h)
if(missing_libraries)
  list(JOIN missing_libraries ", " names)
  message(FATAL_ERROR "mgc needs these libraries with their headers, which are missing or too old: ${names}. "
                      "scripts/setup.sh lists Debian's packages, and docs/building.md has other ways.")
endif()

# The kernels are built for these instruction sets, and one is chosen at run time.
target_compile_definitions(external::hwy INTERFACE
  "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_NEON|HWY_EMU128|HWY_SCALAR))")

# PyTorch's wheel carries the headers of another fmt than the one that spdlog was built with.
# This folder, searched first, holds the right one and nothing else.
find_path(FMT_INCLUDE_DIR fmt/format.h HINTS "${fmt_DIR}/../../../include" "${fmt_DIR}/../../../../include"
          NO_DEFAULT_PATH REQUIRED)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/fmt-include")
file(CREATE_LINK "${FMT_INCLUDE_DIR}/fmt" "${PROJECT_BINARY_DIR}/fmt-include/fmt" SYMBOLIC)
include_directories(BEFORE SYSTEM "${PROJECT_BINARY_DIR}/fmt-include")
