cmake_minimum_required(VERSION 3.25)

set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug")
# cmake/Architectures.cmake chooses them, once nvcc is known.
set(CMAKE_CUDA_ARCHITECTURES OFF)
include(cmake/Nvcc.cmake)
project(gpuprobe VERSION 0.1.0 LANGUAGES CXX CUDA)

option(GPUPROBE_TESTS "Build the tests" ON)
option(GPUPROBE_CUTLASS "Build the probe gemm_tile_sweep, which takes some minutes more" OFF)
# On in the presets. A newer compiler's new warning should not stop the quick start.
option(GPUPROBE_WERROR "Treat warnings as errors" OFF)
option(GPUPROBE_QUICK "For a first look without a GPU: one architecture, no optimisation, no tracer" OFF)
if(GPUPROBE_QUICK)
  set(GPUPROBE_ARCHITECTURES compute_75)
  set(CMAKE_BUILD_TYPE Quick) # which has no flags
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# The tracer is a shared library of the same layers. Hidden symbols compile as they do in a program.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
if(CMAKE_VERSION VERSION_LESS 3.25.2) # Debian 12's does not know nvcc's flag for it
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Most of a file's time goes into the standard headers, which a unity build reads once.
option(GPUPROBE_UNITY "Compile the C++ files of each folder as one" ON)

find_program(GPUPROBE_CCACHE ccache)
if(GPUPROBE_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${GPUPROBE_CCACHE}")
endif()

include(cmake/Architectures.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)
include(cmake/Generated.cmake)

# scripts/check_layers.py holds the includes to the same order.
gpuprobe_layer(kernels STATIC kernels CUDA::cudart_static)
gpuprobe_layer(core STATIC src/core gpuprobe_fmt Threads::Threads)
gpuprobe_layer(model STATIC src/model gpuprobe_core)
gpuprobe_layer(checks STATIC src/checks gpuprobe_model)
gpuprobe_layer(cuda STATIC src/cuda gpuprobe_core gpuprobe_kernels ${CMAKE_DL_LIBS})
gpuprobe_layer(measure STATIC src/measure gpuprobe_model gpuprobe_cuda)
gpuprobe_layer(formats STATIC src/formats gpuprobe_checks nlohmann_json::nlohmann_json)
gpuprobe_layer(render STATIC src/render gpuprobe_formats)
gpuprobe_layer(trace STATIC src/trace gpuprobe_render)
gpuprobe_layer(snippet STATIC src/snippet gpuprobe_trace gpuprobe_measure)
gpuprobe_layer(compare STATIC src/compare gpuprobe_trace)
gpuprobe_layer(profile STATIC src/profile gpuprobe_render)
gpuprobe_layer(runner STATIC src/runner gpuprobe_compare gpuprobe_measure)
gpuprobe_layer(advise STATIC src/advise gpuprobe_runner)
gpuprobe_layer(cli OBJECT src/cli gpuprobe_advise gpuprobe_profile gpuprobe_snippet CLI11::CLI11)
# Nothing refers to a probe, so a static library would lose them all.
gpuprobe_layer(probes OBJECT probes gpuprobe_snippet)
# The tests link others in their place.
set_property(SOURCE src/cuda/devices.cpp probes/compute/gemm_variants.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

include(cmake/Cutlass.cmake)

gpuprobe_add_build_info(gpuprobe_core)
gpuprobe_embed_configs(gpuprobe_formats)
gpuprobe_embed_instructions(gpuprobe_probes)

add_executable(gpuprobe)
target_link_libraries(gpuprobe PRIVATE gpuprobe_cli gpuprobe_probes)
# Where the compiler has it, the C++ library goes into the program, so that older systems can run it.
# Its unused parts, and a static libgcc, would each ask for a newer glibc.
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libstdc++.a
                OUTPUT_VARIABLE static_library OUTPUT_STRIP_TRAILING_WHITESPACE)
if(IS_ABSOLUTE "${static_library}")
  set(GPUPROBE_STATIC_LIBRARY -static-libstdc++ LINKER:--gc-sections)
endif()
target_link_options(gpuprobe PRIVATE ${GPUPROBE_STATIC_LIBRARY})
if(GPUPROBE_QUICK)
  target_compile_definitions(gpuprobe_cuda PRIVATE GPUPROBE_QUICK)
else()
  include(cmake/Tracer.cmake)
endif()
include(cmake/Package.cmake)

if(GPUPROBE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
