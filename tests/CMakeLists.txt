if(MGC_BUILD_TESTS)
  find_package(GTest REQUIRED)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
  # The fuzzer's entry point is compiled here too, so that it cannot fall behind the readers.
  add_executable(mgc_tests ${sources} io/fuzzer.cpp)
  target_include_directories(mgc_tests PRIVATE .)
  target_link_libraries(mgc_tests PRIVATE mgc_report GTest::gmock GTest::gtest_main
                        LibTorch::LibTorch external::samplerate)

  add_library(mgc_stand_in MODULE stand_in/device.cpp stand_in/operations.cpp)
  target_link_libraries(mgc_stand_in PRIVATE LibTorch::LibTorch)
  set_target_properties(mgc_stand_in PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endif()

if(MGC_BUILD_FUZZER)
  add_executable(mgc_fuzzer io/fuzzer.cpp)
  target_link_libraries(mgc_fuzzer PRIVATE mgc_data mgc_eval)
  target_link_options(mgc_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
