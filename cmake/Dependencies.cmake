# Installed packages are used where they are found. The rest are fetched at pinned versions.
include(FetchContent)
find_package(Threads REQUIRED)
# For a project that asks for 3.25, Debian 12's CMake deprecates the library nvToolsExt, and stops
# if the toolkit has none. CUDA 13 has none, nor has a compiler fetched on its own.
set(least_cmake ${CMAKE_MINIMUM_REQUIRED_VERSION})
set(CMAKE_MINIMUM_REQUIRED_VERSION 3.24)
find_package(CUDAToolkit 12.0 REQUIRED)
set(CMAKE_MINIMUM_REQUIRED_VERSION ${least_cmake})
# For the scripts that compile with clang. In a conda environment it is not the folder above nvcc's.
set(GPUPROBE_CUDA_ROOT "${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT}" CACHE INTERNAL "The toolkit's folder")

set(INSTALL_GTEST OFF)
set(FMT_INSTALL OFF)

macro(gpuprobe_dependency name least_version repository tag)
  find_package(${name} ${least_version} CONFIG QUIET PATHS "${PROJECT_SOURCE_DIR}/.tools/env")
  if(NOT ${name}_FOUND)
    message(STATUS "${name} is not installed; fetching ${tag} from ${repository}")
    FetchContent_Declare(${name} GIT_REPOSITORY "${repository}" GIT_TAG "${tag}" GIT_SHALLOW ON SYSTEM)
    FetchContent_MakeAvailable(${name})
  endif()
endmacro()

gpuprobe_dependency(CLI11 2.1 https://github.com/CLIUtils/CLI11.git v2.4.2)
gpuprobe_dependency(nlohmann_json 3.10 https://github.com/nlohmann/json.git v3.11.3)
gpuprobe_dependency(fmt 8 https://github.com/fmtlib/fmt.git 10.2.1)
# Distributions ship fmt as a shared library, which a package could not count on, and as headers
# alone it is compiled again in every file. So what fmt::format calls is compiled once, here.
file(CONFIGURE OUTPUT generated/fmt.cpp CONTENT "#include <fmt/format.h>
std::string (*gpuprobe_vformat)(fmt::string_view, fmt::format_args) = fmt::vformat;\n")
add_library(gpuprobe_fmt STATIC "${PROJECT_BINARY_DIR}/generated/fmt.cpp")
target_link_libraries(gpuprobe_fmt PRIVATE fmt::fmt-header-only)
target_include_directories(gpuprobe_fmt SYSTEM INTERFACE
                           "$<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>")
# Without this, fmt 9 does not compile under nvcc as C++20.
target_compile_definitions(gpuprobe_fmt INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:FMT_USE_CONSTEXPR=1>")
if(GPUPROBE_TESTS)
  gpuprobe_dependency(GTest 1.11 https://github.com/google/googletest.git v1.14.0)
endif()
