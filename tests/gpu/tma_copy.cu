#include "tests/gpu/tma_copy.hpp"

namespace gpuprobe::kernels {
namespace {

constexpr unsigned page_bytes = 2048;

__global__ void tma_copy([[maybe_unused]] const __grid_constant__ CUtensorMap map,
                         [[maybe_unused]] TmaCopy copy, [[maybe_unused]] std::uint8_t* dump) {
#if __CUDA_ARCH__ >= 900
    extern __shared__ std::uint8_t memory[];
    __shared__ std::uint64_t arrived;
    const auto start = static_cast<unsigned>(__cvta_generic_to_shared(memory));
    const auto barrier = static_cast<unsigned>(__cvta_generic_to_shared(&arrived));
    const unsigned base = (start + page_bytes - 1) / page_bytes * page_bytes + copy.base_bytes;
    asm volatile(
        "mbarrier.init.shared::cta.b64 [%0], 1;"
        "fence.proxy.async;"
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier),
        "r"(copy.boxes * copy.box_bytes)
        : "memory");
    for (int box = 0; box < copy.boxes; ++box) {
        asm volatile(
            "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
            " [%0], [%1, {%2, %3}], [%4];" ::"r"(base + box * copy.box_stride_bytes),
            "l"(&map), "r"(box * copy.box_cols), "r"(0), "r"(barrier)
            : "memory");
    }
    unsigned done = 0;
    for (const long long deadline = clock64() + (1LL << 30); done == 0 && clock64() < deadline;) {
        asm volatile(
            "{ .reg .pred over;"
            "mbarrier.try_wait.parity.shared::cta.b64 over, [%1], 0;"
            "selp.u32 %0, 1, 0, over; }"
            : "=r"(done)
            : "r"(barrier)
            : "memory");
    }
    for (int byte = 0; byte < copy.dump_bytes; ++byte) {
        dump[byte] = memory[base - start + byte];
    }
#endif
}

}  // namespace

cudaError_t launch_tma_copy(const CUtensorMap& map, TmaCopy copy, std::uint8_t* dump) {
    tma_copy<<<1, 1, page_bytes + copy.base_bytes + copy.dump_bytes>>>(map, copy, dump);
    return cudaGetLastError();
}

}  // namespace gpuprobe::kernels
