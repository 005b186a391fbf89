# Programs to trace, and machine code to read, all in one folder.
set(traced_folder "${CMAKE_CURRENT_BINARY_DIR}/traced")
add_custom_command(
  OUTPUT "${traced_folder}/sample.cubin"
  COMMAND "${CMAKE_COMMAND}" -E make_directory "${traced_folder}"
  COMMAND ${GPUPROBE_NVCC_COMMAND} --cubin -lineinfo -arch=sm_90a "${CMAKE_CURRENT_SOURCE_DIR}/trace/sample.cu"
          -o "${traced_folder}/sample.cubin"
  DEPENDS trace/sample.cu VERBATIM)
add_custom_target(gpuprobe_traced DEPENDS "${traced_folder}/sample.cubin")

function(gpuprobe_traced_program name source)
  add_executable(gpuprobe_${name} ${source})
  set_target_properties(gpuprobe_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY "${traced_folder}")
  target_link_libraries(gpuprobe_${name} PRIVATE gpuprobe_options)
  target_compile_options(gpuprobe_${name} PRIVATE ${ARGN})
  add_dependencies(gpuprobe_traced gpuprobe_${name})
endfunction()

gpuprobe_traced_program(accesses gpu/traced/accesses.cu)
gpuprobe_traced_program(launches gpu/traced/launches.cu)
gpuprobe_traced_program(arrays gpu/traced/arrays.cu -lineinfo)
gpuprobe_traced_program(plain_kernels ../examples/plain_kernels.cu -lineinfo)
gpuprobe_traced_program(conflicts ../examples/conflicts.cu -lineinfo)
gpuprobe_traced_program(padded ../examples/conflicts.cu -lineinfo -DPAD=1)

if(TARGET gpuprobe_tracer)
  add_library(gpuprobe_stand_in_sanitizer SHARED support/stand_in_sanitizer.cpp)
  set_target_properties(gpuprobe_stand_in_sanitizer PROPERTIES OUTPUT_NAME sanitizer-public CXX_VISIBILITY_PRESET default
                                                               LIBRARY_OUTPUT_DIRECTORY "${traced_folder}")
  target_include_directories(gpuprobe_stand_in_sanitizer SYSTEM PRIVATE "${GPUPROBE_SANITIZER_INCLUDE}"
                                                                        ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(gpuprobe_stand_in_sanitizer PRIVATE gpuprobe_options Threads::Threads ${CMAKE_DL_LIBS})
  # It answers to the driver's name too.
  set_target_properties(gpuprobe_stand_in_sanitizer PROPERTIES NO_SONAME ON)
  target_link_options(gpuprobe_stand_in_sanitizer PRIVATE LINKER:-soname,libcuda.so.1)
  file(MAKE_DIRECTORY "${traced_folder}")
  file(CREATE_LINK libsanitizer-public.so "${traced_folder}/libcuda.so.1" SYMBOLIC)
  # The program's main is the library's.
  file(CONFIGURE OUTPUT empty.cpp CONTENT "extern int nothing;\n")
  gpuprobe_traced_program(stand_in "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
  target_link_libraries(gpuprobe_stand_in PRIVATE gpuprobe_stand_in_sanitizer)
endif()
