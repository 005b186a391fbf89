set(COMMIT "")
if(EXISTS "${SOURCE}/.git")
  execute_process(COMMAND git -C "${SOURCE}" describe --always --dirty --abbrev=12 --exclude=*
                  OUTPUT_VARIABLE COMMIT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
file(CONFIGURE OUTPUT "${OUTPUT}" @ONLY CONTENT [[
#include "core/build_info.hpp"
const gpuprobe::BuildInfo& gpuprobe::build_info() {
    static const BuildInfo info{"@VERSION@", "@COMMIT@", "@NVCC@", "@ARCHITECTURES@"};
    return info;
}
]])
