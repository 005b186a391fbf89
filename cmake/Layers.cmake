add_library(gpuprobe_options INTERFACE)
target_include_directories(gpuprobe_options INTERFACE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/src"
                                                      "${PROJECT_SOURCE_DIR}/include")
# The file prefix map keeps the builder's folder out of error messages.
target_compile_options(
  gpuprobe_options
  INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wconversion;-Wno-sign-conversion>"
            "$<$<COMPILE_LANGUAGE:CXX>:-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=>"
            "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
# --resume tells builds apart by it.
target_link_options(gpuprobe_options INTERFACE LINKER:--build-id)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 sees an overlapping copy in "text" + std::string (its bug 105651).
  target_compile_options(gpuprobe_options INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>")
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  # It takes any reference from a function that was given a temporary for one into that temporary.
  target_compile_options(gpuprobe_options INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-Wno-dangling-reference>")
endif()
# A tensor map is passed by value, and GCC would note that its version 4.5 did that differently.
target_compile_options(gpuprobe_options INTERFACE "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-psabi>")
if(GPUPROBE_WERROR)
  target_compile_options(gpuprobe_options INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-Werror>"
                                                    "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
endif()

# For what is no object file, which CMake 3.25 cannot ask nvcc for.
set(GPUPROBE_NVCC_COMMAND "${CMAKE_CUDA_COMPILER}" -std=c++20)
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND GPUPROBE_NVCC_COMMAND "-ccbin=${CMAKE_CUDA_HOST_COMPILER}")
endif()
if(GPUPROBE_WERROR)
  list(APPEND GPUPROBE_NVCC_COMMAND -Werror=all-warnings)
endif()

# So names in the unnamed namespaces of one folder, and in some layers of its subfolders, must differ.
function(gpuprobe_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${GPUPROBE_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    if(source MATCHES "([^/]+)/[^/]+\\.cpp$")
      set(group ${CMAKE_MATCH_1})
      # Probes have a namespace each and instantiate the same templates, so two halves do for them all.
      if(target STREQUAL "gpuprobe_probes" AND group STRLESS "memory")
        set(group first_half)
      elseif(target STREQUAL "gpuprobe_probes")
        set(group second_half)
      elseif(target MATCHES "^gpuprobe_(advise|render|snippet)$")
        set(group ${CMAKE_MATCH_1})
      endif()
      set_property(SOURCE "${source}" PROPERTY UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

# The library gpuprobe_NAME, of every source below FOLDER. Further arguments are what it uses.
function(gpuprobe_layer name kind folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cpp" "${folder}/*.cu")
  list(FILTER sources EXCLUDE REGEX "/kernels/cutlass/[^/]*$") # see Cutlass.cmake
  add_library(gpuprobe_${name} ${kind} ${sources})
  target_link_libraries(gpuprobe_${name} PUBLIC gpuprobe_options ${ARGN})
  gpuprobe_unite(gpuprobe_${name})
  if(GPUPROBE_QUICK AND NOT name STREQUAL "kernels")
    target_compile_options(gpuprobe_${name} PRIVATE -w -pipe $<$<CXX_COMPILER_ID:GNU>:-ffold-simple-inlines>)
  elseif(GPUPROBE_QUICK AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.9)
    target_compile_options(gpuprobe_kernels PRIVATE --Ofast-compile=max)
  endif()
  # These spend their time waiting for the GPU or a file, and so compile a third faster.
  if(name MATCHES "^(cli|cuda|measure|profile|render|runner|snippet)$")
    target_compile_options(gpuprobe_${name} PRIVATE "$<$<CONFIG:Release>:-O1>")
  endif()
endfunction()

# Of an installed file. conda-forge's compilers add their own folder, which no other machine has.
function(gpuprobe_remove_rpath file)
  install(CODE "file(RPATH_REMOVE FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${file}\")" COMPONENT program)
endfunction()
