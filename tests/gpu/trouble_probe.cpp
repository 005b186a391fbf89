#include "gpuprobe/gpuprobe.hpp"
#include "tests/gpu/trouble.hpp"

namespace gpuprobe {
namespace {

const Axis<std::string> kernel{"kernel", "", "which one", one_of({"fault", "spin"}), "fault"};

void measure(Bench& bench) {
    bench.device();
    constexpr std::uint64_t spin_ns = 30'000'000'000;
    cuda_check(bench.rows.first()[kernel] == "fault" ? kernels::launch_fault()
                                                     : kernels::launch_spin(spin_ns),
               "the test's launch");
    cuda_check(cudaDeviceSynchronize(), "the test's kernel");
}

const Registration registration{{
    .name = "trouble",
    .family = "test",
    .question = "Does a suite survive a kernel that faults, and one that overruns?",
    .reading = "",
    .columns = {kernel},
    .measure = measure,
    .analyse = [](Analysis& /*analysis*/) {},
}};

}  // namespace
}  // namespace gpuprobe
