#pragma once

#include "kernels/common/timed_loop.hpp"
#include "snippet/step.hpp"

/// Writes the PTX of a kernel that repeats a step, in the loop of kernels/common/timed_loop.cuh.
namespace gpuprobe::snippet {

/// How one step leads to the next.
enum class Link : std::uint8_t {
    plain,
    /// The result is written under a predicate that the compiler does not know to be true.
    guarded,
    /// %1 is the chain's value of a step before, so that every value has two uses.
    recycled,
    /// The value is taken apart and put together, which costs nothing and hides its range.
    repacked,
    /// The value goes through memory. This is never timed: it shows what one step is by itself.
    fenced,
    /// Likewise, and so do the other operands.
    isolated,
};

struct LoopShape {
    Link link = Link::plain;
    int chains = 1;
    int length = 1;
    /// After the loop comes work for the other pipes, so the compiler keeps the chain on one.
    bool is_pinned = false;
    /// Every other group of four warps runs one of these in place of the step.
    std::span<const Partner> partners{};
};

/// The kernel's one argument.
struct LoopArguments {
    kernels::Span* spans = nullptr;         ///< one for each block
    std::uint64_t* results = nullptr;       ///< %0 of each thread of a block
    const std::uint64_t* values = nullptr;  ///< of `loop_values`
    std::byte* scratch = nullptr;           ///< `scratch_bytes` for each block
    std::uint32_t count = 0;                ///< of iterations, after the one that loads the code
    std::uint32_t partner = 0;
    std::uint32_t partner_count = 0;
};

inline constexpr int most_loop_threads = 1024;
inline constexpr int scratch_bytes = 32 * most_loop_threads;

std::vector<std::uint64_t> loop_values(const Step& step);

/// A module whose kernels are called loop0, loop1 and so on.
std::string loop_module(const Step& step, const std::vector<LoopShape>& shapes);
std::string loop_name(std::size_t place);

/// A module of loop0 alone, of which each of `length` instructions adds 1 x 1 to the next of so
/// many sums. They start at 1, as all values must. Each thread of each block stores their total.
std::string fma_module(int sums, int length);

/// The shared loads and stores that the link adds to each step.
std::pair<int, int> fence_accesses(const Step& step, Link link);

}  // namespace gpuprobe::snippet

template <>
inline constexpr std::array gpuprobe::names_of<gpuprobe::snippet::Link>{
    "plain", "guarded", "recycled", "repacked", "fenced", "isolated"};
