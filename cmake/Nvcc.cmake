# CMake looks for nvcc only on PATH. NVIDIA's installers, and scripts/setup.sh, put it elsewhere.
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_program(
    GPUPROBE_NVCC nvcc
    HINTS "${CMAKE_CURRENT_SOURCE_DIR}/.tools/env/bin"
    PATHS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda /opt/cuda
    PATH_SUFFIXES bin)
  if(NOT GPUPROBE_NVCC)
    message(FATAL_ERROR "No CUDA compiler was found. scripts/quickstart.sh gets one, or set CUDACXX.")
  endif()
  set(CMAKE_CUDA_COMPILER "${GPUPROBE_NVCC}" CACHE FILEPATH "The CUDA compiler")
endif()
