#include "profile/kernel_rules.hpp"

#include <algorithm>

namespace gpuprobe {
namespace {

/// Less than this between two figures is no reason to change a kernel.
constexpr double least_gain = 1.3;

struct KernelRule {
    const char* advice;
    /// Each # stands for the next entry.
    const char* evidence;
    /// As `Profile::find` takes them. With "1/" in front, the sentence has the inverse.
    Strings entries;
    /// It holds if that entry is `least_gain` times the other, or times 1 if there is no other.
    std::size_t larger = 0;
    std::optional<std::size_t> smaller{};
};

/// Of two with the same advice, the first that holds is given.
// clang-format off
std::vector<KernelRule> all_rules() {
    const std::string add = "atomic.rate space=global op=add type=u32 stride=1 ";
    const std::string padding = " op=load width=4 period=32 pad=1 strides=* most_affected_stride=";
    const std::string mma = "tensor.peak instruction=mma dtype=f16 shape=m16n8k16 heat_ms=0";
    return {
    {"Spread a warp's shared accesses over the banks.",
     "A load whose lanes all hit one bank takes # cycles instead of #.",
     {"shared.stride.cost op=load width=4 stride=32", "shared.stride.cost op=load width=4 stride=1"}, 0, 1},
    {"After you pad an array, check every access to it.",
     "With one word of padding after every 32, a stride of 32 is # times faster, but a stride of 31 is # times slower.",
     {"padding.cures" + padding + "32", "1/padding.harms" + padding + "31"}, 1},
    {"Coalesce global accesses.",
     "L2 serves sectors of #, and DRAM delivers # at a time, however few of those bytes a warp uses.",
     {"cache.sector level=l2", "cache.fetch level=dram"}},
    {"Keep the working set in L2.",
     "Up to #, a load takes # cycles, against # from DRAM. Reads reach # GB/s, against #.",
     {"cache.capacity level=l2 cache=ca carveout=0", "cache.latency level=l2 cache=ca carveout=0",
      "cache.latency level=dram cache=ca carveout=0", "bandwidth level=l2 op=read", "bandwidth level=dram op=read"}, 3, 4},
    {"Keep independent work in flight.",
     "To reach 90% of its rate, an SM needs # FMAs, # shared loads or # loads from L2 in flight, counted over all its warps.",
     {"hiding.in_flight work=alu", "hiding.in_flight work=shared", "hiding.in_flight work=global memory=l2"}},
    {"Reuse what you load.",
     "A kernel waits for DRAM unless it does # FP32 operations for each byte, or # with FP16 mma.",
     {"roofline.ridge dtype=f32", "roofline.ridge dtype=f16_mma"}},
    {"Reuse what you load.",
     "A kernel waits for DRAM unless it does # FP32 operations for each byte.",
     {"roofline.ridge dtype=f32"}},
    {"Multiply matrices on the tensor cores.",
     "In FP16, wgmma reaches # TFLOP/s and mma #, where FP32 FMAs reach #.",
     {"tensor.peak instruction=wgmma dtype=f16 shape=m64n256k16 heat_ms=0", mma, "roofline.peak dtype=f32"}, 0, 2},
    {"Multiply matrices on the tensor cores.",
     "In FP16, mma reaches # TFLOP/s, where FP32 FMAs reach #.",
     {mma, "roofline.peak dtype=f32"}, 0, 1},
    {"Add within the block before a global atomic.",
     "The GPU makes # billion coalesced adds a second, but only # billion to a single word.",
     {add + "lanes=1 words=own", add + "lanes=32 words=common"}, 0, 1},
    {"Synchronise in the narrowest scope that will do.",
     "__syncthreads() takes # cycles, __threadfence() # and grid.sync() #.",
     {"sync.latency primitive=block_sync", "sync.latency primitive=fence_gpu", "sync.latency primitive=grid_sync"}, 2, 0},
    {"Fuse short kernels, or launch them as a graph.",
     "A launch costs the host # microseconds in a stream, and # in a graph of 64 kernels.",
     {"launch.host_time method=stream argument_bytes=16", "launch.host_time method=graph argument_bytes=16"}, 0, 1}};
}
// clang-format on

std::optional<SheetRule> if_borne_out(const KernelRule& rule, const Profile& profile) {
    SheetRule given{rule.advice, rule.evidence, ""};
    Reals values;
    for (const std::string& name : rule.entries) {
        const bool is_inverse = name.starts_with("1/");
        const ProfileEntry* entry = profile.find(name.substr(is_inverse ? 2 : 0));
        if (entry == nullptr) {
            return std::nullopt;
        }
        values.push_back(is_inverse ? 1 / entry->fact.value : entry->fact.value);
        given.evidence.replace(given.evidence.find('#'), 1,
                               amount_text(values.back(), entry->fact.unit));
        given.probe = given.probe.empty() ? entry->probe : given.probe;
    }
    const bool holds =
        values[rule.larger] >= least_gain * (rule.smaller ? values[*rule.smaller] : 1);
    return holds ? std::optional(given) : std::nullopt;
}

}  // namespace

std::vector<SheetRule> kernel_rules(const Profile& profile) {
    std::vector<SheetRule> rules;
    for (const KernelRule& rule : all_rules()) {
        const std::optional<SheetRule> given = if_borne_out(rule, profile);
        if (given && std::ranges::count(rules, given->advice, &SheetRule::advice) == 0) {
            rules.push_back(*given);
        }
    }
    return rules;
}

}  // namespace gpuprobe
