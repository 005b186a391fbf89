#include "kernels/memory/stream.hpp"

#include "kernels/memory/checksum.cuh"

namespace gpuprobe::kernels {
namespace {

struct Vector {
    std::uint64_t low;
    std::uint64_t high;
};

__device__ __forceinline__ Vector vector_at(std::uint64_t index, std::uint32_t salt) {
    const auto pair = [&](std::uint64_t word) {
        return std::uint64_t{word_at(word + 1, salt)} << 32U | word_at(word, salt);
    };
    return {pair(4 * index), pair(4 * index + 2)};
}

template <Space Where>
__device__ __forceinline__ Vector load(std::uint64_t address) {
    Vector v{};
    if constexpr (Where == Space::shared) {
        asm volatile("ld.volatile.shared.v2.u64 {%0, %1}, [%2];"
                     : "=l"(v.low), "=l"(v.high)
                     : "r"(static_cast<unsigned>(address)));
        // NOLINTNEXTLINE(bugprone-branch-clone): it does not read the text of an asm
    } else if constexpr (Where == Space::l1) {
        asm volatile("ld.global.ca.v2.u64 {%0, %1}, [%2];"
                     : "=l"(v.low), "=l"(v.high)
                     : "l"(address));
    } else {
        asm volatile("ld.global.cg.v2.u64 {%0, %1}, [%2];"
                     : "=l"(v.low), "=l"(v.high)
                     : "l"(address));
    }
    return v;
}

template <Space Where>
__device__ __forceinline__ void store(std::uint64_t address, Vector v) {
    if constexpr (Where == Space::shared) {
        asm volatile("st.volatile.shared.v2.u64 [%2], {%0, %1};" ::"l"(v.low), "l"(v.high),
                     "r"(static_cast<unsigned>(address)));
    } else {
        asm volatile("st.global.cg.v2.u64 [%2], {%0, %1};" ::"l"(v.low), "l"(v.high), "l"(address));
    }
}

template <Space Where, StreamOp Op, int Vectors>
__global__ void __launch_bounds__(1024) memory_stream(Stream stream) {
    extern __shared__ Vector tile[];
    constexpr bool is_shared = Where == Space::shared;
    const std::uint64_t first = std::uint64_t{blockIdx.x} * blockDim.x * Vectors + threadIdx.x;
    const auto start_in = [&](const void* buffer) -> std::uint64_t {
        return is_shared ? __cvta_generic_to_shared(tile + threadIdx.x)
                         : __cvta_generic_to_global(buffer) + first * sizeof(Vector);
    };
    std::uint64_t from = start_in(stream.from);
    const std::uint64_t to = start_in(stream.to);
    const unsigned pitch = blockDim.x * sizeof(Vector);
    Vector held[Vectors];
    std::uint64_t sum = 0;
    const auto load_all = [&] {
#pragma unroll
        for (unsigned i = 0; i < Vectors; ++i) {
            held[i] = load<Where>(from + std::uint64_t{i} * pitch);
        }
#pragma unroll
        for (const Vector& vector : held) {
            sum += vector.low + vector.high;
        }
    };
    const auto store_all = [&] {
#pragma unroll
        for (unsigned i = 0; i < Vectors; ++i) {
            store<Where>(to + std::uint64_t{i} * pitch, held[i]);
        }
    };
#pragma unroll
    for (unsigned i = 0; i < Vectors; ++i) {
        held[i] = vector_at(first + std::uint64_t{i} * blockDim.x, stream.salt);
    }
    if constexpr (is_shared && Op == StreamOp::read) {
        store_all();
    }
    int iteration = 0;
#pragma unroll 1
    do {
        if constexpr (Op != StreamOp::write) {
            load_all();
            from += stream.zero;
        }
        if constexpr (Op != StreamOp::read) {
            store_all();
        }
    } while (++iteration < stream.iterations);
    if constexpr (is_shared && Op == StreamOp::write) {
        load_all();
    }
    if constexpr (is_shared || Op == StreamOp::read) {
        add_to_total(sum, stream.verifying, stream.total);
    }
}

using Kernel = void (*)(Stream);

template <StreamOp Op>
Kernel global_kernel(int vectors) {
    switch (vectors) {
        case 1:
            return memory_stream<Space::global, Op, 1>;
        case 2:
            return memory_stream<Space::global, Op, 2>;
        case 4:
            return memory_stream<Space::global, Op, 4>;
        default:
            return memory_stream<Space::global, Op, 8>;
    }
}

Kernel kernel_of(const Stream& stream) {
    const bool reads = stream.op == StreamOp::read;
    if (stream.space == Space::shared) {
        return reads ? memory_stream<Space::shared, StreamOp::read, 2>
                     : memory_stream<Space::shared, StreamOp::write, 2>;
    }
    if (stream.space == Space::l1) {
        return memory_stream<Space::l1, StreamOp::read, 2>;
    }
    if (stream.op == StreamOp::copy) {
        return global_kernel<StreamOp::copy>(stream.shape.vectors);
    }
    return reads ? global_kernel<StreamOp::read>(stream.shape.vectors)
                 : global_kernel<StreamOp::write>(stream.shape.vectors);
}

}  // namespace

cudaError_t launch_stream(const Stream& stream) {
    const std::uint64_t shared_bytes =
        stream.space == Space::shared ? stream.shape.tile_bytes() : 0;
    const dim3 grid(stream.blocks, stream.passes);
    kernel_of(stream)<<<grid, stream.shape.threads, shared_bytes>>>(stream);
    return cudaGetLastError();
}

}  // namespace gpuprobe::kernels
