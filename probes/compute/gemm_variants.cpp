#include "probes/compute/gemm_variants.hpp"

#include "kernels/cutlass/gemms.hpp"

// cmake/Cutlass.cmake says which groups of CUTLASS's kernels this build has.
#define IF_BUILT(group, kernel) (GPUPROBE_WITH_##group ? kernels::kernel : nullptr)

namespace gpuprobe::compute {

const std::vector<GemmVariant>& gemm_variants() {
    using enum GemmVariant::Epilogue;
    static const std::vector<GemmVariant> variants{
        {"cublas"},
        {"cutlass_64x64x32", "64x64x32/32x32x32", IF_BUILT(MULTISTAGE, multistage_64x64), 80},
        {"cutlass_128x128x32", "128x128x32/64x64x32", IF_BUILT(MULTISTAGE, multistage_128x128), 80},
        {"cutlass_256x128x32", "256x128x32/64x64x32", IF_BUILT(MULTISTAGE, multistage_256x128), 80},
        {"cutlass_tma_cooperative", "128x256x64", IF_BUILT(SPECIALISED, cooperative_128x256), 90},
        {"cutlass_tma_pingpong", "64x256x64", IF_BUILT(SPECIALISED, pingpong_64x256), 90},
        {"relu_fused", "128x128x32/64x64x32", IF_BUILT(MULTISTAGE, multistage_128x128_relu), 80,
         fused},
        {"relu_separate", "128x128x32/64x64x32", IF_BUILT(MULTISTAGE, multistage_128x128), 80,
         separate},
        {"fp32_cublas"},
        {"fp32_cutlass_simt", "128x128x8/32x64x8", IF_BUILT(SIMT, simt_128x128)},
        {"fp32_plain_tiled", "64x64x16/8x64x16", kernels::tiled_gemm},
        {"fp32_pipelined", "128x128x16/32x64x16", kernels::pipelined_gemm}};
    return variants;
}

bool built_with_cutlass() {
    return std::ranges::any_of(gemm_variants(), [](const GemmVariant& variant) {
        return variant.make != nullptr && variant.name.find("cutlass") != std::string::npos;
    });
}

}  // namespace gpuprobe::compute
