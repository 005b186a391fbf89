#pragma once

#include "kernels/compute/gemm.hpp"

/// CUTLASS's kernels. They are defined only in a build with GPUPROBE_CUTLASS.
namespace gpuprobe::kernels {

/// FP16 with FP32 sums, by mma.sync and three stages of cp.async: sm_80 and later.
ReadyGemm multistage_64x64(const Gemm& gemm);
ReadyGemm multistage_128x128(const Gemm& gemm);
ReadyGemm multistage_256x128(const Gemm& gemm);
ReadyGemm multistage_128x128_relu(const Gemm& gemm);

/// Likewise by wgmma, with a warp that only issues TMA copies: sm_90 alone.
ReadyGemm cooperative_128x256(const Gemm& gemm);
ReadyGemm pingpong_64x256(const Gemm& gemm);

/// FP32, without tensor cores.
ReadyGemm simt_128x128(const Gemm& gemm);

}  // namespace gpuprobe::kernels
