#include "advise/traced/cure_output.hpp"
#include "formats/json_output.hpp"
#include "gpuprobe/text.hpp"
#include "trace/collect/kernel_names.hpp"

namespace gpuprobe {
namespace {

Json shape_json(const ArrayShape& shape) {
    return Json::object({{"first_byte", shape.base},
                         {"bytes", shape.bytes},
                         {"rows", shape.tile.rows},
                         {"cols", shape.tile.cols},
                         {"pitch", shape.pitch},
                         {"element_bytes", shape.tile.element_bytes},
                         {"swizzled", shape.looks_swizzled},
                         {"element_from", name_of(shape.element_origin)},
                         {"rows_from", name_of(shape.rows_origin)}});
}

Json cure_json(const Cure& cure) {
    return Json::object({{"name", cure.layout.name},
                         {"family", name_of(cure.layout.family)},
                         {"index", cure.layout.index},
                         {"cute", cure.layout.cute},
                         {"extra_bytes", cure.extra_bytes},
                         {"wavefronts", cure.total()},
                         {"operations", cure.layout.operations},
                         {"exact", cure.is_exact},
                         {"reaches_bound", cure.reaches_bound},
                         {"splits_accesses", cure.splits_accesses}});
}

Json access_line_json(const AccessLine& line) {
    const TracedInstruction& one = *line.first;
    return Json::object({{"file", one.place.file},
                         {"line", one.place.file.empty() ? Json() : Json(one.place.line)},
                         {"source", one.source},
                         {"offset", one.offset},
                         {"op", name_of(one.access.op)},
                         {"width", one.access.width_bytes},
                         {"wavefronts", line.wavefronts},
                         {"predicted_wavefronts", line.predicted_wavefronts}});
}

Json array_json(const ArrayAdvice& advice, const KernelAdvice& owner) {
    const auto line_number = [&](std::size_t line) {
        return Json(owner.source.lines[line].place.line);
    };
    return Json::object(
        {{"number", advice.number},
         {"name", advice.array.name},
         {"status", name_of(advice.status)},
         {"summary", Json::array_of(array_texts(advice, owner))},
         {"tile", advice.shape ? shape_json(*advice.shape) : Json()},
         {"wavefronts", advice.array.cost().actual},
         {"ideal_wavefronts", advice.array.cost().ideal},
         {"predicted_wavefronts", advice.predicted_wavefronts()},
         {"accesses", Json::array_of(access_lines_of(advice), access_line_json, line_each)},
         {"candidates", Json::array_of(advice.search.cures, cure_json, line_each)},
         {"exhaustive", advice.search.exhaustive},
         {"code", text_of(cure_code(advice))},
         {"in_patch", advice.is_in_patch()},
         {"lines_by_hand", Json::array_of(advice.rewrite.by_hand, line_number)}},
        line_each);
}

Json edit_json(const Edit& edit) {
    return Json::object({{"file", edit.line->path},
                         {"line", edit.line->place.line},
                         {"before", edit.line->text},
                         {"after", join(edit.after, "\n")}});
}

Json kernel_json(const KernelAdvice& advice) {
    std::int64_t wavefronts = 0;
    std::int64_t predicted = 0;
    for (const ArrayAdvice& one : advice.arrays) {
        wavefronts += one.array.cost().actual;
        predicted += one.predicted_wavefronts();
    }
    const TracedKernel& kernel = *advice.kernel;
    return Json::object(
        {{"name", short_kernel_name(kernel.symbol)},
         {"symbol", kernel.symbol},
         {"variant", kernel.variant},
         {"wavefronts", wavefronts},
         {"predicted_wavefronts", predicted},
         {"arrays",
          Json::array_of(
              advice.arrays, [&](const ArrayAdvice& one) { return array_json(one, advice); },
              line_each)},
         {"edits", Json::array_of(advice.edits(), edit_json, line_each)}},
        line_each);
}

}  // namespace

std::string trace_advice_document(const std::list<KernelAdvice>& kernels) {
    return Json::document({{"schema", "gpuprobe.trace_advice/1"},
                           {"exit_code", 0},
                           {"exit_reason", "the search ended"},
                           {"source", name_of(Source::predicted)},
                           {"kernels", Json::array_of(kernels, kernel_json, line_each)}});
}

}  // namespace gpuprobe
