#include "probes/compute/gemm_variants.hpp"

#include <algorithm>

#include "kernels/cutlass/gemms.hpp"
#include "probes/compute/compute_rows.hpp"

// cmake/Cutlass.cmake says which of CUTLASS's kernels this build has.
#ifdef GPUPROBE_WITH_SIMT
#define SIMT(kernel) kernels::kernel
#else
#define SIMT(kernel) nullptr
#endif
#ifdef GPUPROBE_WITH_MULTISTAGE
#define MULTISTAGE(kernel) kernels::kernel
#else
#define MULTISTAGE(kernel) nullptr
#endif
#ifdef GPUPROBE_WITH_SPECIALISED
#define SPECIALISED(kernel) kernels::kernel
#else
#define SPECIALISED(kernel) nullptr
#endif

namespace gpuprobe {

std::string GemmVariant::obstacle(const Device& device) const {
    const std::string why = least_sm == 90 ? needs_wgmma(device) : needs_sm(device, least_sm);
    return why.empty() && make == nullptr && maker != Maker::cublas
               ? "is not built for this architecture"
               : why;
}

bool built_with_cutlass() {
    return std::ranges::any_of(gemm_variants(), [](const GemmVariant& variant) {
        return variant.maker == GemmVariant::Maker::cutlass && variant.make != nullptr;
    });
}

const std::vector<GemmVariant>& gemm_variants() {
    using enum GemmVariant::Maker;
    using enum GemmVariant::Epilogue;
    static const std::vector<GemmVariant> variants{
        {"cublas", cublas},
        {"cutlass_64x64x32", cutlass, 2, "64x64x32/32x32x32", MULTISTAGE(multistage_64x64), 80},
        {"cutlass_128x128x32", cutlass, 2, "128x128x32/64x64x32", MULTISTAGE(multistage_128x128),
         80},
        {"cutlass_256x128x32", cutlass, 2, "256x128x32/64x64x32", MULTISTAGE(multistage_256x128),
         80},
        {"cutlass_tma_cooperative", cutlass, 2, "128x256x64", SPECIALISED(cooperative_128x256), 90},
        {"cutlass_tma_pingpong", cutlass, 2, "64x256x64", SPECIALISED(pingpong_64x256), 90},
        {"relu_fused", cutlass, 2, "128x128x32/64x64x32", MULTISTAGE(multistage_128x128_relu), 80,
         fused},
        {"relu_separate", cutlass, 2, "128x128x32/64x64x32", MULTISTAGE(multistage_128x128), 80,
         separate},
        {"fp32_cublas", cublas, 4},
        {"fp32_cutlass_simt", cutlass, 4, "128x128x8/32x64x8", SIMT(simt_128x128)},
        {"fp32_plain_tiled", gpuprobe, 4, "64x64x16/8x64x16", kernels::tiled_gemm}};
    return variants;
}

const GemmVariant& variant_at(const Table& table, std::size_t row) {
    const auto found =
        std::ranges::find(gemm_variants(), table.texts("variant")[row], &GemmVariant::name);
    return gemm_variants().at(found - gemm_variants().begin());
}

}  // namespace gpuprobe
