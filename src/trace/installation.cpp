#include "trace/installation.hpp"

#include "formats/installed_files.hpp"
#include "gpuprobe/error.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

constexpr const char* sanitizer_file = "libsanitizer-public.so";

}  // namespace

TracerFiles find_tracer() {
    for (const fs::path& top : {own_folder(), own_folder().parent_path()}) {
        const fs::path folder = top / "lib/gpuprobe";
        TracerFiles files{folder / "libgpuprobe_tracer.so", folder / "patches.fatbin"};
        if (is_file(files.library) && is_file(files.patches)) {
            return files;
        }
    }
    throw Error(
        Exit::no_gpu, "no_tracer",
        "the tracer is not in " + (own_folder().parent_path() / "lib/gpuprobe").string() +
            "; install the whole package, or build where compute-sanitizer is installed, as "
            "scripts/quickstart.sh does");
}

std::string find_sanitizer(const std::string& program) {
    if (const fs::path named = environment_variable("GPUPROBE_SANITIZER"); !named.empty()) {
        for (const fs::path& file : {named, named / sanitizer_file}) {
            if (is_file(file)) {
                return fs::absolute(file);
            }
        }
        throw bad_input("GPUPROBE_SANITIZER names " + in_quotes(named.string()) +
                        ", which is neither " + sanitizer_file + " nor its folder");
    }
    Strings patterns{"compute-sanitizer/",
                     "lib/python3*/*-packages/nvidia/*/lib/",
                     "lib/python3*/*-packages/nvidia/*/compute-sanitizer/",
                     "lib/*/compute-sanitizer/",
                     "lib/*-linux-gnu/",
                     "lib/"};
    for (std::string& folder : patterns) {
        folder += sanitizer_file;
    }
    for (const fs::path& file : installed_files(patterns, {"compute-sanitizer", "nvcc", program})) {
        return file;
    }
    throw Error(Exit::no_gpu, "no_sanitizer",
                std::string("tracing needs NVIDIA's ") + sanitizer_file +
                    ", and none was found. It comes with the CUDA Toolkit, with `pip install "
                    "nvidia-cuda-sanitizer-api`, which gpuprobe's extra `trace` does, and with "
                    "`conda install -c conda-forge "
                    "cuda-sanitizer-api`. If it is elsewhere, set GPUPROBE_SANITIZER to it");
}

void require_no_other_tool() {
    for (const char* name : {"CUDA_INJECTION64_PATH", "NV_COMPUTE_PROFILER_PERFWORKS_DIR",
                             "NV_SANITIZER_INJECTION_PORT_BASE"}) {
        if (!environment_variable(name).empty()) {
            throw Error(Exit::bad_input, "other_tool",
                        std::string("another tool is attached already, since ") + name +
                            " is set, and CUDA takes only one; run the trace by itself");
        }
    }
}

}  // namespace gpuprobe
