#include "trace/trace.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <tuple>

#include "formats/files.hpp"
#include "gpuprobe/rows.hpp"
#include "gpuprobe/text.hpp"
#include "render/terminal/screen.hpp"
#include "trace/collect/kernel_names.hpp"
#include "trace/wording.hpp"

namespace gpuprobe {

std::string source_file_text(const std::string& path) {
    constexpr std::uintmax_t most_bytes = 64 << 20;
    try {
        return fs::is_regular_file(path) && fs::file_size(path) <= most_bytes
                   ? read_text(fs::absolute(path))
                   : "";
    } catch (const std::runtime_error&) {
        return {};
    }
}

std::string source_line_text(std::string_view line) {
    constexpr std::size_t longest_line = 200;
    std::string plain(trim(line));
    std::ranges::replace(plain, '\t', ' ');
    return clipped(plain, longest_line);
}

std::string ProgramEnd::text() const {
    return signal == 0
               ? "exited with status " + std::to_string(exit_code)
               : "was ended by signal " + std::to_string(signal) + " (" + strsignal(signal) + ")";
}

Cost cost_in(const TracedKernel& kernel, Space space) {
    Cost sum;
    for (const TracedInstruction& one : kernel.instructions) {
        sum += one.access.space == space ? one.cost : Cost{};
    }
    return sum;
}

KernelStatus status_of(const TracedKernel& kernel) {
    if (std::ranges::any_of(kernel.instructions,
                            [](const TracedInstruction& one) { return one.cost.excess() > 0; })) {
        return KernelStatus::wasteful;
    }
    if (kernel.counts.traced_launches == 0) {
        return KernelStatus::not_traced;
    }
    if (kernel.finished_launches != kernel.counts.traced_launches) {
        return KernelStatus::incomplete;
    }
    return kernel.unseen.empty() ? KernelStatus::clean : KernelStatus::partly_unseen;
}

bool is_sampled(const TracedKernel& kernel) {
    return kernel.counts.traced_blocks < kernel.counts.blocks;
}

std::string kernel_title(const TracedKernel& kernel) {
    return (kernel.is_overloaded ? demangled(kernel.symbol) : short_kernel_name(kernel.symbol)) +
           (kernel.variant > 1 ? " (variant " + std::to_string(kernel.variant) + ")" : "");
}

void rank_kernels(std::vector<TracedKernel>& kernels) {
    std::multimap<double, TracedKernel, std::greater<>> by_waste;
    std::map<std::string, std::set<std::string>> overloads;
    for (const TracedKernel& kernel : kernels) {
        overloads[short_kernel_name(kernel.symbol)].insert(demangled(kernel.symbol));
    }
    for (TracedKernel& kernel : kernels) {
        kernel.is_overloaded = overloads[short_kernel_name(kernel.symbol)].size() > 1;
        const auto excess = static_cast<double>(cost_in(kernel, Space::shared).excess() +
                                                cost_in(kernel, Space::global).excess());
        const double waste =
            excess * static_cast<double>(kernel.counts.blocks) /
            static_cast<double>(std::max<std::int64_t>(kernel.counts.traced_blocks, 1));
        by_waste.emplace(waste, std::move(kernel));
    }
    kernels.clear();
    for (auto& [waste, kernel] : by_waste) {
        kernels.push_back(std::move(kernel));
    }
}

void read_sources(std::vector<TracedKernel>& kernels) {
    std::map<std::string, Strings> files;
    for (TracedKernel& kernel : kernels) {
        for (TracedInstruction& one : kernel.instructions) {
            const auto [file, is_new] = files.try_emplace(one.place.file);
            if (is_new) {
                file->second =
                    each(split(source_file_text(one.place.file), '\n'), source_line_text);
            }
            if (one.place.line >= 1 && one.place.line <= std::ssize(file->second)) {
                one.source = file->second[one.place.line - 1];
            }
        }
    }
}

std::vector<Hotspot> hotspots_of(const TracedKernel& kernel) {
    std::map<std::tuple<SourceLine, std::string, std::string>, Hotspot> groups;
    for (const TracedInstruction& one : kernel.instructions) {
        Hotspot& spot = groups[{one.place, access_name(one.access),
                                one.place.file.empty() ? cause_kind(one) : ""}];
        if (spot.worst == nullptr || one.cost.excess() > spot.worst->cost.excess()) {
            spot.worst = &one;
        }
        ++spot.instructions;
        spot.cost += one.cost;
    }
    std::vector<Hotspot> spots = each(groups, [](const auto& entry) { return entry.second; });
    std::erase_if(spots, [](const Hotspot& spot) { return spot.cost.excess() <= 0; });
    std::ranges::stable_sort(spots, std::greater(),
                             [](const Hotspot& spot) { return spot.cost.excess(); });
    return spots;
}

}  // namespace gpuprobe
