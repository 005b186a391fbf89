#include "core/labels.hpp"
#include "core/registry.hpp"
#include "gpuprobe/statistics.hpp"
#include "render/html/page.hpp"
#include "render/svg/charts.hpp"
#include "tests/support/damage.hpp"

/// What needs no browser; tests/scripts/test_page.py has the rest.
namespace gpuprobe::test {
namespace {

using ReportCommand = ProgramTest;

TEST_F(ReportCommand, AFailureComesFirstAndIsJudgedAfresh) {
    write("r/good.json", recording(pipeline_probe));
    write("r/slow.json", scaled(recording(stride_probe), "latency_cycles", 1.1));
    const Ran ran = shell("gpuprobe report r --out deep/p.html --json");
    EXPECT_EQ(ran.code, 0);
    EXPECT_THAT(statuses(ran), ElementsAre("pass", "fail"));
    const std::string html = read_text(path("deep/p.html"));
    EXPECT_LT(html.find("#" + std::string(stride_probe)),
              html.find("#" + std::string(pipeline_probe)));
    EXPECT_THAT(html, HasSubstr("when it was recorded, its verdict was pass"));
}

TEST_F(ReportCommand, NamesWhatGaveNoResultAndLosesNoFile) {
    write("r/good.json", recording(pipeline_probe));
    write("r/cut.json", read_text(path("r/good.json")).substr(0, 900));
    write("r/guess.json", predicted(pad_probe));
    const Ran ran = shell("gpuprobe report r --out p.html");
    EXPECT_EQ(ran.code, 2);
    EXPECT_THAT(read_text(path("p.html")),
                AllOf(HasSubstr("r/cut.json"), HasSubstr("r/guess.json: it is a prediction")));
    EXPECT_EQ(shell("gpuprobe report r/good.json --out p.html").code, 0);

    write("notes.html", "<p>mine</p>");
    for (const char* arguments :
         {"r/good.json --out notes.html", "r/good.json --out r/good.json", "r/good.json --out r",
          "r/good.json", "r/cut.json --out q.html", "nowhere --out q.html"}) {
        EXPECT_EQ(shell("gpuprobe report " + std::string(arguments)).code, 2) << arguments;
    }
    EXPECT_EQ(shell("gpuprobe report r/guess.json --out q.html").code, 5);
    EXPECT_EQ(read_text(path("notes.html")), "<p>mine</p>");
    EXPECT_THAT(files(), ElementsAre("notes.html", "p.html", "r"));
}

TEST_F(ReportCommand, ManyRunsAreAllJudgedThoughOnlySomeAreDrawn) {
    for (int run = 0; run < 9; ++run) {
        write("r/run" + std::to_string(run) + "/x.json", recording(tlb_probe));
    }
    EXPECT_THAT(shell("gpuprobe report r --out p.html").out, HasSubstr("9 pass"));
    const std::string html = read_text(path("p.html"));
    EXPECT_THAT(html, AllOf(HasSubstr("<title>run6, bytes="), Not(HasSubstr("<title>run7, ")),
                            HasSubstr("<h4>run8</h4>"), HasSubstr("not drawn")));
}

TEST_F(ReportCommand, TheCommandThatItGivesRepeatsTheParameters) {
    EXPECT_EQ(page::repeat_command(recording(sweep_probe), "x"),
              "gpuprobe run shared_padding_phase_sweep");
    for (const Result& run : {predicted(pad_probe, {"stride=1..9:2,64", "seed=7"}),
                              predicted(pattern_probe, {"index=lane * (i + 1)", "steps=2"}),
                              predicted(pattern_probe, {"lanes=0*32; 0..60:4,null*16"}),
                              predicted(occupancy_probe, {"threads=64,96"}),
                              predicted(divergence_probe, {"roles=independent_alu*3+idle"})}) {
        const Ran ran = shell(page::repeat_command(run, "x") + " --dry-run --json");
        write("wanted.json", run);
        EXPECT_EQ(ran.out, shell("gpuprobe run wanted.json --dry-run --json").out) << ran.err;
    }
}

TEST(Charts, EveryProbeDrawsItsRecordingAndSurvivesAnyFigures) {
    for (const Probe& probe : all_probes()) {
        if (probe.name == "host" || probe.takes_code) {
            continue;
        }
        SCOPED_TRACE(probe.name);
        Result result = rechecked(recording(probe.name));
        EXPECT_THAT(svg::svg_document(result),
                    HasSubstr("measured on " + result.environment.device.value_or(Device{}).name));
        result = first_rows(result, std::min<std::size_t>(result.table.rows(), 200));
        for (const double figure : {0.0, -1.0, 1e-300, 1e17, 1e300, missing}) {
            Result odd = result;
            for (const Column& column : odd.table.columns()) {
                if (column.type == CellType::number) {
                    odd.table.numbers(column.name)[1] = figure;
                }
            }
            for (const Result& one : {odd, with_rows(odd, {1})}) {
                for (const auto& panels : svg::draw_charts(std::array{svg::Labelled{&one}})) {
                    for (const svg::Canvas& panel : panels) {
                        EXPECT_THAT(
                            panel.body(),
                            Not(::testing::ContainsRegex("[ML\"]-[ \"]|[^a-z](nan|inf)[^a-z]")))
                            << figure;
                    }
                }
            }
        }
    }
}

TEST(Charts, APredictionSaysSoAndNoSpikeIsLostInALargeOne) {
    EXPECT_THAT(svg::svg_document(predicted(sweep_probe, {"period=1..8"})), HasSubstr("PREDICTED"));
    const std::string curve =
        svg::svg_document(predicted(stride_probe, {"stride=1..4000", "op=load", "width=4"}));
    EXPECT_THAT(curve, AllOf(HasSubstr("highest of its neighbours"),
                             HasSubstr("stride=3968: wavefronts 32")));
    EXPECT_LT(curve.size(), 100'000);
    EXPECT_THAT(refusal([] { svg::svg_document(predicted(latency_probe)); }),
                HasSubstr("no figures"));
}

TEST_F(ReportCommand, APlotSaysWhatFailedAndWhichExperimentItIs) {
    const Result wrong = rechecked(scaled(recording(bandwidth_probe), "gb_per_s", 2));
    EXPECT_THAT(svg::svg_document(wrong), HasSubstr("verdict: fail"));
    EXPECT_THAT(svg::svg_document(predicted(sweep_probe, {"period=1..4", "pad=2"})),
                HasSubstr("pad=2"));

    Result other = recording(hiding_probe);
    write("r/a.json", other);
    other.params = predicted(hiding_probe, {"memory=dram"}).params;
    write("r/b.json", other);
    write("r/c.json", wrong);
    write("r/d.json", recording(bandwidth_probe));
    ASSERT_EQ(shell("gpuprobe report r --out p.html").code, 0);
    EXPECT_THAT(read_text(path("p.html")), AllOf(HasSubstr("a (memory=l2)"),
                                                 HasSubstr("memory=dram)"), HasSubstr("c (fail)")));
}

TEST(Charts, TheSweptAxisRunsAcrossAndAnUnevenOneSaysSo) {
    EXPECT_THAT(svg::svg_document(predicted(pad_probe, {"stride=32", "pad=0..8"})),
                HasSubstr(">Pad (elements)<"));
    const auto map = [](const char* strides) {
        return svg::svg_document(predicted(sweep_probe, {"period=1..8", strides}));
    };
    EXPECT_THAT(map("stride=1..16,999"), AllOf(HasSubstr("Not to scale"), HasSubstr(">999<")));
    EXPECT_THAT(map("stride=2..64:2"), Not(HasSubstr("Not to scale")));
}

TEST(Charts, TitlesAndAxesAreWordsAndNoColumnNames) {
    for (const std::string& probe : recorded_probes()) {
        const Result result = rechecked(recording(probe));
        for (const auto& panels : svg::draw_charts(std::array{svg::Labelled{&result}})) {
            for (const svg::Canvas& panel : panels) {
                EXPECT_THAT(panel.title().substr(0, panel.title().find(':')),
                            ::testing::MatchesRegex("[A-Z][^_=]*"))
                    << probe;
                EXPECT_THAT(panel.body(), Not(::testing::ContainsRegex("class=\"mid\">[^<]*[_=]")))
                    << probe;
            }
        }
    }
    EXPECT_THAT(svg::svg_document(rechecked(recording(copy_probe))),
                AllOf(HasSubstr("Bandwidth from DRAM by tile size: 1 stage"),
                      HasSubstr(">Bandwidth from DRAM (GB/s)<")));
    EXPECT_THAT(svg::svg_document(rechecked(recording("sync_cost"))),
                HasSubstr(">Latency (cycles)<"));
}

TEST(Charts, SizesThatWouldRoundAlikeKeepTheirOwnNames) {
    const Table table = predicted(latency_probe, {"bytes=115712,115840,1MiB,1025KiB"}).table;
    const auto name_of_row = [&](std::size_t row) { return cells_in_words(table, {"bytes"}, row); };
    EXPECT_THAT(each(first_indices(table.rows()), name_of_row),
                ElementsAre("working set 113 KiB", "working set 115840 B", "working set 1 MiB",
                            "working set 1049600 B"));
}

TEST(Charts, TicksAreRound) {
    using Kind = svg::Scale::Kind;
    EXPECT_THAT(svg::Scale({0, 34}, Kind::linear, 0, 1).ticks(), ElementsAre(0, 10, 20, 30));
    EXPECT_THAT(svg::Scale({0, 3}, Kind::counts, 0, 1).ticks(), ElementsAre(0, 1, 2, 3));
    EXPECT_THAT(svg::Scale({0, 100'000}, Kind::bytes, 0, 1).ticks(),
                ElementsAre(0, 32768, 65536, 98304));
    EXPECT_THAT(svg::Scale({25, 900}, Kind::decades, 0, 1).ticks(), ElementsAre(50, 100, 200, 500));
    EXPECT_DOUBLE_EQ(svg::Scale({1, 16}, Kind::octaves, 0, 100).at(4), 50);
}

TEST_F(ReportCommand, TheReadmesHeatMapIsThatOfTheRecording) {
    EXPECT_TRUE(shell("gpuprobe show --format svg " + recording_path(sweep_probe).string()).out ==
                read_text(source_file("docs/phase_sweep.svg")));
}

using Example = ProgramTest;

TEST_F(Example, TheManualsProbeJoinsEveryCommandByItself) {
    EXPECT_THAT(shell("with_example list").out, HasSubstr("integer_division"));
    EXPECT_EQ(shell("with_example predict example --json")
                  .json()
                  .items("results")
                  .at(0)
                  .items("rows")
                  .size(),
              2);
    EXPECT_EQ(shell("with_example run integer_division --set bits=16").code, 2);
}

}  // namespace
}  // namespace gpuprobe::test
