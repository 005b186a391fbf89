#include "checks/judge.hpp"
#include "cuda/gpu.hpp"
#include "gpuprobe/cuda/check.hpp"
#include "gpuprobe/probe.hpp"
#include "tests/gpu/trouble.hpp"

namespace gpuprobe {
namespace {

void measure(const Params& params, Gpu& gpu, Table& /*table*/) {
    gpu.use();
    constexpr std::uint64_t spin_ns = 30'000'000'000;
    cuda_check(
        params.word("kernel") == "fault" ? kernels::launch_fault() : kernels::launch_spin(spin_ns),
        "the test's launch");
    cuda_check(cudaDeviceSynchronize(), "the test's kernel");
}

Probe make_probe() {
    return {
        .name = "trouble",
        .family = "test",
        .question = "Does a suite survive a kernel that faults, and one that overruns?",
        .reading = "",
        .parameters = {{"kernel", Arity::one, WordDomain{{"fault", "spin"}}, "fault", "which one"}},
        .columns = {{"kernel", "", Role::axis, "", CellType::text}},
        .plan = every_combination,
        .measure = measure,
        .predict = [](const Params&, Table&) {},
        .calibrate = [](const Params&, Table&, Judge&) {},
        .explain = [](const Params&, Table&, Source) { return std::vector<Finding>{}; },
        .plot = [](const Params&, Source) { return Plot{.values = {}, .listed = {"kernel"}}; },
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
