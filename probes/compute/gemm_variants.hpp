#pragma once

#include <string>
#include <vector>

#include "gpuprobe/result.hpp"
#include "kernels/compute/gemm.hpp"

namespace gpuprobe {

/// One way to multiply.
struct GemmVariant {
    enum class Maker : std::uint8_t { cublas, cutlass, gpuprobe };
    enum class Epilogue : std::uint8_t { none, fused, separate };

    std::string name;
    Maker maker = Maker::cutlass;
    int element_bytes = 2;
    std::string tile{};  ///< the block's, and after a slash the warp's
    /// Null for cuBLAS, and for what this build lacks.
    kernels::ReadyGemm (*make)(const kernels::Gemm&) = nullptr;
    int least_sm = 75;  ///< 90 is for wgmma, which later ones lack
    Epilogue epilogue = Epilogue::none;

    [[nodiscard]] std::string dtype() const { return element_bytes == 2 ? "f16" : "f32"; }
    /// Why that GPU or this build cannot run it, or nothing.
    [[nodiscard]] std::string obstacle(const Device& device) const;
};

bool built_with_cutlass();

const std::vector<GemmVariant>& gemm_variants();
const GemmVariant& variant_at(const Table& table, std::size_t row);

}  // namespace gpuprobe
