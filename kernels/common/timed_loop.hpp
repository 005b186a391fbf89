#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

/// What the kernels that time themselves have in common.
namespace gpuprobe::kernels {

struct alignas(16) Stamp {
    std::uint64_t cycles;
    std::uint64_t ns;
};

/// When and where a block did its work.
struct Span {
    Stamp start;
    Stamp end;
    std::uint32_t sm;
};

/// What an iteration holds. Two chains of different lengths, run for as many iterations, cancel the
/// loop's cost as well as the timer's. `wide` has enough independent work to fill the pipeline.
enum class Body : std::uint8_t { shorter, longer, wide };

struct BodyShape {
    int chains;
    int length;  ///< of each
};

/// Each block runs one iteration to load the code, and then times `count` more.
struct TimedLoop {
    Body body = Body::wide;
    int blocks = 0;
    int threads = 0;
    int shared_bytes = 0;  ///< all that a block can have leaves it alone on its SM
    int count = 0;
    Span* spans = nullptr;             ///< one for each block
    std::uint64_t* results = nullptr;  ///< one for each thread
};

/// Folds a thread's values into its result.
__host__ __device__ constexpr std::uint64_t folded(std::uint64_t result, std::uint64_t value) {
    return result * 0x9E3779B1U + value;
}

inline constexpr int stamped_sms = 16;

/// Reads both clocks on those of the first `stamped_sms` SMs that get a block. Two such launches
/// give the clock that any kernel between them ran at.
cudaError_t launch_stamps(int sms, Stamp* stamps);

}  // namespace gpuprobe::kernels
