#include "trace/annotated_source.hpp"

#include "formats/result_reader.hpp"
#include "tests/support/traces.hpp"

namespace gpuprobe::test {
namespace {

class AnnotatedSource : public ProgramTest {
  protected:
    /// Of the recorded trace, as if it had been compiled from that file.
    static std::string html_from(const fs::path& file) {
        Trace trace =
            trace_from(parse_result(read_text(source_file("results/traces/conflicts.json"))));
        for (TracedKernel& kernel : trace.kernels) {
            for (TracedInstruction& one : kernel.instructions) {
                one.place.file = file.string();
            }
        }
        return annotated_source_html(trace);
    }
};

TEST_F(AnnotatedSource, AWastefulLineSaysWhyAndStandsAmongItsNeighbours) {
    const std::string html = html_from(source_file("examples/conflicts.cu"));
    EXPECT_THAT(
        html,
        AllOf(
            ::testing::ContainsRegex(
                R"("waste"><span>31</span>.*= tile\[x\]\[y\];</code>.*takes 4,096 wavefronts where 128)"),
            HasSubstr("4-byte shared store: no waste"), HasSubstr("__syncthreads();"),
            HasSubstr("y &#60; "), Not(HasSubstr("y < "))));
}

TEST_F(AnnotatedSource, AFileThatHasChangedOrIsGoneGivesOnlyTheTracedLines) {
    write("moved.cu", "// A new first line.\n" + read_text(source_file("examples/conflicts.cu")));
    for (const char* name : {"moved.cu", "gone.cu"}) {
        EXPECT_THAT(html_from(path(name)),
                    AllOf(HasSubstr("= tile[x][y];"), Not(HasSubstr("__syncthreads"))));
    }
}

}  // namespace
}  // namespace gpuprobe::test
