// What the other commands make of traces that were recorded on an H100.

#include "formats/result_reader.hpp"
#include "formats/result_writer.hpp"
#include "gpuprobe/text.hpp"
#include "render/markup.hpp"
#include "tests/support/traces.hpp"
#include "trace/trace_view.hpp"

namespace gpuprobe::test {
namespace {

Result recorded_trace(const std::string& name) {
    return parse_result(read_text(source_file("results/traces/" + name + ".json")));
}

TracedKernel& transpose_of(Trace& trace) {
    return *std::ranges::find(trace.kernels, "transpose", kernel_title);
}

class StoredTrace : public ProgramTest {
  protected:
    void SetUp() override {
        ProgramTest::SetUp();
        ASSERT_EQ(shell("cp ../source/results/traces/*.json .").code, 0);
    }

    /// Writes that recording, changed, as new.json.
    void write_changed(const std::string& name, const std::function<void(Trace&)>& change) const {
        Trace trace = trace_from(recorded_trace(name));
        change(trace);
        write("new.json", trace_result(trace));
    }
};

TEST_F(StoredTrace, ReadsBackAsItWasWritten) {
    for (const std::string name : {"conflicts", "padded", "pytorch"}) {
        EXPECT_EQ(result_text(trace_result(trace_from(recorded_trace(name)))),
                  read_text(path(name + ".json")));
    }
}

TEST_F(StoredTrace, ItsPatternsGiveItsWavefronts) {
    std::size_t checked = 0;
    for (const TracedKernel& kernel : trace_from(recorded_trace("pytorch")).kernels) {
        for (const TracedInstruction& one : kernel.instructions) {
            std::int64_t executions = 0;
            std::int64_t wavefronts = 0;
            for (const auto& [lanes, count] : one.patterns) {
                executions += count;
                wavefronts += count * shared_cost(one.access, lanes).actual;
            }
            if (executions == one.executions) {
                EXPECT_EQ(wavefronts, one.cost.actual);
                ++checked;
            }
        }
    }
    EXPECT_GT(checked, 20U);
}

TEST_F(StoredTrace, ShowGivesWhatTheManualPrints) {
    const Ran ran = shell("gpuprobe show conflicts.json");
    EXPECT_THAT(ran.out, AllOf(HasSubstr("a stride of 32 words: all lanes in bank 0"),
                               HasSubstr("Clean in the sampled blocks (1): scale")));
    std::string indented;
    for (const std::string_view line : split(trim(ran.out), '\n')) {
        indented += (line.empty() ? "" : "    ") + std::string(line) + "\n";
    }
    EXPECT_THAT(read_text(source_file("docs/trace.md")), HasSubstr(indented));
}

TEST_F(StoredTrace, TheAnswerFitsEveryScreen) {
    const Trace trace = trace_from(recorded_trace("pytorch"));
    for (const auto& [columns, rows] : {std::pair(80U, 24U), {60U, 30U}, {200U, 50U}}) {
        const Lines lines = trace_lines(trace, {columns, rows}, Fitting::one_screen, {"Wrote it."});
        EXPECT_LT(lines.size(), rows);
        for (const std::string& line : lines) {
            EXPECT_LE(width_of(line), columns) << line;
        }
        EXPECT_THAT(join(lines, " "), AllOf(HasSubstr("1. "), HasSubstr("wgmma"),
                                            HasSubstr("Waste is not run time")));
    }
}

TEST_F(StoredTrace, TritonHasItsPythonLinesAndALibraryItsOffsets) {
    const Trace trace = trace_from(recorded_trace("pytorch"));
    Strings sources = each(kernel_in(trace, "transpose").instructions, &TracedInstruction::source);
    EXPECT_THAT(sources, Contains(HasSubstr("tl.load(")));
    EXPECT_EQ(status_of(kernel_in(trace, "nvjet")), KernelStatus::partly_unseen);
    EXPECT_THAT(shell("gpuprobe show pytorch.json").out,
                AllOf(HasSubstr("offset 0x"), HasSubstr("-lineinfo")));
}

TEST_F(StoredTrace, KernelsAreRankedAsIfAllTheirBlocksWereTraced) {
    write_changed("conflicts", [](Trace& trace) { trace.kernels.at(1).counts.blocks *= 100; });
    EXPECT_THAT(shell("gpuprobe show new.json").out, HasSubstr("1. take_x"));
}

TEST_F(StoredTrace, AKernelThatGainsConflictsFailsTheGate) {
    const Ran worse = shell("gpuprobe compare padded.json conflicts.json --junit gate.xml");
    EXPECT_EQ(worse.code, 1);
    EXPECT_THAT(worse.out,
                AllOf(HasSubstr("kernel=transpose"), HasSubstr("accesses=loads, from 1 to 32")));
    EXPECT_THAT(read_text(path("gate.xml")), HasSubstr("<failure"));
    EXPECT_THAT(statuses(shell("gpuprobe compare conflicts.json padded.json --json")),
                ElementsAre("better"));
}

TEST_F(StoredTrace, CodeThatOnlyMovedOrWasSampledOtherwiseIsTheSame) {
    write_changed("conflicts", [](Trace& trace) {
        trace.settings.blocks = 12;
        TracedKernel& kernel = transpose_of(trace);
        kernel.symbol = "_Z9transposePKfPfi";
        std::ranges::reverse(kernel.instructions);
        for (TracedInstruction& one : kernel.instructions) {
            one.offset += 48;
            one.place.line += 5;
            one.executions *= 3;
            one.cost = {3 * one.cost.actual, 3 * one.cost.ideal};
        }
    });
    EXPECT_THAT(statuses(shell("gpuprobe compare conflicts.json new.json --strict --json")),
                ElementsAre("same"));
}

TEST_F(StoredTrace, AConflictInANewAndRareInstructionFailsTheGate) {
    write_changed("padded", [](Trace& trace) {
        transpose_of(trace).instructions.push_back(
            {.offset = 0x1000, .executions = 1, .cost = {2, 1}});
    });
    EXPECT_EQ(shell("gpuprobe compare padded.json new.json").code, 1);
}

TEST_F(StoredTrace, ACureOfTheLoadsHidesNoConflictInTheStores) {
    write_changed("padded", [](Trace& trace) {
        for (TracedInstruction& one : transpose_of(trace).instructions) {
            one.cost.actual *=
                one.access.space == Space::shared && one.access.op == TracedOp::store ? 32 : 1;
        }
    });
    EXPECT_EQ(shell("gpuprobe compare conflicts.json new.json").code, 1);
}

TEST_F(StoredTrace, WhatIsIncompleteNeverPassesTheGate) {
    for (const auto change : {+[](Trace& trace) { trace.end.exit_code = 1; },
                              +[](Trace& trace) { transpose_of(trace).finished_launches = 0; },
                              +[](Trace& trace) { trace.problems = {"no room"}; }}) {
        write_changed("padded", change);
        EXPECT_EQ(shell("gpuprobe compare padded.json new.json").code, 5);
        EXPECT_EQ(shell("gpuprobe check new.json").code, 5);
    }
}

TEST_F(StoredTrace, DamageIsNamed) {
    for (const auto& [edit, code, message] : std::vector<std::tuple<std::string, int, std::string>>{
             {R"(/"wavefronts": 1024,/d)", 2, "'transpose' has 12 rows, and was stored with 16"},
             {R"(s/"wavefronts": 1024,/"wavefronts": 3,/)", 1, "counts.possible"},
             {R"(s/"executions": 32,/"executions": -1,/)", 2, "rows[0]: executions must be"},
             {R"(s/"op": "load"/"op": "fetch"/)", 2, "unknown op 'fetch'"},
             {R"(s/"width": 4,/"width": 0,/)", 2, "width must be"},
             {R"(s/"name": "patterns"/"name": "other"/)", 2, "the column patterns is missing"},
             {R"(s/"id": "program"/"id": "other"/)", 2, "lacks the findings"}}) {
        const Ran ran =
            shell("sed '" + edit + "' conflicts.json > new.json; gpuprobe check new.json");
        EXPECT_EQ(ran.code, code) << edit;
        EXPECT_THAT(ran.out + ran.err, HasSubstr(message)) << edit;
        EXPECT_NE(shell("gpuprobe compare conflicts.json new.json").code, 0) << edit;
    }
}

TEST_F(StoredTrace, TheReportHasTheAnswerAndKeepsSourceAsText) {
    write_changed("conflicts", [](Trace& trace) {
        trace.command = "./a '<b>'";
        for (TracedInstruction& one : transpose_of(trace).instructions) {
            one.source = "</pre><script>\x1b[2J";
        }
    });
    ASSERT_EQ(shell("gpuprobe report new.json --out page.html").code, 0);
    EXPECT_THAT(read_text(path("page.html")),
                AllOf(HasSubstr("all lanes in bank 0\n"), HasSubstr(xml_text("</pre><script>")),
                      Not(HasSubstr("</pre><script>")), HasSubstr("gpuprobe trace -- ./a"),
                      Not(HasSubstr("<b>'")), HasSubstr("<svg")));
    EXPECT_THAT(shell("gpuprobe show new.json").out, Not(HasSubstr("\x1b")));
}

TEST_F(StoredTrace, AFolderOfProbesMayHoldOne) {
    ASSERT_EQ(shell("cp ../source/results/h100/global_latency.json .").code, 0);
    for (const std::string command :
         {"check --strict .", "profile --strict .", "compare --strict . .",
          "baseline . --out .baseline.json", "show pytorch.json --format csv",
          "show pytorch.json --format svg"}) {
        EXPECT_EQ(shell("gpuprobe " + command).code, 0) << command;
    }
}

}  // namespace
}  // namespace gpuprobe::test
