file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(mgc ${sources})
target_compile_definitions(mgc PRIVATE MGC_VERSION="${PROJECT_VERSION}")
target_link_libraries(mgc PRIVATE mgc_experiment mgc_report CLI11::CLI11)
