#include "advise/traced/arrays.hpp"

#include <set>

#include "gpuprobe/parameters.hpp"
#include "gpuprobe/rows.hpp"

namespace gpuprobe {
namespace {

constexpr std::int32_t widest_padding = bank_count * word_bytes;

SharedArray span_of(const TracedInstruction& instruction) {
    SharedArray span{INT32_MAX, 0, {&instruction}};
    Patterns patterns = each(instruction.patterns, [](const auto& pair) { return pair.first; });
    patterns.push_back(instruction.worst);
    for (const Lanes& lanes : patterns) {
        for (const std::int32_t offset : lanes) {
            if (offset != idle_lane) {
                span.first_byte = std::min(span.first_byte, offset);
                span.end_byte = std::max(span.end_byte, offset + instruction.access.width_bytes);
            }
        }
    }
    return span;
}

/// Of neighbours that `belong` together, the earlier takes in the later.
template <class Belong>
std::vector<SharedArray> joined(const std::vector<SharedArray>& parts, Belong belong) {
    std::vector<SharedArray> arrays;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        if (i == 0 || !belong(arrays.back(), parts[i - 1], parts[i])) {
            arrays.push_back(parts[i]);
            continue;
        }
        SharedArray& array = arrays.back();
        array.end_byte = std::max(array.end_byte, parts[i].end_byte);
        array.instructions.insert(array.instructions.end(), parts[i].instructions.begin(),
                                  parts[i].instructions.end());
    }
    return arrays;
}

/// The last one before that line in its function.
const Declaration* declaration_for(const KernelSource& source, const CodeLine& line,
                                   const std::string& name) {
    const auto place = static_cast<std::size_t>(&line - source.lines.data());
    const Declaration* found = nullptr;
    for (const Declaration& one : source.declarations) {
        found =
            one.declarator.name == name && one.line <= place && place < one.end_line ? &one : found;
    }
    return found;
}

/// The name that is subscripted on most of its lines: left of the = for a store, and right of it
/// for a load. Where a line's function was read, the name must lead to shared memory.
void give_name(SharedArray& array, const KernelSource& source) {
    std::map<std::pair<std::string, const Declaration*>, std::set<std::pair<const CodeLine*, bool>>>
        votes;
    for (const TracedInstruction* one : array.instructions) {
        const CodeLine* line = source.line_at(one->place);
        if (line == nullptr) {
            continue;
        }
        const bool writes = is_store(one->access.in_banks().op);
        for (const Mention& mention : line->mentions) {
            const std::size_t equals = assignment_in(line->code);
            const bool is_either =
                equals == std::string::npos || one->access.op == TracedOp::atomic;
            const Declaration* declaration = declaration_for(source, *line, mention.name);
            if (!mention.brackets.empty() && (is_either || writes == (mention.start < equals)) &&
                (declaration != nullptr || line->path.empty())) {
                votes[{mention.name, declaration}].emplace(line, writes);
            }
        }
    }
    const auto count = [](const auto& entry) { return entry.second.size(); };
    const auto winner = std::ranges::max_element(votes, {}, count);
    if (winner != votes.end() && std::ranges::count(votes, count(*winner), count) == 1) {
        std::tie(array.name, array.declaration) = winner->first;
    }
}

/// The compiler lays static arrays out in the order of their declarations. It stops at the first
/// whose size the addresses do not bear out.
void give_names_by_order(std::vector<SharedArray>& parts, const KernelSource& source) {
    auto part = parts.begin();
    for (const Declaration& one : source.declarations) {
        if (one.kind != Declaration::Kind::array || one.is_outer ||
            std::ranges::count(parts, &one, &SharedArray::declaration) > 0) {
            continue;
        }
        part = std::find_if(part, parts.end(),
                            [](const SharedArray& other) { return other.name.empty(); });
        const std::int64_t end =
            part == parts.end() ? 0 : part->first_byte + one.elements() * one.element_bytes;
        const auto after = std::find_if(part, parts.end(), [&](const SharedArray& other) {
            return !other.name.empty() || other.end_byte > end;
        });
        if (after == part || after[-1].end_byte <= end - widest_padding) {
            return;
        }
        for (; part != after; ++part) {
            part->name = one.declarator.name;
            part->declaration = &one;
            part->is_named_by_order = true;
        }
    }
}

/// What its instructions are, and where in the source.
auto kinds_of(const SharedArray& part) {
    std::multiset<std::tuple<SourceLine, TracedOp, int, std::int64_t>> kinds;
    for (const TracedInstruction* one : part.instructions) {
        kinds.emplace(one->place, one->access.op, one->access.width_bytes, one->cost.actual);
    }
    return kinds;
}

/// Unrolled loops give each band of an array instructions of its own.
bool is_next_band(const SharedArray& /*whole*/, const SharedArray& band, const SharedArray& next) {
    if (band.declaration != nullptr && band.declaration->kind != Declaration::Kind::buffer) {
        return band.declaration == next.declaration;
    }

    return band.name == next.name && next.first_byte - band.end_byte < widest_padding &&
           band.end_byte - band.first_byte == next.end_byte - next.first_byte &&
           kinds_of(band) == kinds_of(next);
}

}  // namespace

Cost SharedArray::cost() const {
    Cost sum;
    for (const TracedInstruction* one : instructions) {
        sum += one->cost;
    }
    return sum;
}

std::vector<SharedArray> arrays_of(const TracedKernel& kernel, const KernelSource& source) {
    std::vector<SharedArray> spans;
    for (const TracedInstruction& one : kernel.instructions) {
        if (SharedArray span = one.access.space == Space::shared ? span_of(one) : SharedArray{};
            span.end_byte > 0) {
            spans.push_back(std::move(span));
        }
    }
    std::ranges::stable_sort(spans, {}, &SharedArray::first_byte);
    // An instruction stays within one array.
    std::vector<SharedArray> parts =
        joined(spans, [](const SharedArray& whole, const SharedArray&, const SharedArray& next) {
            return next.first_byte < whole.end_byte;
        });
    for (SharedArray& part : parts) {
        give_name(part, source);
    }
    give_names_by_order(parts, source);
    std::vector<SharedArray> arrays = joined(parts, is_next_band);
    for (SharedArray& array : arrays) {
        std::ranges::sort(array.instructions);  // as the kernel has them
        array.has_name_alone = std::ranges::count(arrays, array.name, &SharedArray::name) == 1;
    }
    return arrays;
}

}  // namespace gpuprobe
