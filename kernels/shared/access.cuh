#pragma once

#include <cstdint>

#include "kernels/shared/launch.hpp"

namespace gpuprobe::kernels {

constexpr unsigned all_lanes = 0xffffffffU;

/// Makes every word hold its own address, so that a load yields the address of the next.
/// Returns the address of the first.
__device__ __forceinline__ std::uint32_t fill_with_addresses(int bytes) {
    extern __shared__ __align__(128) std::uint32_t words[];
    const auto base = static_cast<std::uint32_t>(__cvta_generic_to_shared(words));
    for (unsigned word = threadIdx.x; word < static_cast<unsigned>(bytes) / 4; word += blockDim.x) {
        words[word] = base + 4 * word;
    }
    __syncthreads();
    return base;
}

// Volatile in PTX as well as in C++, or ptxas would merge the accesses and narrow the wide ones.

template <int Width>
__device__ __forceinline__ std::uint32_t load(std::uint32_t address) {
    uint4 v;
    // NOLINTNEXTLINE(bugprone-branch-clone): it does not read the text of an asm
    if constexpr (Width == 1) {
        asm volatile("ld.volatile.shared.u8 %0, [%1];" : "=r"(v.x) : "r"(address) : "memory");
    } else if constexpr (Width == 2) {
        asm volatile("ld.volatile.shared.u16 %0, [%1];" : "=r"(v.x) : "r"(address) : "memory");
    } else if constexpr (Width == 4) {
        asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(v.x) : "r"(address) : "memory");
    } else if constexpr (Width == 8) {
        asm volatile("ld.volatile.shared.v2.u32 {%0, %1}, [%2];"
                     : "=r"(v.x), "=r"(v.y)
                     : "r"(address)
                     : "memory");
    } else {
        asm volatile("ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
                     : "r"(address)
                     : "memory");
    }
    return v.x;
}

template <int Width>
__device__ __forceinline__ void store(std::uint32_t address, uint4 v) {
    // NOLINTNEXTLINE(bugprone-branch-clone): it does not read the text of an asm
    if constexpr (Width == 1) {
        asm volatile("st.volatile.shared.u8 [%0], %1;" ::"r"(address), "r"(v.x) : "memory");
    } else if constexpr (Width == 2) {
        asm volatile("st.volatile.shared.u16 [%0], %1;" ::"r"(address), "r"(v.x) : "memory");
    } else if constexpr (Width == 4) {
        asm volatile("st.volatile.shared.u32 [%0], %1;" ::"r"(address), "r"(v.x) : "memory");
    } else if constexpr (Width == 8) {
        asm volatile("st.volatile.shared.v2.u32 [%0], {%1, %2};" ::"r"(address), "r"(v.x), "r"(v.y)
                     : "memory");
    } else {
        asm volatile("st.volatile.shared.v4.u32 [%0], {%1, %2, %3, %4};" ::"r"(address), "r"(v.x),
                     "r"(v.y), "r"(v.z), "r"(v.w)
                     : "memory");
    }
}

__device__ __forceinline__ uint4 load_matrices(std::uint32_t address) {
    uint4 v;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
                 : "r"(address)
                 : "memory");
    return v;
}

__device__ __forceinline__ void store_matrices([[maybe_unused]] std::uint32_t address,
                                               [[maybe_unused]] uint4 v) {
#if __CUDA_ARCH__ >= 900
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(address),
                 "r"(v.x), "r"(v.y), "r"(v.z), "r"(v.w)
                 : "memory");
#else
    __trap();  // the host does not ask
#endif
}

template <Instruction Op>
constexpr bool writes = Op == Instruction::store || Op == Instruction::stmatrix;

/// What a lane holds so that the words at each lane's address become `first`, `first` + 1 and so
/// on.
template <Instruction Op>
__device__ __forceinline__ uint4 counting_from(std::uint32_t first) {
    if constexpr (Op == Instruction::stmatrix) {
        // Register m of lane l is word l % 4 of row l / 4 of matrix m.
        const auto lane = static_cast<int>(threadIdx.x % 32);
        const auto word = [&](int matrix) {
            return __shfl_sync(all_lanes, first, 8 * matrix + lane / 4) + lane % 4;
        };
        return {word(0), word(1), word(2), word(3)};
    } else {
        return {first, first + 1, first + 2, first + 3};
    }
}

/// address | (value & zero) in one instruction. `zero` is a kernel argument, so the compiler must
/// wait for `value`.
__device__ __forceinline__ std::uint32_t link(std::uint32_t address, std::uint32_t value,
                                              std::uint32_t zero) {
    asm volatile("lop3.b32 %0, %0, %1, %2, 0xf8;" : "+r"(address) : "r"(value), "r"(zero));
    return address;
}

/// Whether what is loaded is the next address. One or two bytes cannot hold one.
template <Instruction Op, int Width>
constexpr bool is_direct = Op == Instruction::load && Width >= 4;

/// One step of a dependent chain: reads at `address` and gives it back, once the data has come.
template <Instruction Op, int Width>
__device__ __forceinline__ std::uint32_t step(std::uint32_t address, std::uint32_t zero) {
    if constexpr (is_direct<Op, Width>) {
        return load<Width>(address);
    } else if constexpr (Op != Instruction::ldmatrix) {
        return link(address, load<Width>(address), zero);
    } else {
        // ldmatrix hands a lane other lanes' rows, so its data cannot be the next address.
        return link(address, load_matrices(address).x, zero);
    }
}

