# Finds LibTorch through CMAKE_PREFIX_PATH and defines the target LibTorch::LibTorch.
#
# PyTorch's own TorchConfig.cmake insists on a CUDA toolkit whenever LibTorch has CUDA. mgc reaches
# the GPU through LibTorch alone, so it links the libraries directly and builds without one. The
# CUDA library is loaded when a run may use it; see src/nn/device.cpp.

# torch.utils.cmake_prefix_path ends in share/cmake, two folders below the libraries.
set(_roots ${CMAKE_PREFIX_PATH} $ENV{CMAKE_PREFIX_PATH})
list(TRANSFORM _roots APPEND "/../..")
find_library(LibTorch_CPU_LIBRARY torch_cpu HINTS ${_roots} PATH_SUFFIXES lib torch/lib)
get_filename_component(_lib "${LibTorch_CPU_LIBRARY}" DIRECTORY)
find_library(LibTorch_C10_LIBRARY c10 PATHS "${_lib}" NO_DEFAULT_PATH)
find_path(LibTorch_INCLUDE_DIR ATen/ATen.h HINTS "${_lib}/../include")

set(_api "${LibTorch_INCLUDE_DIR}/torch/csrc/api/include")
foreach(_header "${_api}/torch/version.h" "${LibTorch_INCLUDE_DIR}/torch/headeronly/version.h")
  if(EXISTS "${_header}")
    file(READ "${_header}" _text)
    if(_text MATCHES "TORCH_VERSION_MAJOR ([0-9]+).*TORCH_VERSION_MINOR ([0-9]+)")
      set(LibTorch_VERSION "${CMAKE_MATCH_1}.${CMAKE_MATCH_2}")
    endif()
  endif()
endforeach()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibTorch
  REQUIRED_VARS LibTorch_CPU_LIBRARY LibTorch_C10_LIBRARY LibTorch_INCLUDE_DIR
  VERSION_VAR LibTorch_VERSION
  REASON_FAILURE_MESSAGE "Set CMAKE_PREFIX_PATH to LibTorch, or to the torch folder of a PyTorch install.")

if(LibTorch_FOUND AND NOT TARGET LibTorch::LibTorch)
  add_library(LibTorch::LibTorch INTERFACE IMPORTED)
  target_include_directories(LibTorch::LibTorch INTERFACE "${LibTorch_INCLUDE_DIR}" "${_api}")
  target_link_libraries(LibTorch::LibTorch INTERFACE "${LibTorch_CPU_LIBRARY}" "${LibTorch_C10_LIBRARY}")
endif()
