#pragma once

#include "kernels/compute/gemm.hpp"
#include "probes/compute/compute.hpp"

namespace gpuprobe::compute {

/// One way to multiply.
struct GemmVariant {
    enum class Epilogue : std::uint8_t { none, fused, separate };

    std::string name;
    std::string tile{};  ///< the block's, and after a slash the warp's; none for cuBLAS
    /// Null for cuBLAS, and for what this build lacks.
    kernels::ReadyGemm (*make)(const kernels::Gemm&) = nullptr;
    int least_sm = 75;  ///< 90 is for wgmma, which later ones lack
    Epilogue epilogue = Epilogue::none;
    int element_bytes = name.starts_with("fp32") ? 4 : 2;
};

const std::vector<GemmVariant>& gemm_variants();
bool built_with_cutlass();

}  // namespace gpuprobe::compute