/// The lane's address as shared memory tells it, for the checksum.
template <Instruction Op, int Width>
__device__ __forceinline__ std::uint32_t read_back(std::uint32_t address, std::uint32_t tag) {
    if constexpr (Width < 4) {
        // Any bit of the narrow access that is not as it should be spoils the address.
        constexpr std::uint32_t mask = (1U << 8 * Width) - 1;
        const std::uint32_t byte = address % 4;
        const std::uint32_t expected = writes<Op> ? address ^ tag : (address - byte) >> 8 * byte;
        return address ^ ((load<Width>(address) ^ expected) & mask);
    } else if constexpr (writes<Op>) {
        constexpr std::uint32_t last_word = Width / 4 - 1;
        return (load<4>(address + 4 * last_word) - last_word) ^ tag;
    } else if constexpr (Op == Instruction::ldmatrix) {
        // The first word of row r of matrix m arrives in register m of lane 4 r.
        const uint4 v = load_matrices(address);
        const unsigned lane = threadIdx.x % 32;
        const int holder = static_cast<int>(4 * (lane % 8));
        const uint4 row{__shfl_sync(all_lanes, v.x, holder), __shfl_sync(all_lanes, v.y, holder),
                        __shfl_sync(all_lanes, v.z, holder), __shfl_sync(all_lanes, v.w, holder)};
        const uint2 half = lane < 16 ? uint2{row.x, row.y} : uint2{row.z, row.w};
        return lane % 16 < 8 ? half.x : half.y;
    } else {
        return address;
    }
}

/// `rounds` x `accesses_per_round` accesses with many in flight. Stores write address ^ tag.
/// Returns the address once all are done; for loads it has passed through every one of them.
template <Instruction Op, int Width>
__device__ __forceinline__ std::uint32_t burst(std::uint32_t address, int rounds, std::uint32_t tag,
                                               std::uint32_t zero) {
    if constexpr (writes<Op>) {
        const uint4 value = counting_from<Op>(address ^ tag);
#pragma unroll 1
        for (int round = 0; round < rounds; ++round) {
#pragma unroll
            for (int i = 0; i < accesses_per_round; ++i) {
                if constexpr (Op == Instruction::stmatrix) {
                    store_matrices(address, value);
                } else {
                    store<Width>(address, value);
                }
            }
        }
        // Nothing waits for a store, but a load queues behind it.
        return link(address, load<(Width < 4 ? Width : 4)>(address), zero);
    } else {
        // Enough that the last warp on each scheduler still fills the pipeline.
        constexpr int chains = 8;
        std::uint32_t chain[chains];
#pragma unroll
        for (int i = 0; i < chains; ++i) {
            chain[i] = address + i * zero;  // ldmatrix cannot be volatile: keep its chains apart
        }
#pragma unroll 1
        for (int round = 0; round < rounds; ++round) {
#pragma unroll
            for (int i = 0; i < accesses_per_round; ++i) {
                chain[i % chains] = step<Op, Width>(chain[i % chains], zero);
            }
        }
        std::uint32_t sum = 0;
#pragma unroll
        for (const std::uint32_t end : chain) {
            sum += end;
        }
        return sum - (chains - 1) * address;
    }
}

__device__ __forceinline__ std::uint32_t warp_sum(std::uint32_t value) {
#pragma unroll
    for (int distance = 16; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(all_lanes, value, distance);
    }
    return value;
}

/// Calls `use.operator()<Op, Width>()` for the launch's instruction and width.
template <class Use>
cudaError_t with_instruction(const PatternLaunch& launch, Use use) {
    const auto with_width = [&]<Instruction Op>() {
        switch (launch.width_bytes) {
            case 1:
                return use.template operator()<Op, 1>();
            case 2:
                return use.template operator()<Op, 2>();
            case 4:
                return use.template operator()<Op, 4>();
            case 8:
                return use.template operator()<Op, 8>();
            case 16:
                return use.template operator()<Op, 16>();
            default:
                return cudaErrorInvalidValue;
        }
    };
    switch (launch.instruction) {
        case Instruction::load:
            return with_width.template operator()<Instruction::load>();
        case Instruction::store:
            return with_width.template operator()<Instruction::store>();
        case Instruction::ldmatrix:
            return use.template operator()<Instruction::ldmatrix, 16>();
        case Instruction::stmatrix:
            return use.template operator()<Instruction::stmatrix, 16>();
        case Instruction::linked_load:
            return use.template operator()<Instruction::linked_load, 4>();
    }
    return cudaErrorInvalidValue;
}

/// Launches `kernel(launch, arguments..., zero)` with a block alone on each SM.
template <class Kernel, class... Arguments>
cudaError_t start(Kernel kernel, const PatternLaunch& launch, int warps, Arguments... arguments) {
    const cudaError_t status = cudaFuncSetAttribute(
        kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, launch.shared_bytes);
    if (status != cudaSuccess) {
        return status;
    }
    kernel<<<launch.blocks, 32 * warps, launch.shared_bytes>>>(launch, arguments..., 0U);
    return cudaGetLastError();
}

}  // namespace gpuprobe::kernels
