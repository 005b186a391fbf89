# For scripts/package.sh: a wheel of what GPUPROBE_BUILD holds already, with nothing compiled again.
cmake_minimum_required(VERSION 3.25)
project(gpuprobe_prebuilt NONE)
install(SCRIPT "${GPUPROBE_BUILD}/cmake_install.cmake" ALL_COMPONENTS)
