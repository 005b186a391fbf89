#include "render/terminal/view.hpp"

#include "core/registry.hpp"
#include "render/terminal/plots.hpp"
#include "render/terminal/tables.hpp"
#include "tests/support/support.hpp"

namespace gpuprobe::test {
namespace {

std::string without_colour(std::string text) {
    for (std::size_t at = text.find('\x1b'); at != std::string::npos; at = text.find('\x1b', at)) {
        text.erase(at, text.find('m', at) - at + 1);
    }
    return text;
}

void expect_fit(const Result& result, const Screen& screen) {
    const Lines lines = view_lines(result, screen, Fitting::one_screen, {"Wrote x.json"});
    EXPECT_LT(lines.size(), screen.lines) << text_of(lines);
    for (const std::string& line : lines) {
        EXPECT_LE(width_of(without_colour(line)), screen.columns) << line;
    }
    const std::string text = text_of(lines);
    EXPECT_EQ(text.find('\x1b') != std::string::npos, screen.colour);
    EXPECT_TRUE(screen.unicode || width_of(text) == text.size());
}

TEST(View, FitsEveryWindow) {
    Result failing = recording(stride_probe);
    std::ranges::fill(failing.table.numbers("issue_cycles"), 1);
    const std::vector<Result> results{recording(stride_probe),
                                      recording(pad_probe),
                                      recording(sweep_probe),
                                      recording(pattern_probe),
                                      recording(policy_probe),
                                      recording(divergence_probe),
                                      recording(map_probe),
                                      recording(hiding_probe),
                                      recording(branch_probe),
                                      predicted(policy_probe),
                                      predicted(divergence_probe),
                                      predicted(map_probe),
                                      predicted(hiding_probe),
                                      predicted(branch_probe),
                                      rechecked(failing),
                                      predicted(sweep_probe, {"period=32", "stride=1..3000"}),
                                      predicted(sweep_probe, {"stride=31"}),
                                      predicted(sweep_probe, {"period=31..33", "stride=31..33"}),
                                      predicted(pad_probe, {"period=1..40", "width=4,8"}),
                                      predicted(pad_probe, {"period=1..40", "stride=31"})};
    for (const Result& result : results) {
        for (const auto& [columns, lines] : {std::pair<std::size_t, std::size_t>{40, 16},
                                             {80, 24},
                                             {80, 48},
                                             {132, 33},
                                             {250, 90}}) {
            expect_fit(result, {columns, lines, false, false});
            expect_fit(result, {columns, lines, true, false});
            expect_fit(result, {columns, lines, true, true});
        }
    }
}

TEST(View, NamesTheDisturbanceInASmallWindow) {
    Result result = recording(stride_probe);
    result.health.lost_ms = result.health.watched_ms / 2;
    EXPECT_THAT(text_of(view_lines(rechecked(result), {80, 24}, Fitting::one_screen, {})),
                HasSubstr("lost to another process"));
}

TEST(View, NeverMergesWarpsThatDoNotShareAScheduler) {
    EXPECT_THAT(text_of(view_lines(recording(map_probe), {80, 24}, Fitting::one_screen, {})),
                AllOf(HasSubstr("; a corner"), HasSubstr("1 |          @@      @@      @@")));
}

TEST(View, ShowsDeviceFindingsAndVerdictInASmallWindow) {
    EXPECT_THAT(
        text_of(view_lines(rechecked(recording(sweep_probe)), {80, 24}, Fitting::one_screen, {})),
        AllOf(HasSubstr("measured on NVIDIA H100"), HasSubstr("one less than the period"),
              HasSubstr("The safest period"), HasSubstr("Calibration: pass;")));
}

TEST(View, LabelsAPredictionAndGivesItNoVerdict) {
    EXPECT_THAT(text_of(view_lines(predicted(pad_probe), {}, Fitting::whole, {})),
                AllOf(HasSubstr("PREDICTED"), Not(HasSubstr("Calibration"))));
}

TEST(View, SaysWhenOnlyLawsWereChecked) {
    EXPECT_EQ(verdict_text({Verdict::pass, ""}), "pass (laws only)");
    EXPECT_EQ(verdict_text({Verdict::pass, "Hopper"}), "pass");
}

TEST(View, AFilesTextCannotSteerTheTerminal) {
    Result result = recording(pattern_probe);
    result.findings.at(0).text = "a\x1b[2Jb\xC2\x9B";
    result.table.texts("lanes")[0] = "\x1b[2J";
    const std::string text = text_of(view_lines(result, {}, Fitting::whole, {}));
    EXPECT_THAT(text, AllOf(HasSubstr("a?[2Jb?"), Not(HasSubstr("\x1b"))));
}

Lines drawn(const Result& result, std::size_t lines) {
    return plot_lines(result, {}, lines);
}

TEST(HeatMap, PutsEachCellInItsPlace) {
    EXPECT_THAT(drawn(predicted(sweep_probe, {"period=31..33", "stride=31..33"}), 10),
                ElementsAre(HasSubstr("1 [ .:-=+*#%@] 32"), "   31 |@@@      |",
                            "   32 |###      |", "   33 |===      |", "       31    33"));
}

TEST(HeatMap, KeepsOneSpikeAmongManyCellsAndMarksWhatWasNotMeasured) {
    Result result = recording(sweep_probe);
    const auto latency = result.table.numbers("latency_cycles");
    std::ranges::fill(latency, 23);
    std::ranges::fill(latency.last(std::size_t{128} * 16), missing);
    latency[5000] = 85;
    const Lines lines = drawn(result, 10);
    EXPECT_EQ(std::ranges::count(text_of({lines.begin() + 1, lines.end()}), '@'), 1);
    EXPECT_THAT(lines.at(8), HasSubstr("|" + std::string(64, '?') + "|"));
}

TEST(Curves, DrawBarsToScale) {
    EXPECT_THAT(drawn(predicted(stride_probe, {"op=load", "width=4", "stride=0..32:4"}), 4),
                ElementsAre("Wavefronts by stride, from 0 to 32 wavefronts",
                            "  |                        ###", "  |______ooo___###___ooo___###",
                            "   0     8     16    24    32"));
}

Table awkward_table() {
    Table table({{"n", "", Role::axis}, {"a_note", "", Role::label, "", CellType::text}}, 3);
    table.numbers("n")[0] = -1.5;
    table.numbers("n")[2] = 10;
    table.texts("a_note")[0] = "=SUM(A1)";
    table.texts("a_note")[1] = "x,\"y\"|<b>*";
    return table;
}

TEST(Tables, TextStaysText) {
    EXPECT_EQ(csv_text(awkward_table()), "n,a_note\n-1.5,'=SUM(A1)\n,\"x,\"\"y\"\"|<b>*\"\n10,\n");
    EXPECT_EQ(markdown_text(awkward_table()),
              "| n | a_note |\n| ---: | --- |\n| -1.5 | =SUM(A1) |\n|  | x,\"y\"\\|\\<b\\>\\* |\n| "
              "10 |  |\n");
    EXPECT_EQ(aligned_text(awkward_table()),
              "   n  a_note\n-1.5  =SUM(A1)\n   -  x,\"y\"|<b>*\n10.0  -\n");
}

}  // namespace
}  // namespace gpuprobe::test
