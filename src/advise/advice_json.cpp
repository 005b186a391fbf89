#include "advise/advice_output.hpp"
#include "formats/result_writer.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

Json tma_json(const TmaMode& mode) {
    return Json::object({{"mode", mode.name()},
                         {"swizzle_bytes", mode.swizzle_bytes},
                         {"alignment_bytes", mode.alignment_bytes},
                         {"box_cols", mode.box_cols},
                         {"boxes", mode.boxes},
                         {"box_stride_bytes", mode.box_stride_bytes},
                         {"wgmma", mode.suits_wgmma}});
}

Json conflict_json(const Conflict& conflict) {
    return Json::object({{"access", conflict.access},
                         {"step", conflict.step},
                         {"warp", conflict.warp},
                         {"bank", conflict.collision.bank},
                         {"ways", conflict.collision.words},
                         {"lanes", Json::array_of(conflict.collision.lanes)}});
}

Json cost_json(const AccessCost& cost) {
    return Json::object(
        {{"wavefronts", cost.wavefronts}, {"measured_cycles", cost.measured_cycles}});
}

Json candidate_json(const Advice& advice, const Candidate& candidate) {
    const Layout& layout = candidate.layout;
    return Json::object(
        {{"name", layout.name},
         {"family", name_of(layout.family)},
         {"index", layout.index},
         {"extra_bytes", layout.extra_bytes},
         {"wavefronts", candidate.wavefronts()},
         {"excess_wavefronts", candidate.wavefronts() - advice.ideal_wavefronts()},
         {"stage_elements", advice.task.tile.stage_elements(layout.extra_bytes)},
         {"measured_cycles", candidate.measured_cycles()},
         {"largest_residual_cycles", candidate.largest_residual_cycles},
         {"operations", layout.operations},
         {"alignment_bytes", advice.alignment_bytes(candidate)},
         {"keeps_widths_everywhere", advice.width_kept_only_as_described(candidate) == 0},
         {"function", text_of(function_lines(advice.task.tile, layout))},
         {"cute", layout.cute},
         {"tma", layout.tma ? tma_json(*layout.tma) : Json()},
         {"accesses", Json::array_of(candidate.accesses, cost_json)},
         {"conflicts", Json::array_of(advice.conflicts_of(candidate), conflict_json, line_each)}},
        line_each);
}

std::string exit_reason(const Verification& verification, Exit code) {
    if (code == Exit::ok) {
        return "the search ended, and no measurement speaks against it";
    }
    return verification.error ? verification.error->what()
                              : "the measurement does not confirm the prediction: " +
                                    join(verification.remarks, " ");
}

Json accesses_json(const Advice& advice) {
    std::vector<Json> all;
    all.reserve(advice.task.accesses.size());
    for (const TileAccess& one : advice.task.accesses) {
        all.push_back(Json::object(
            {{"name", one.name},
             {"op", name_of(one.access.op)},
             {"width", one.access.width_bytes},
             {"steps", one.steps.size()},
             {"weight", one.weight},
             {"ideal_wavefronts", advice.plain.accesses[all.size()].ideal_wavefronts}}));
    }
    return Json::array(all, line_each);
}

}  // namespace

std::string advice_document(const Advice& advice, const Verification& verification, Exit code) {
    const Tile& tile = advice.task.tile;
    const auto json_of = [&](const Candidate& one) { return candidate_json(advice, one); };
    return Json::document(
        {{"schema", "gpuprobe.advice/1"},
         {"exit_code", static_cast<int>(code)},
         {"exit_reason", exit_reason(verification, code)},
         {"source", name_of(was_measured(advice) ? Source::measured : Source::predicted)},
         {"device", verification.device ? device_json(*verification.device) : Json()},
         {"problem", verification.error ? error_json(*verification.error) : Json()},
         {"remarks", Json::array_of(verification.remarks)},
         {"summary", Json::array_of(verdict_texts(advice))},
         {"tile", Json::object({{"rows", tile.rows},
                                {"cols", tile.cols},
                                {"element_bytes", tile.element_bytes},
                                {"elements", tile.elements()},
                                {"stages", tile.stages}})},
         {"block", advice.task.block ? Json::array_of(advice.task.block->sides) : Json()},
         {"accesses", accesses_json(advice)},
         {"ideal_wavefronts", advice.ideal_wavefronts()},
         {"reaches_bound", advice.choice().reaches_bound()},
         {"exhaustive", advice.exhaustive},
         {"plain_is_best", advice.best().layout.family == Family::plain},
         {"current_is_best", advice.current ? Json(advice.current_is_best()) : Json()},
         {"plain", json_of(advice.plain)},
         {"current", advice.current ? json_of(*advice.current) : Json()},
         {"candidates", Json::array_of(advice.candidates, json_of, line_each)}});
}

}  // namespace gpuprobe
