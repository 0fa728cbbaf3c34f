# One library for each module. A module links only those above it.
function(mgc_module name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${name}/*.cpp")
  add_library(mgc_${name} STATIC ${sources})
  target_include_directories(mgc_${name} PRIVATE .
    PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" $<INSTALL_INTERFACE:include>)
  target_compile_features(mgc_${name} INTERFACE cxx_std_23)
  target_compile_definitions(mgc_${name} PRIVATE MGC_VERSION="${PROJECT_VERSION}")
  target_link_libraries(mgc_${name} ${ARGN})
  set_target_properties(mgc_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS mgc_${name} EXPORT mgc ARCHIVE DESTINATION lib COMPONENT mgc)
endfunction()

mgc_module(core PUBLIC fmt::fmt
           PRIVATE spdlog::spdlog_header_only TBB::tbb external::utf8proc external::xxhash)
mgc_module(io PUBLIC mgc_core nlohmann_json::nlohmann_json
           PRIVATE CURL::libcurl OpenSSL::Crypto ZLIB::ZLIB external::archive external::zip)
mgc_module(settings PUBLIC mgc_io)
mgc_module(audio PUBLIC mgc_io
           PRIVATE external::hwy external::mpg123 external::samplerate external::sndfile
                   external::soxr external::tag)
mgc_module(dsp PUBLIC mgc_audio PRIVATE LibTorch::LibTorch)
mgc_module(nn PUBLIC mgc_io PRIVATE LibTorch::LibTorch external::hwy external::lbfgs
                                  ${CMAKE_DL_LIBS})
mgc_module(data PUBLIC mgc_dsp mgc_settings)
mgc_module(encoders PUBLIC mgc_dsp mgc_nn PRIVATE LibTorch::LibTorch)
mgc_module(features PUBLIC mgc_data mgc_encoders PRIVATE LibTorch::LibTorch)
mgc_module(eval PUBLIC mgc_settings)
mgc_module(classifiers PUBLIC mgc_features mgc_eval
           PRIVATE LibTorch::LibTorch external::svm external::xgboost)
mgc_module(selftest PUBLIC mgc_classifiers PRIVATE LibTorch::LibTorch)
mgc_module(experiment PUBLIC mgc_classifiers)
mgc_module(prediction PUBLIC mgc_experiment)
mgc_module(report PUBLIC mgc_experiment)

# LibTorch's headers take most of the build, so the modules that need them share one parse.
add_library(mgc_torch_headers OBJECT "${PROJECT_SOURCE_DIR}/cmake/empty.cpp")
target_link_libraries(mgc_torch_headers PRIVATE LibTorch::LibTorch fmt::fmt)
target_compile_definitions(mgc_torch_headers PRIVATE MGC_VERSION="${PROJECT_VERSION}")
target_precompile_headers(mgc_torch_headers PRIVATE <ATen/ATen.h>)
foreach(module dsp nn encoders features classifiers selftest)
  target_precompile_headers(mgc_${module} REUSE_FROM mgc_torch_headers)
endforeach()
if(NOT MGC_BUILD_FUZZER)  # Clang 14 crashes on these loops under the sanitizers.
  set_source_files_properties(dsp/descriptors.cpp dsp/spectrum.cpp PROPERTIES COMPILE_OPTIONS -fopenmp-simd)
endif()
# Highway includes such a file again for each instruction set, so it must stand alone.
file(GLOB kernels nn/cpu/*.cpp audio/filter_table.cpp)
set_source_files_properties(${kernels} PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O3)

# Compiles in configs/NAME.csv, which has two columns, as NAME.inc: {"a", "b"}, ...
function(mgc_embed_table target name)
  set(table "${PROJECT_SOURCE_DIR}/configs/${name}.csv")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${table}")
  file(STRINGS "${table}" rows)
  list(POP_FRONT rows)
  list(TRANSFORM rows REPLACE "," "\", \"")
  list(TRANSFORM rows REPLACE "(.+)" "{\"\\1\"},")
  list(JOIN rows "\n" rows)
  file(CONFIGURE OUTPUT generated/${name}.inc CONTENT "${rows}\n")
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
endfunction()
mgc_embed_table(mgc_data gtzan_artists)
mgc_embed_table(mgc_data gtzan_fault_filtered)
mgc_embed_table(mgc_data paper_folds)
mgc_embed_table(mgc_encoders models)
