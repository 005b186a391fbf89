#include "trace/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <utility>

#include "gpuprobe/model/coalescing.hpp"
#include "gpuprobe/rows.hpp"
#include "gpuprobe/text.hpp"
#include "model/bank_picture.hpp"
#include "trace/collect/kernel_names.hpp"

namespace gpuprobe {
namespace {

std::vector<int> active_lanes(const Lanes& lanes) {
    std::vector<int> active;
    for (int lane = 0; lane < warp_lanes; ++lane) {
        if (lanes[lane] != idle_lane) {
            active.push_back(lane);
        }
    }
    return active;
}

/// In bytes from one lane to the next, if it is the same for all of those.
std::optional<std::int64_t> stride_of(const Lanes& lanes, const std::vector<int>& among) {
    if (among.size() < 2) {
        return std::nullopt;
    }
    const std::int64_t stride = (lanes[among[1]] - lanes[among[0]]) / (among[1] - among[0]);
    return std::ranges::all_of(among,
                               [&](int lane) {
                                   return lanes[lane] ==
                                          lanes[among[0]] + stride * (lane - among[0]);
                               })
               ? std::optional(stride)
               : std::nullopt;
}

std::string bytes_text(std::int64_t bytes) {
    return (bytes < 0 ? "-" : "") + counted(std::abs(bytes), "byte");
}

std::size_t most_on_one_address(const Lanes& lanes, const std::vector<int>& active) {
    std::map<std::int32_t, std::size_t> users;
    std::size_t most = 0;
    for (const int lane : active) {
        most = std::max(most, ++users[lanes[lane]]);
    }
    return most;
}

/// "0, 16", "0, 4, 8, 12 and 4 more".
std::string numbers_text(const std::vector<int>& lanes) {
    return first_few(each(lanes, [](int lane) { return std::to_string(lane); }), 4);
}

/// Of lanes that are served together.
std::string whole_group_text(Access access, int group_lanes) {
    if (moves_matrices(access.op)) {
        return "all rows of a matrix";
    }
    if (group_lanes == warp_lanes) {
        return "all lanes";
    }
    return group_lanes == warp_lanes / 2 ? "all lanes of a half-warp"
                                         : "all lanes of a quarter-warp";
}

std::string shared_cause(TracedAccess access, const Lanes& lanes) {
    std::vector<int> active = active_lanes(lanes);
    const Collision collision = worst_collision(access.in_banks(), lanes);
    if (const std::size_t turns = most_on_one_address(lanes, active);
        access.takes_turns() && std::cmp_greater(turns, collision.words)) {
        return fmt::format("lanes take turns: {} of them update one address",
                           turns == active.size() ? "all" : count_text(turns));
    }
    if (collision.words < 2) {
        return "the layout of its source: the global addresses are irregular, misaligned or in "
               "another order";
    }
    // Only lanes that are served together can collide.
    const int group_lanes = warp_lanes / bank_cost(access.in_banks(), lanes).groups;
    std::erase_if(active, [&](int lane) {
        return lane / group_lanes != collision.lanes.front() / group_lanes;
    });
    const int words = access.width_bytes / word_bytes;
    const std::string bank =
        words > 1 ? fmt::format("banks {} to {}", collision.bank, collision.bank + words - 1)
                  : fmt::format("bank {}", collision.bank);
    const std::string conflict = fmt::format("{}-way conflict", collision.words);
    const std::string example = "lanes " + numbers_text(collision.lanes) + " in " + bank;
    const std::optional<std::int64_t> stride = stride_of(lanes, active);
    // Any two lanes have a stride.
    if (!stride || active.size() < 3) {
        return conflict + ": " + example;
    }
    const bool in_words = words <= 1 && *stride % word_bytes == 0;
    return "a stride of " +
           (in_words ? std::to_string(*stride / word_bytes) + " words" : bytes_text(*stride)) +
           ": " +
           (std::ssize(collision.lanes) == group_lanes
                ? whole_group_text(access.in_banks(), group_lanes) + " in " + bank
                : conflict + ", with " + example);
}

std::string global_cause(TracedAccess access, const Lanes& lanes) {
    const int width_bytes = access.width_bytes;
    const std::vector<int> active = active_lanes(lanes);
    if (active.empty()) {
        return "scattered addresses: the lanes lie over 1 GiB apart";
    }
    std::map<std::int64_t, std::map<std::int32_t, int>> sectors;
    std::size_t used_bytes = 0;
    for (const int lane : active) {
        used_bytes += sectors[lanes[lane] / sector_bytes][lanes[lane]]++ == 0 ? width_bytes : 0;
    }
    if (access.modifier == Modifier::bypass_l1 && sectors.size() <= (active.size() + 1) / 2) {
        return "the layout of its target: a sector is fetched again for each aligned 32 bytes of "
               "shared memory that it goes to";
    }
    const std::string use =
        fmt::format("a warp uses {} of the {} bytes in its {}", count_text(used_bytes),
                    count_text(sectors.size() * sector_bytes), counted(sectors.size(), "sector"));
    const std::optional<std::int64_t> stride = stride_of(lanes, active);
    if (stride && std::abs(*stride) == width_bytes) {
        const std::int32_t first = sectors.begin()->second.begin()->first;
        return fmt::format("misaligned: the warp's bytes start {} into a sector",
                           bytes_text(first % sector_bytes));
    }
    return (stride ? "a stride of " + bytes_text(*stride) : "irregular addresses") + ": " + use;
}

std::string launches_text(std::int64_t count) {
    return count_text(count) + (count == 1 ? " launch" : " launches");
}

std::string limit_text(std::int64_t count) {
    return count == no_limit ? "all" : std::to_string(count);
}

bool lacks_lines(const TracedKernel& kernel) {
    return std::ranges::any_of(kernel.instructions, [](const TracedInstruction& one) {
        return one.cost.excess() > 0 && one.place.file.empty();
    });
}

}  // namespace

std::string access_name(TracedAccess access) {
    if (moves_matrices(access.in_banks().op)) {
        return name_of(access.op);
    }
    const std::string space = name_of(access.space);
    if (access.op == TracedOp::cp_async) {
        return fmt::format("{}-byte cp.async {} {} memory", access.width_bytes,
                           access.space == Space::shared ? "to" : "from", space);
    }
    return fmt::format("{}-byte {} {}", access.width_bytes, space, name_of(access.op));
}

std::string cause_of(const TracedInstruction& instruction) {
    if (instruction.cost.excess() <= 0) {
        return "";
    }
    return instruction.access.space == Space::shared
               ? shared_cause(instruction.access, instruction.worst)
               : global_cause(instruction.access, instruction.worst);
}

std::string cause_kind(const TracedInstruction& instruction) {
    const std::string cause = cause_of(instruction);
    return cause.substr(0, cause.find(':'));
}

std::string cost_text(Cost cost, Space space) {
    const double ratio = static_cast<double>(cost.actual) / static_cast<double>(cost.ideal);
    return fmt::format("{} where {} would do ({}x)",
                       counted(cost.actual, space == Space::shared ? "wavefront" : "sector"),
                       count_text(cost.ideal), number_text(ratio, 2));
}

std::string place_text(const TracedInstruction& instruction) {
    if (!instruction.place.file.empty()) {
        return std::filesystem::path(instruction.place.file).filename().string() + ":" +
               std::to_string(instruction.place.line);
    }
    return fmt::format("offset {:#x}", instruction.offset) +
           (instruction.callee.empty() ? "" : " of " + short_kernel_name(instruction.callee));
}

std::string coverage_text(const TracedKernel& kernel) {
    const LaunchCounts& counts = kernel.counts;
    if (!is_sampled(kernel)) {
        return counted(counts.blocks, "block") + " in " + launches_text(counts.launches);
    }
    const std::string blocks =
        "sampled: " + count_text(counts.traced_blocks) + " of " + counted(counts.blocks, "block");
    return counts.launches == 1 ? blocks
                                : blocks + ", in " + count_text(counts.traced_launches) + " of " +
                                      launches_text(counts.launches);
}

std::string unseen_text(const TracedKernel& kernel) {
    return join_and(kernel.unseen) + " are not traced";
}

Strings gaps_of(const TracedKernel& kernel) {
    Strings gaps;
    if (kernel.counts.traced_launches == 0) {
        gaps.emplace_back("It could not be traced.");
    } else if (kernel.finished_launches != kernel.counts.traced_launches) {
        gaps.emplace_back("A traced launch was not seen to its end, so the counts are partial.");
    }
    if (!kernel.unseen.empty()) {
        gaps.push_back("Its " + unseen_text(kernel) + ".");
    }
    return gaps;
}

std::string kernel_sentence(const TracedKernel& kernel) {
    const KernelStatus status = status_of(kernel);
    Strings wastes;
    for (const Space space : {Space::shared, Space::global}) {
        if (const Cost cost = cost_in(kernel, space); cost.excess() > 0) {
            wastes.push_back(cost_text(cost, space) + " in " + name_of(space) + " memory");
        }
    }
    std::string said = " takes " + join(wastes, ", and ");
    if (status == KernelStatus::clean) {
        said = " is clean";
    } else if (status != KernelStatus::wasteful) {
        said = status == KernelStatus::not_traced ? " has no counts"
                                                  : " wastes nothing in what was seen";
    }
    Strings sentences{kernel_title(kernel) + said + " (" + coverage_text(kernel) + ")."};
    if (const std::vector<Hotspot> spots = hotspots_of(kernel); !spots.empty()) {
        const TracedInstruction& worst = *spots.front().worst;
        sentences.push_back(fmt::format("The worst is the {} at {} ({}).",
                                        access_name(worst.access), place_text(worst),
                                        cause_of(worst)));
    }
    std::ranges::copy(gaps_of(kernel), std::back_inserter(sentences));
    return join(sentences, " ");
}

std::vector<Finding> remarks_on(const Trace& trace) {
    std::vector<Finding> remarks;
    if (std::ranges::any_of(trace.kernels, [](const TracedKernel& kernel) {
            return kernel.counts.traced_launches > 0 && is_sampled(kernel);
        })) {
        remarks.push_back({"sampled",
                           "Sampled counts are sums over the traced blocks alone; --blocks all "
                           "and --launches all trace the rest."});
    }
    if (std::ranges::any_of(trace.kernels, lacks_lines)) {
        remarks.push_back(
            {"no_lines", "For source lines in place of offsets, compile with -lineinfo."});
    }
    if (!trace.kernels.empty() && status_of(trace.kernels.front()) == KernelStatus::wasteful) {
        remarks.push_back({"not_run_time",
                           "Waste is not run time: it costs time only where the kernel waits for "
                           "that memory."});
    }
    return remarks;
}

std::string trace_command_text(const Trace& trace) {
    const TraceSettings usual;
    std::string command = "gpuprobe trace";
    for (const std::string& glob : trace.settings.kernels) {
        command += " --kernel " + shell_word(glob);
    }
    if (trace.settings.blocks != usual.blocks) {
        command += " --blocks " + limit_text(trace.settings.blocks);
    }
    if (trace.settings.launches != usual.launches) {
        command += " --launches " + limit_text(trace.settings.launches);
    }
    return command + " -- " + trace.command;
}

}  // namespace gpuprobe
