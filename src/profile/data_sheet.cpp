#include "profile/data_sheet.hpp"

#include <algorithm>

#include "gpuprobe/rows.hpp"
#include "gpuprobe/text.hpp"
#include "profile/kernel_rules.hpp"
#include "render/terminal/view.hpp"

namespace gpuprobe {
namespace {

/// The entry is as `Profile::find` takes it. The unit is the entry's, unless one is given.
SheetLine wanted(const char* label, const char* entry, const char* unit = "") {
    return {"", label, unit, entry};
}

SheetLine in_box(const char* part, const char* label, const char* entry) {
    return {part, label, "", entry};
}

/// In place of an entry: what the driver says.
constexpr const char* driver_memory = "gpu.memory_bytes";
constexpr const char* driver_l2 = "gpu.l2_bytes";
constexpr const char* driver_sms = "gpu.sms";
constexpr const char* unitless = "-";

// clang-format off
std::vector<SheetSection> all_sections() {
    return {
    {"Memory hierarchy",
     "A latency is that of one dependent load, and a bandwidth that of the whole GPU. L1 and shared memory "
     "divide one array, so each size is the most that it can have. The sizes of L2 and DRAM are the driver's.", {
        in_box("Shared memory", "size", "occupancy.limit resource=shared"),
        in_box("Shared memory", "latency", "shared.stride.latency op=load width=4 stride=1"),
        in_box("Shared memory", "read", "bandwidth level=shared op=read"),
        in_box("L1", "size", "cache.capacity level=l1 cache=ca carveout=0"),
        in_box("L1", "latency", "cache.latency level=l1 cache=ca carveout=0"),
        in_box("L1", "read", "bandwidth level=l1 op=read"),
        in_box("Constant cache", "size", "constant.capacity level=1"),
        in_box("Constant cache", "latency", "constant.cost level=1"),
        in_box("Constant cache", "miss latency", "constant.cost level=2"),
        in_box("L2", "size", driver_l2),
        in_box("L2", "latency", "cache.latency level=l2 cache=ca carveout=0"),
        in_box("L2", "size at that latency", "cache.capacity level=l2 cache=ca carveout=0"),
        in_box("L2", "far half's latency", "cache.latency level=far_l2 cache=ca carveout=0"),
        in_box("L2", "read", "bandwidth level=l2 op=read"),
        in_box("L2", "write", "bandwidth level=l2 op=write"),
        in_box("DRAM", "size", driver_memory),
        in_box("DRAM", "latency", "cache.latency level=dram cache=ca carveout=0"),
        in_box("DRAM", "read", "bandwidth level=dram op=read"),
        in_box("DRAM", "write", "bandwidth level=dram op=write"),
        in_box("DRAM", "copy", "bandwidth level=dram op=copy"),
        in_box("Host", "upload, pinned", "host.bandwidth host_memory=pinned direction=to_device bytes=*"),
        in_box("Host", "download, pinned", "host.bandwidth host_memory=pinned direction=to_host bytes=*"),
        in_box("Host", "upload, pageable", "host.bandwidth host_memory=pageable direction=to_device bytes=*")}},
    {"Compute peaks",
     "A percentage is of the limit for each cycle. The clock falls under heavy work, and TFLOP/s fall with it.", {
        wanted("FP64 FMA", "roofline.peak dtype=f64"),
        wanted("FP32 FMA", "roofline.peak dtype=f32"),
        wanted("TF32 mma", "tensor.peak instruction=mma dtype=tf32 shape=m16n8k8 heat_ms=0"),
        wanted("FP16 mma", "tensor.peak instruction=mma dtype=f16 shape=m16n8k16 heat_ms=0"),
        wanted("INT8 mma", "tensor.peak instruction=mma dtype=s8 shape=m16n8k32 heat_ms=0", "TOP/s"),
        wanted("TF32 wgmma", "tensor.peak instruction=wgmma dtype=tf32 shape=m64n256k8 heat_ms=0"),
        wanted("FP16 wgmma", "tensor.peak instruction=wgmma dtype=f16 shape=m64n256k16 heat_ms=0"),
        wanted("FP8 wgmma", "tensor.peak instruction=wgmma dtype=e4m3 shape=m64n256k32 heat_ms=0"),
        wanted("Sparse FP16 wgmma", "tensor.peak instruction=wgmma_sparse dtype=f16 shape=m64n256k32 heat_ms=0"),
        wanted("cuBLAS FP16, 4096^3", "gemm.rate m=4096 n=4096 k=4096 variant=cublas heat_ms=0")}},
    {"Launching", "The host's times belong to the machine more than to the GPU.", {
        wanted("In a stream, GPU time", "launch.gpu_time method=stream argument_bytes=16"),
        wanted("In a stream, host time", "launch.host_time method=stream argument_bytes=16"),
        wanted("In a graph, GPU time", "launch.gpu_time method=graph argument_bytes=16"),
        wanted("Dependent launch, GPU time", "launch.gpu_time method=dependent argument_bytes=16"),
        wanted("Launch and wait", "launch.round_trip method=stream argument_bytes=16"),
        wanted("Small copy to the GPU", "host.copy_time host_memory=pinned direction=to_device bytes=*")}},
    {"Synchronisation", "__threadfence(), and cluster.sync() which includes one, can differ much between models of one architecture.", {
        wanted("__syncthreads()", "sync.latency primitive=block_sync"),
        wanted("mbarrier", "sync.latency primitive=mbarrier"),
        wanted("Relaxed cluster barrier", "sync.latency primitive=cluster_barrier_relaxed cluster_blocks=2"),
        wanted("cluster.sync()", "sync.latency primitive=cluster_sync cluster_blocks=2"),
        wanted("grid.sync()", "sync.latency primitive=grid_sync"),
        wanted("__threadfence()", "sync.latency primitive=fence_gpu"),
        wanted("Shared atomic add", "atomic.latency space=shared op=add type=u32 lanes=1 stride=1 words=own"),
        wanted("Global atomic add", "atomic.latency space=global op=add type=u32 lanes=1 stride=1 words=own"),
        wanted("Another block's shared memory", "cluster.latency target=remote cluster_blocks=2")}},
    {"The SM and its occupancy", "", {
        wanted("SMs", driver_sms, unitless),
        wanted("Clock", "sm.clock"),
        wanted("Warp schedulers", "sm.schedulers warps=*", unitless),
        wanted("Most resident warps", "occupancy.limit resource=warps", unitless),
        wanted("Most resident blocks", "occupancy.limit resource=blocks", unitless),
        wanted("Registers", "occupancy.limit resource=registers", unitless),
        wanted("A thread's registers round to", "occupancy.unit resource=registers", unitless),
        wanted("Shared memory rounds to", "occupancy.unit resource=shared"),
        wanted("Reserved for each block", "occupancy.reserved resource=shared")}},
    {"Instructions", "", {
        wanted("FP32 FMA latency", "instruction.latency instruction=fp32_fma"),
        wanted("FP64 FMA latency", "instruction.latency instruction=fp64_fma"),
        wanted("Shuffle latency", "instruction.latency instruction=shuffle"),
        wanted("FP32 division latency", "form.latency form=div.rn.f32"),
        wanted("Slowdown of 32 divergent paths", "branch.slowdown paths=32"),
        wanted("Largest loop at full speed", "instruction_cache.unrolling warps=*"),
        wanted("Warps to hide FMA latency", "hiding.warps work=alu chains=1", unitless),
        wanted("Warps to hide shared latency", "hiding.warps work=shared chains=1", unitless)}},
    {"Access patterns", "The times of shared loads and ldmatrix are from one to the next on a busy SM.", {
        wanted("Shared load, no conflict", "shared.stride.cost op=load width=4 stride=1"),
        wanted("Shared load, all one bank", "shared.stride.cost op=load width=4 stride=32"),
        wanted("Latency added by a conflict", "shared.latency.per_bank_pass op=load width=4"),
        wanted("ldmatrix.x4, no conflict", "ldmatrix.cost op=ldmatrix.x4 pitch=144"),
        wanted("ldmatrix.x4, 128-byte rows", "ldmatrix.cost op=ldmatrix.x4 pitch=128"),
        wanted("L2 line", "cache.line level=l2"),
        wanted("L2 sector", "cache.sector level=l2"),
        wanted("DRAM fetch", "cache.fetch level=dram"),
        wanted("TLB reach", "tlb.reach step=1"),
        wanted("TLB miss", "tlb.miss_cost step=1")}}};
}
// clang-format on

/// Sets the line's unit, unless it has one.
SheetFigure figure_for(SheetLine& line, const Profile& profile) {
    const Device& gpu = profile.gpu;
    for (const auto& [entry, amount] : {std::pair(driver_memory, gpu.memory_bytes),
                                        {driver_l2, gpu.l2_bytes},
                                        {driver_sms, gpu.sms}}) {
        if (line.entry == entry) {
            line.unit = line.unit.empty() ? "bytes" : line.unit;
            return {amount > 0 ? static_cast<double>(amount) : missing};
        }
    }
    const ProfileEntry* entry = profile.find(line.entry);
    if (entry == nullptr) {
        return {};
    }
    line.unit = line.unit.empty() ? entry->fact.unit : line.unit;
    return {entry->fact.value, entry->fact.uncertainty, entry->fact.share_of_limit, entry->probe};
}

/// Without the maker's name. Two cards of one model also get the start of their UUID.
std::string short_gpu_name(const Device& gpu, std::span<const Profile> all) {
    constexpr std::string_view maker = "NVIDIA ";
    constexpr std::size_t uuid_letters = 12;
    const auto alike =
        std::ranges::count(all, gpu.name, [](const Profile& one) { return one.gpu.name; });
    if (alike > 1) {
        return gpu.uuid.substr(0, uuid_letters);
    }
    return gpu.name.starts_with(maker) ? gpu.name.substr(maker.size()) : gpu.name;
}

}  // namespace

Sheet sheet_of(std::span<const Profile> profiles) {
    Sheet sheet;
    for (const Profile& profile : profiles) {
        const std::string name = short_gpu_name(profile.gpu, profiles);
        const std::string lead = profile.gpu.name.ends_with(name) ? "" : name + ": ";
        sheet.gpus.push_back({name, lead + device_text(profile.gpu), kernel_rules(profile)});
    }
    for (SheetSection& section : all_sections()) {
        for (SheetLine& line : section.lines) {
            for (const Profile& profile : profiles) {
                line.figures.push_back(figure_for(line, profile));
            }
            line.unit = line.unit == unitless ? "" : line.unit;
        }
        std::erase_if(section.lines, [](const SheetLine& line) {
            return std::ranges::all_of(line.figures, is_missing, &SheetFigure::value);
        });
        // What the driver says does not make a section by itself.
        if (std::ranges::any_of(section.lines, [](const SheetLine& line) {
                return !line.entry.starts_with("gpu.");
            })) {
            sheet.sections.push_back(std::move(section));
        }
    }
    return sheet;
}

}  // namespace gpuprobe
