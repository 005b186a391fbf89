# What `gpuprobe trace` loads into a program: a library, and the patches for its kernels. Both need
# the headers of NVIDIA's Sanitizer API, and nothing else in gpuprobe needs them.
get_filename_component(toolkit "${CUDAToolkit_BIN_DIR}" DIRECTORY)
find_path(GPUPROBE_SANITIZER_INCLUDE sanitizer_patching.h
          HINTS "${toolkit}" "${PROJECT_SOURCE_DIR}/.tools/env" ENV CONDA_PREFIX
          PATH_SUFFIXES compute-sanitizer/include include)
set(tracer_architectures ${CMAKE_CUDA_ARCHITECTURES})
list(FILTER tracer_architectures INCLUDE REGEX "-real$") # a patch cannot be PTX
if(NOT GPUPROBE_SANITIZER_INCLUDE OR NOT tracer_architectures)
  message(STATUS "gpuprobe trace is not built: it needs compute-sanitizer's headers, and an nvcc that knows the GPU")
  return()
endif()

# The program looks for them in lib/gpuprobe, below its own folder or beside it.
set(tracer_folder "${PROJECT_BINARY_DIR}/lib/gpuprobe")
set(patches "${tracer_folder}/patches.fatbin")
list(TRANSFORM tracer_architectures REPLACE "^([0-9]+).*" "-gencode=arch=compute_\\1,code=sm_\\1")
add_custom_command(
  OUTPUT "${patches}"
  COMMAND "${CMAKE_COMMAND}" -E make_directory "${tracer_folder}"
  COMMAND ${GPUPROBE_NVCC_COMMAND} --fatbin --compile-as-tools-patch
          ${tracer_architectures}  "-I${PROJECT_SOURCE_DIR}"
          -isystem "${GPUPROBE_SANITIZER_INCLUDE}" "${PROJECT_SOURCE_DIR}/tracer/patches.cu" -o "${patches}"
  DEPENDS tracer/patches.cu tracer/ring.hpp
  COMMAND_EXPAND_LISTS VERBATIM)

file(GLOB tracer_sources CONFIGURE_DEPENDS "tracer/*.cpp")
add_library(gpuprobe_tracer MODULE ${tracer_sources} "${patches}")
gpuprobe_unite(gpuprobe_tracer)
set_target_properties(gpuprobe_tracer PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${tracer_folder}")
target_include_directories(gpuprobe_tracer SYSTEM PRIVATE "${GPUPROBE_SANITIZER_INCLUDE}" ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(gpuprobe_tracer PRIVATE gpuprobe_trace ${CMAKE_DL_LIBS})
# It shares no symbol with the program, whose C++ library may be another one. It stays loaded for its
# thread and its exit handler.
target_link_options(gpuprobe_tracer PRIVATE "LINKER:--version-script=${PROJECT_SOURCE_DIR}/tracer/exports.map"
                    LINKER:--no-undefined,-z,nodelete ${GPUPROBE_STATIC_LIBRARY})
add_dependencies(gpuprobe gpuprobe_tracer)

install(TARGETS gpuprobe_tracer DESTINATION lib/gpuprobe COMPONENT program)
gpuprobe_remove_rpath(lib/gpuprobe/libgpuprobe_tracer.so)
install(FILES "${patches}" DESTINATION lib/gpuprobe COMPONENT program)
