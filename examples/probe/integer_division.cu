#include "gpuprobe/gpuprobe.hpp"
#include "kernels/common/timed_loop.cuh"

namespace gpuprobe::kernels {
namespace {

const Axis<int> bits{"bits", "bits", "of the integers", among({32, 64}), "32,64"};
const Metric latency = latency_metric("latency", "of a dependent division, with an OR and an add");

__host__ __device__ constexpr BodyShape shape_of(Body body) {
    return {.chains = 1, .length = body == Body::shorter ? 4 : 12};
}

/// The host runs the same steps, to check the kernel. The divisor is never zero.
template <class Word>
__host__ __device__ Word divide(Word x, Word dividend, int steps) {
    for (int step = 0; step < steps; ++step) {
        x = dividend / (x | 1U) + x;
    }
    return x;
}

/// The dividend is an argument, so that the compiler cannot work with its value.
template <class Word, Body Of>
__global__ void divide_chain(TimedLoop loop, Word dividend) {
    Word x = 1;
    time_loop(loop, [&] { x = divide(x, dividend, shape_of(Of).length); });
    store_result(loop, x);
}

template <class Word>
LoopKernel division(Word dividend) {
    const auto launch = [=](const TimedLoop& loop) {
        const auto chain = loop.body == Body::shorter ? divide_chain<Word, Body::shorter>
                                                      : divide_chain<Word, Body::longer>;
        return launch_blocks(chain, loop.blocks, loop.threads, loop.shared_bytes, loop, dividend);
    };
    const auto on_host = [=](Body body, int iterations) -> std::vector<std::uint64_t> {
        return {divide<Word>(1, dividend, iterations * shape_of(body).length)};
    };
    return {launch, shape_of, on_host};
}

void measure(Bench& bench) {
    LoopTimer timer(bench);
    timer.each_row([&](Row row) {
        timer.add_latency(row, row[bits] == 32 ? division(~0U) : division(~0UL),
                          store_in(row, latency));
    });
}

void analyse(Analysis& analysis) {
    analysis.expect("example.complete", present({latency}));
    // No GPU divides integers in one instruction: it takes several multiplications.
    analysis.expect("example.division_is_slow", at_least(latency, 20));
}

const Registration registration{{
    .name = "integer_division",
    .family = "example",
    .question = "What does it cost to divide by an integer that the compiler does not know?",
    .reading = "Hold it against the 4 cycles of a multiplication.",
    .columns = {bits, latency},
    .measure = measure,
    .analyse = analyse,
    .view = {.charts = {bars(latency)}},
}};

}  // namespace
}  // namespace gpuprobe::kernels
