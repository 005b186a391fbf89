set(GPUPROBE_ARCHITECTURES auto CACHE STRING
    "auto (this machine's GPUs, or release if it has none), release, or a list such as 80;90")

execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --list-gpu-code OUTPUT_VARIABLE nvcc_codes)
string(REGEX MATCHALL "[0-9]+" nvcc_codes "${nvcc_codes}")

set(architectures "${GPUPROBE_ARCHITECTURES}")
if(architectures STREQUAL "auto")
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE capabilities RESULT_VARIABLE status ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" architectures "${capabilities}")
  list(TRANSFORM architectures REPLACE "\\." "")
  list(REMOVE_DUPLICATES architectures)
  if(NOT status EQUAL 0 OR NOT architectures)
    set(architectures release)
  endif()
endif()
if(architectures STREQUAL "release")
  set(architectures 75 80 86 89 90 100 120)
endif()

set(CMAKE_CUDA_ARCHITECTURES "")
set(GPUPROBE_ARCHITECTURE_NAMES "")
foreach(architecture IN LISTS architectures)
  string(REGEX REPLACE "^sm_|\\." "" architecture "${architecture}")
  if(architecture IN_LIST nvcc_codes AND architecture GREATER_EQUAL 75)
    # No PTX: code that a driver compiled later would be timed without its SASS having been checked.
    # sm_90a runs on every sm_90 GPU, and adds wgmma.
    string(REGEX REPLACE "^90$" "90a" code "${architecture}")
    list(APPEND CMAKE_CUDA_ARCHITECTURES "${code}-real")
    list(APPEND GPUPROBE_ARCHITECTURE_NAMES "sm_${architecture}")
  else()
    message(WARNING "Leaving out sm_${architecture}: gpuprobe needs sm_75 or later, and "
                    "nvcc ${CMAKE_CUDA_COMPILER_VERSION} builds for ${nvcc_codes}.")
  endif()
endforeach()
if(NOT CMAKE_CUDA_ARCHITECTURES)
  message(FATAL_ERROR "No architecture is left to build for; set GPUPROBE_ARCHITECTURES.")
endif()
list(JOIN GPUPROBE_ARCHITECTURE_NAMES " " GPUPROBE_ARCHITECTURE_NAMES)
message(STATUS "Building for ${GPUPROBE_ARCHITECTURE_NAMES}")
