#pragma once

#include "advise/traced/trace_advice.hpp"

namespace gpuprobe {

/// "tile", or "array 2".
std::string array_title(const ArrayAdvice& advice);

/// What was inferred, what to do, and what to mind: a sentence each.
Strings array_texts(const ArrayAdvice& advice, const KernelAdvice& owner);

/// The caution for `drops_unsure_columns`.
std::string dropped_columns_text(const ArrayShape& shape);

/// The declaration and the index of its cure, in the rows and columns that were inferred.
Lines cure_code(const ArrayAdvice& advice, const std::string& name = "");

/// The instructions of one kind on one source line.
struct AccessLine {
    const TracedInstruction* first = nullptr;
    std::size_t instructions = 0;
    std::int64_t wavefronts = 0;
    std::int64_t predicted_wavefronts = 0;
};

std::vector<AccessLine> access_lines_of(const ArrayAdvice& advice);

Lines trace_advice_lines(const Trace& trace, const std::list<KernelAdvice>& kernels,
                         const Screen& screen);

/// A unified diff. It warns of each cure that it leaves out.
std::string patch_text(const std::list<KernelAdvice>& kernels);

std::string trace_advice_document(const std::list<KernelAdvice>& kernels);

}  // namespace gpuprobe
