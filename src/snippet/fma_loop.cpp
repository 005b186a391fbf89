#include "gpuprobe/fma_loop.hpp"

#include <cstring>
#include <set>

#include "gpuprobe/parallel.hpp"
#include "gpuprobe/statistics.hpp"
#include "snippet/compile/assembler.hpp"
#include "snippet/compile/machine_code.hpp"
#include "snippet/loop_source.hpp"

namespace gpuprobe::snippet {
namespace {

/// An instruction's bytes. Their layout is the same from sm_70 on.
using Encoding = std::array<std::uint8_t, fma_bytes>;
constexpr unsigned fma_of_registers = 0x7223;  // under no predicate
constexpr std::size_t d_byte = 2;
constexpr std::size_t a_byte = 3;
constexpr std::size_t b_byte = 4;
constexpr std::size_t c_byte = 8;
constexpr std::size_t yield_byte = 13;
/// The scheduler stays with this warp, without which nothing is reused.
constexpr unsigned stay_bit = 0x20;
constexpr std::size_t reuse_byte = 15;
constexpr unsigned reuse_a_bit = 0x04;
constexpr unsigned reuse_b_bit = 0x08;
constexpr unsigned reuse_bits = 0x3c;
/// The loop's counter and its test may lie among the FFMA.
constexpr std::size_t most_others = 4;

Encoding encoding_at(const std::string& cubin, std::size_t place) {
    Encoding bytes{};
    std::memcpy(bytes.data(), cubin.data() + place, bytes.size());
    return bytes;
}

std::vector<FmaLoop> fma_loops(const Assembler& assembler,
                               const std::vector<FmaLoop::Shape>& shapes) {
    std::vector<Compiled> all(shapes.size());
    parallel_for(shapes.size(), 1, [&](std::size_t i) {
        all[i] = assembler.assemble(fma_module(shapes[i].sums, shapes[i].length));
    });
    return each(first_indices(all.size()), [&](std::size_t i) {
        if (all[i].code.empty()) {
            throw Error(
                Exit::broken, compile_cause,
                assembler.name() + " refused a loop of FMA: " + assembler_errors(all[i].log));
        }
        return FmaLoop(shapes[i], std::move(all[i].code));
    });
}

}  // namespace

std::string Fma::text() const {
    return fmt::format("FFMA R{}, R{}{}, R{}{}, R{}", d, a, reuses_a ? ".reuse" : "", b,
                       reuses_b ? ".reuse" : "", c);
}

std::vector<FmaLoop> FmaLoop::compiled(const Device& device, const std::vector<Shape>& shapes) {
    return fma_loops(Assembler::for_gpu(device), shapes);
}

std::vector<FmaLoop> FmaLoop::compiled(int sm, const std::vector<Shape>& shapes) {
    return fma_loops(Assembler(sm), shapes);
}

FmaLoop::FmaLoop(Shape shape, std::string cubin) : shape_(shape), cubin_(std::move(cubin)) {
    const std::string_view code = code_of(cubin_, loop_name(0));
    const std::size_t first = code.data() - cubin_.data();
    for (std::size_t place = first; place + fma_bytes <= first + code.size(); place += fma_bytes) {
        if (const Encoding bytes = encoding_at(cubin_, place);
            bytes[0] + 256U * bytes[1] == fma_of_registers) {
            places_.push_back(place);
        }
    }
}

std::vector<Fma> FmaLoop::instructions() const {
    return each(places_, [&](std::size_t place) {
        const Encoding bytes = encoding_at(cubin_, place);
        return Fma{bytes[d_byte],
                   bytes[a_byte],
                   bytes[b_byte],
                   bytes[c_byte],
                   (bytes[reuse_byte] & reuse_a_bit) != 0,
                   (bytes[reuse_byte] & reuse_b_bit) != 0};
    });
}

std::string FmaLoop::obstacle() const {
    const bool is_plain =
        std::ssize(places_) == shape_.length &&
        (places_.back() - places_.front()) / fma_bytes < places_.size() + most_others &&
        std::ssize(sum_registers()) == shape_.sums;
    return is_plain ? "" : not_applicable("the compiler made no plain run of FFMA of the loop");
}

std::vector<int> FmaLoop::sum_registers() const {
    std::set<int> entering;
    std::set<int> written;
    for (const Fma& fma : instructions()) {
        if (!written.contains(fma.c)) {
            entering.insert(fma.c);
        }
        written.insert(fma.d);
    }
    return {entering.begin(), entering.end()};
}

FmaLoop FmaLoop::rewritten(const std::function<Fma(std::size_t)>& fma_at) const {
    FmaLoop other = *this;
    for (std::size_t i = 0; i < places_.size(); ++i) {
        const Fma fma = fma_at(i);
        Encoding bytes = encoding_at(cubin_, places_[i]);
        const auto set = [&](std::size_t at, unsigned value) {
            bytes.at(at) = static_cast<std::uint8_t>(value);
        };
        set(d_byte, fma.d);
        set(a_byte, fma.a);
        set(b_byte, fma.b);
        set(c_byte, fma.c);
        set(yield_byte, bytes[yield_byte] | stay_bit);
        set(reuse_byte, (bytes[reuse_byte] & ~reuse_bits) | (fma.reuses_a ? reuse_a_bit : 0) |
                            (fma.reuses_b ? reuse_b_bit : 0));
        std::memcpy(other.cubin_.data() + places_[i], bytes.data(), bytes.size());
    }
    return other;
}

LoopKernel FmaLoop::kernel() const {
    const auto ones =
        on_device(std::vector<std::uint64_t>(warp_lanes, std::bit_cast<std::uint32_t>(1.0F)));
    const auto launch = [loaded = LoadedKernel(cubin_, loop_name(0)),
                         ones](const kernels::TimedLoop& loop) {
        LoopArguments own{.spans = loop.spans,
                          .results = loop.results,
                          .values = ones.get(),
                          .count = static_cast<std::uint32_t>(loop.count)};
        std::array<void*, 1> arguments{&own};
        loaded.allow_shared_bytes(loop.shared_bytes);
        loaded.launch({{static_cast<unsigned>(loop.blocks), 1, 1},
                       {static_cast<unsigned>(loop.threads), 1, 1},
                       loop.shared_bytes},
                      arguments);
        return cudaSuccess;
    };
    const auto expected = [shape = shape_](kernels::Body, int iterations) {
        return std::vector<std::uint64_t>(1, shape.sums + std::int64_t{shape.length} * iterations);
    };
    return {launch,
            [length = shape_.length](kernels::Body) { return kernels::BodyShape{1, length}; },
            expected};
}

}  // namespace gpuprobe::snippet
