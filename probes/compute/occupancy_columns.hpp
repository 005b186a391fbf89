#pragma once

#include "gpuprobe/model/occupancy.hpp"
#include "probes/compute/compute.hpp"

/// The part of occupancy_cliff that needs no GPU: a block's needs, and what the model makes of
/// them.
namespace gpuprobe::compute::occupancy_cliff {

inline const Axis<int> registers("registers", "registers", "the most that a thread may have",
                                 between(1, 255),
                                 unless_given("32 to 255 in their sweeps, else 32"));
inline const Axis<int> shared("shared_bytes", "bytes", "of a block", between(0, 1 << 20),
                              unless_given("either side of each cliff in its sweep, else 0"));
inline const Axis<int> threads("threads", "threads", "of a block", between(1, 1024),
                               unless_given("32 to 1024 in its sweep, else 128"));
inline const Param<int> arch(
    "arch", "the compute capability to predict for, such as 86",
    among(each(known_sm_resources(), [](const SmResources& one) { return std::int64_t{one.sm}; })),
    unless_given("the GPU's, or in a prediction 90"));
inline const Predicted model_blocks("model_blocks", "blocks", "that fit an SM, by the model");
inline const Predicted model_warps("model_warps", "warps", "of those blocks");
inline const Predicted model_share("model_occupancy", "",
                                   "their share of the most warps that an SM can hold");
inline const WithRole<Role::predicted, Text> model_limit("model_limited_by", "",
                                                         "what has no room for one block more");

inline SmResources predicted_sm(const Params& params) {
    return sm_resources(params.has(arch) ? params[arch] : 90).value_or(SmResources{});
}

inline void fill_model(const SmResources& sm, const Rows& rows, const Formula& used_registers) {
    for (const Row row : rows) {
        const int used = static_cast<int>(std::clamp(row[used_registers], 1.0, 255.0));
        const auto [blocks, limit] = occupancy_of(sm, {used, row[threads], row[shared]});
        row.set(model_blocks, blocks);
        row.set(model_warps, blocks * ((row[threads] + warp_lanes - 1) / warp_lanes));
        row.set(model_share, model_warps / sm.warps);
        row.set(model_limit, limit);
    }
}

/// The largest value of one need, below the present one, that lets more than `blocks` in; or
/// missing.
inline double next_step(const SmResources& sm, BlockNeeds needs, int BlockNeeds::* need,
                        int blocks) {
    // The blocks only fall as the need rises.
    const auto values = std::views::iota(0, needs.*need);
    const auto end = std::ranges::partition_point(values, [&](int value) {
        needs.*need = value;
        return occupancy_of(sm, needs).blocks > blocks;
    });
    return end == values.begin() ? missing : static_cast<double>(end - values.begin() - 1);
}

/// In words, for either need or both.
inline std::string cure_text(double most_registers, double most_shared) {
    Strings parts;
    if (!is_missing(most_registers)) {
        parts.push_back(counted(static_cast<std::size_t>(most_registers), "register"));
    }
    if (!is_missing(most_shared)) {
        const auto bytes = static_cast<std::size_t>(most_shared);
        parts.push_back((bytes % 1024 == 0 ? size_text(most_shared) : counted(bytes, "byte")) +
                        " of shared memory");
    }
    return parts.empty() ? "" : " With at most " + join_and(parts) + " it would hold more.";
}

inline void explain_row(Analysis& analysis, const SmResources& sm, Row row) {
    const BlockNeeds needs{row[registers], row[threads], row[shared]};
    const auto blocks = static_cast<int>(row[model_blocks]);
    const std::vector<std::string_view> limits = split(row[model_limit], '+');
    // Each need is lowered as if the other were none, since both may have to fall.
    const auto lowered = [&](std::string_view name, BlockNeeds alone, int BlockNeeds::* need) {
        return contains(limits, name) ? next_step(sm, alone, need, blocks) : missing;
    };
    const double fewer_registers =
        lowered("registers", {needs.registers, needs.threads, 0}, &BlockNeeds::registers);
    const double less_shared =
        lowered("shared", {1, needs.threads, needs.shared_bytes}, &BlockNeeds::shared_bytes);
    const std::map<std::string_view, std::string> words{{"registers", "its registers"},
                                                        {"shared", "its shared memory"},
                                                        {"warps", "its warp slots"},
                                                        {"blocks", "its block slots"}};
    const Strings causes = each(limits, [&](std::string_view name) { return words.at(name); });
    analysis.note(row, "occupancy",
                  {row.record({registers, shared, threads}),
                   {"arch", sm.sm},
                   model_blocks,
                   model_warps,
                   model_limit,
                   {"more_at_registers", fewer_registers},
                   {"more_at_shared_bytes", less_shared}},
                  "An SM of sm_{} holds {} of {} with {} and {} shared memory: {} of {} warps. "
                  "{}It is limited by {}.{}",
                  sm.sm, counted(blocks, "block"), counted(needs.threads, "thread"),
                  counted(needs.registers, "register"),
                  needs.shared_bytes == 0 ? "no" : size_text(needs.shared_bytes) + " of",
                  model_warps, sm.warps, blocks == 0 ? "The kernel cannot launch. " : "",
                  join_and(causes), cure_text(fewer_registers, less_shared));
}

/// Of the blocks that were asked for, with the usual value of any need that was not given: a few
/// each, and of many the one with the fewest warps.
inline void explain_model(Analysis& analysis) {
    const SmResources sm = predicted_sm(analysis.params);
    const Params& params = analysis.params;
    const Rows usual = analysis.rows.where((params.has(registers) || registers == 32) &&
                                           (params.has(shared) || shared == 0) &&
                                           (params.has(threads) || threads == 128));
    const std::vector<Rows> asked = usual.by({registers, shared, threads});
    if (asked.size() > 3) {
        explain_row(analysis, sm, usual.least(model_warps));
        return;
    }
    std::ranges::for_each(asked, [&](const Rows& alike) { explain_row(analysis, sm, alike[0]); });
}

}  // namespace gpuprobe::compute::occupancy_cliff
