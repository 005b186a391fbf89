#pragma once

#include "kernels/compute/staging.hpp"
#include "probes/compute/compute.hpp"

/// The columns of async_copy, which its measuring and its analysis share.
namespace gpuprobe::compute::async_copy {

struct CopyMethod {
    std::string name;
    kernels::Method method;
    int box_shift = 7;  ///< its boxes are 2 to this power bytes wide, and swizzled up to 128
};

inline const std::vector<CopyMethod> methods{{"plain", kernels::Method::plain},
                                             {"cp_async", kernels::Method::cp_async},
                                             {"tma_bulk", kernels::Method::tma_bulk},
                                             {"tma_2d", kernels::Method::tma_2d, 9},
                                             {"tma_2d_swizzled", kernels::Method::tma_2d},
                                             {"tma_2d_swizzled_64", kernels::Method::tma_2d, 6},
                                             {"tma_2d_swizzled_32", kernels::Method::tma_2d, 5}};

inline const Axis<std::string> method(
    "method", "",
    "how a tile gets into shared memory; tma_2d takes boxes 512 bytes wide, "
    "or if swizzled 128, 64 or 32",
    one_of(each(methods, &CopyMethod::name)));
inline const Axis<int> tile("tile_bytes", "bytes", "of one stage",
                            between(1 << 10, 256 << 10, 1 << 10), "1KiB..32KiB:x2");
inline const Axis<int> stages("stages", "tiles", "that each block holds; plain has only 1",
                              between(1, kernels::most_stages),
                              unless_given("1,2,4 as far as they fit"));
/// It is a column only where it is given, so that other runs keep their rows' names.
inline const Axis<int> blocks("blocks_per_sm", "blocks", "of 256 threads on each SM", between(1, 4),
                              unless_given("1"));
inline const Param<int> fmas("fmas_per_word",
                             "the arithmetic on each 4 bytes of a tile, for overlapped_gb_per_s",
                             between(kernels::fmas_per_round, 512, kernels::fmas_per_round),
                             unless_given("32"));
inline const Param<std::string> source("overlapped_from", "where those tiles come from",
                                       one_of({"l2", "dram"}), unless_given("l2"));

inline const Metric rate = bandwidth_metric("", "from DRAM", 0.04);
inline const Metric l2_rate = bandwidth_metric("l2_", "from a set of tiles that L2 holds", 0.1);
inline const Metric overlapped =
    bandwidth_metric("overlapped_", "with arithmetic on each tile while later ones arrive", 0.05);
inline const Measured compute_rate("compute_gb_per_s", "GB/s", "of that arithmetic with no copies");
inline const Derived busy_share("share_of_compute", "",
                                "overlapped_gb_per_s over that; at 1 the copies are hidden");
inline const Metric latency =
    latency_metric("latency",
                   "of a lone tile from DRAM: a whole turn, with its barrier; boxes of 64 or 32 "
                   "bytes find some sectors already fetched");
inline const Metric from_l2 = latency_metric("l2_latency", "the same from L2");
inline const Measured read_rate("read_gb_per_s", "GB/s",
                                "of a plain read into registers by many blocks, in the same run");
inline const Derived share("share_of_read", "", "gb_per_s over that");

inline Formula blocks_in(const Params& params) {
    return params.has(blocks) ? Formula(blocks) : Formula(1);
}

inline int fmas_in(const Params& params) {
    return params.has(fmas) ? params[fmas] : 32;
}

inline bool overlaps_dram(const Params& params) {
    return params.has(source) && params[source] == "dram";
}

/// Those axes, after that of the blocks if the run has it.
inline Strings with_blocks(const Params& params, Strings axes) {
    axes.insert(axes.begin(), params.has(blocks) ? 1 : 0, blocks.name);
    return axes;
}

void measure(Bench& bench);

}  // namespace gpuprobe::compute::async_copy
