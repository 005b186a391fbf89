#pragma once

#include <cstdint>

#include "kernels/shared/instructions.cuh"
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

template <Instruction Op>
constexpr bool loads_matrices = Op == Instruction::ldmatrix || Op == Instruction::ldmatrix_trans;
template <Instruction Op>
constexpr bool stores_matrices = Op == Instruction::stmatrix || Op == Instruction::stmatrix_trans;
template <Instruction Op>
constexpr bool transposes = Op == Instruction::ldmatrix_trans || Op == Instruction::stmatrix_trans;
template <Instruction Op>
constexpr bool writes = Op == Instruction::store || stores_matrices<Op> ||
                        Op == Instruction::atomic || Op == Instruction::copy;

/// Every lane runs a matrix instruction, also one that gives it no row.
template <Instruction Op>
__device__ __forceinline__ bool takes_part(std::int32_t offset) {
    return loads_matrices<Op> || stores_matrices<Op> || offset >= 0;
}

/// What a lane holds so that the words at each lane's address become `first`, `first` + 1 and so
/// on.
template <Instruction Op>
__device__ __forceinline__ uint4 counting_from(std::uint32_t first) {
    if constexpr (stores_matrices<Op>) {
        // Register m of lane l is word l % 4 of row l / 4 of matrix m.
        const auto lane = static_cast<int>(threadIdx.x % 32);
        const auto word = [&](int matrix) {
            return transposed_if<transposes<Op>>(
                __shfl_sync(all_lanes, first, 8 * matrix + lane / 4) + lane % 4);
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
    } else if constexpr (!loads_matrices<Op>) {
        return link(address, load<Width>(address), zero);
    } else {
        // ldmatrix hands a lane other lanes' rows, so its data cannot be the next address.
        return link(address, load_matrices<Width, transposes<Op>>(address).x, zero);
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
        constexpr std::uint32_t last_word = stores_matrices<Op> ? 3 : Width / 4 - 1;
        return (load<4>(address + 4 * last_word) - last_word) ^ tag;
    } else if constexpr (loads_matrices<Op>) {
        // The first word of row r of matrix m arrives in register m of lane 4 r.
        const uint4 v = load_matrices<Width, transposes<Op>>(address);
        const unsigned lane = threadIdx.x % 32;
        const int holder = static_cast<int>(4 * (lane % 8));
        const auto first_word = [&](std::uint32_t part) {
            return __shfl_sync(all_lanes, transposed_if<transposes<Op>>(part), holder);
        };
        const uint4 row{first_word(v.x), first_word(v.y), first_word(v.z), first_word(v.w)};
        const uint2 half = lane < 16 ? uint2{row.x, row.y} : uint2{row.z, row.w};
        return lane % 16 < 8 ? half.x : half.y;
    } else {
        return address;
    }
}

template <Instruction Op, int Width>
__device__ __forceinline__ void write(std::uint32_t address, uint4 value, const void* source) {
    if constexpr (stores_matrices<Op>) {
        store_matrices<Width, transposes<Op>>(address, value);
    } else if constexpr (Op == Instruction::atomic) {
        exchange<Width>(address, value);
    } else if constexpr (Op == Instruction::copy) {
        copy_async<Width>(address, source);
    } else {
        store<Width>(address, value);
    }
}

/// `rounds` x `accesses_per_round` accesses with many in flight. Stores write address ^ tag, which
/// a copy's `source` must hold. Returns the address once all are done; for loads it has passed
/// through every one of them.
template <Instruction Op, int Width>
__device__ __forceinline__ std::uint32_t burst(std::uint32_t address, int rounds, std::uint32_t tag,
                                               std::uint32_t zero, const void* source = nullptr) {
    if constexpr (writes<Op>) {
        const uint4 value = counting_from<Op>(address ^ tag);
        // ptxas would begin each turn of a loop of copies with three empty loads, which take time.
#pragma unroll(Op == Instruction::copy ? 64 : 1)
        for (int round = 0; round < rounds; ++round) {
#pragma unroll
            for (int i = 0; i < accesses_per_round; ++i) {
                write<Op, Width>(address, value, source);
            }
        }
        if constexpr (Op == Instruction::copy) {
            await_copies();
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
    const auto among = [&]<Instruction Op, int... Widths>() {
        cudaError_t status = cudaErrorInvalidValue;
        ((status = launch.width_bytes == Widths ? use.template operator()<Op, Widths>() : status),
         ...);
        return status;
    };
    switch (launch.instruction) {
        case Instruction::load:
            return among.template operator()<Instruction::load, 1, 2, 4, 8, 16>();
        case Instruction::store:
            return among.template operator()<Instruction::store, 1, 2, 4, 8, 16>();
        case Instruction::ldmatrix:
            return among.template operator()<Instruction::ldmatrix, 4, 8, 16>();
        case Instruction::linked_load:
            return among.template operator()<Instruction::linked_load, 4>();
        case Instruction::stmatrix:
            return among.template operator()<Instruction::stmatrix, 4, 8, 16>();
        case Instruction::ldmatrix_trans:
            return among.template operator()<Instruction::ldmatrix_trans, 4, 8, 16>();
        case Instruction::stmatrix_trans:
            return among.template operator()<Instruction::stmatrix_trans, 4, 8, 16>();
        case Instruction::atomic:
            return among.template operator()<Instruction::atomic, 4, 8>();
        case Instruction::copy:
            return among.template operator()<Instruction::copy, 4, 8, 16>();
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
