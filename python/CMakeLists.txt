find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3.1 CONFIG REQUIRED)

# With nanobind's back end in a package of its own, one build serves every Python from 3.10 on.
nanobind_add_module(mgc_python BACKEND_MODULE nanobind_backend BACKEND_PYPI nanobind_backend
  NB_SUPPRESS_WARNINGS NOMINSIZE bindings/module.cpp bindings/work.cpp)
target_compile_definitions(mgc_python PRIVATE MGC_VERSION="${PROJECT_VERSION}")
target_link_libraries(mgc_python PRIVATE mgc_commands LibTorch::LibTorch)
set(package "${PROJECT_BINARY_DIR}/python/mgc")
set_target_properties(mgc_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}")

# So PYTHONPATH=build/python serves without an installation.
file(GLOB files CONFIGURE_DEPENDS mgc/*.py mgc/*.pyi)
file(MAKE_DIRECTORY "${package}")
foreach(file IN LISTS files)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK "${file}" "${package}/${name}" SYMBOLIC)
endforeach()
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/configs" "${package}/mgc-presets" SYMBOLIC)

if(SKBUILD)
  # The C++ library of the machine that installs the wheel is older than GCC 16's.
  foreach(target mgc mgc_python)
    target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
    set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/../torch/lib")
  endforeach()
  install(TARGETS mgc mgc_python DESTINATION mgc COMPONENT wheel)
  install(DIRECTORY "${PROJECT_SOURCE_DIR}/configs/" DESTINATION mgc/mgc-presets COMPONENT wheel)
  install(FILES mgc_program.py DESTINATION . COMPONENT wheel)
endif()
