#pragma once

#include "gpuprobe/timers.hpp"

/// A timed loop of nothing but FFMA, compiled as the probe runs. So it can have any length, and its
/// registers can be read and changed in the machine code.
namespace gpuprobe::snippet {

inline constexpr int fma_bytes = 16;

/// d = a b + c, by the numbers of the registers.
struct Fma {
    int d = 0;
    int a = 0;
    int b = 0;
    int c = 0;
    /// The operand is kept for the next instruction, which then need not read it again.
    bool reuses_a = false;
    bool reuses_b = false;

    bool operator==(const Fma&) const = default;
    /// As a disassembler writes it.
    [[nodiscard]] std::string text() const;
};

class FmaLoop {
  public:
    /// Each of `length` instructions adds 1 x 1 to the next of so many sums, which start at 1.
    struct Shape {
        int sums = 0;
        int length = 0;
    };

    /// For the GPU that is open, on several cores.
    static std::vector<FmaLoop> compiled(const Device& device, const std::vector<Shape>& shapes);
    /// With no GPU, for a compute capability such as 90.
    static std::vector<FmaLoop> compiled(int sm, const std::vector<Shape>& shapes);

    FmaLoop(Shape shape, std::string cubin);

    /// Those of the loop, from its machine code.
    [[nodiscard]] std::vector<Fma> instructions() const;
    /// A row's reason if the compiler made anything but a plain run of FFMA of it.
    [[nodiscard]] std::string obstacle() const;
    /// The registers in which the sums enter and leave the loop, rising.
    [[nodiscard]] std::vector<int> sum_registers() const;
    /// With other registers. The output stays right if each instruction adds to one of the sums the
    /// product of two that none changes.
    [[nodiscard]] FmaLoop rewritten(const std::function<Fma(std::size_t place)>& fma_at) const;

    /// Loads it into the GPU. It has one body, whichever is asked for, and takes up to 512 threads.
    [[nodiscard]] LoopKernel kernel() const;

  private:
    Shape shape_;
    std::string cubin_;
    std::vector<std::size_t> places_;  ///< of each FFMA in the cubin
};

}  // namespace gpuprobe::snippet
