cmake_minimum_required(VERSION 4.4)
project(mgc VERSION 0.1.0 LANGUAGES C CXX)

option(MGC_BUILD_TESTS "Build the C++ tests (needs GoogleTest)" OFF)
option(MGC_BUILD_PYTHON "Build the Python module (needs nanobind)" OFF)
option(MGC_BUILD_FUZZER "Build the fuzzer (needs Clang; see scripts/fuzz.sh)" OFF)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "mgc needs GCC 16, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
                      "Name another in CXX, or see docs/building.md for conda.")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# A module compiles five times as fast in one piece, since its files instantiate the same templates.
option(CMAKE_UNITY_BUILD "Compile each module in one piece" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without these settings ccache gives up on precompiled headers.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
endif()

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(Dependencies)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-semantic-interposition)

add_subdirectory(src)
add_subdirectory(tools/mgc)
add_subdirectory(tests)
if(MGC_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(NOT SKBUILD)
  include(Install)
endif()

# For scripts/benchmark.sh.
add_executable(mgc_peak EXCLUDE_FROM_ALL scripts/peak.cpp)
target_compile_options(mgc_peak PRIVATE -march=native -ffp-contract=fast)
add_executable(mgc_time_embedder EXCLUDE_FROM_ALL scripts/time_embedder.cpp)
target_link_libraries(mgc_time_embedder PRIVATE mgc_features)
