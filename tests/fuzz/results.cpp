#include "advise/traced/trace_advice.hpp"
#include "formats/baseline_file.hpp"
#include "formats/result_reader.hpp"
#include "formats/result_writer.hpp"
#include "tests/fuzz/fuzz.hpp"
#include "trace/summary.hpp"
#include "trace/trace_result.hpp"
#include "trace/trace_view.hpp"

/// Results and baselines: an accepted result has as many rows when it is written and read again.
void gpuprobe::fuzz::take(const std::string& input) {
    accepts([&] { parse_baselines(input); });
    Result result;
    if (accepts([&] { result = parse_result(input); })) {
        accepts([&] {
            require(parse_result(result_text(result)).table.rows() == result.table.rows(),
                    "the rows read back");
        });
        accepts([&] {
            const Trace trace = trace_from(result);
            require(!trace_lines(trace, {}, Fitting::whole).empty() &&
                        kernel_summary(trace).table.rows() == trace.kernels.size(),
                    "a trace is shown");
            for (const KernelAdvice& kernel : advise_on(trace, {})) {
                for (const ArrayAdvice& one : kernel.arrays) {
                    require(one.predicted_wavefronts() <= one.array.cost().actual, "no cure harms");
                }
            }
        });
    }
}
