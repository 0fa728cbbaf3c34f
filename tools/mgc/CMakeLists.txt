# The program and the Python module share the commands.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(mgc_commands STATIC ${sources})
target_compile_definitions(mgc_commands PRIVATE MGC_VERSION="${PROJECT_VERSION}" MGC_PRESETS="../share/mgc/configs")
target_include_directories(mgc_commands INTERFACE .)
target_link_libraries(mgc_commands PUBLIC mgc_prediction mgc_report PRIVATE mgc_selftest CLI11::CLI11)

add_executable(mgc main.cpp)
target_link_libraries(mgc PRIVATE mgc_commands)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/configs" "${PROJECT_BINARY_DIR}/mgc-presets" SYMBOLIC)
