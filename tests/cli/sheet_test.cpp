#include "gpuprobe/text.hpp"
#include "profile/kernel_rules.hpp"
#include "render/terminal/screen.hpp"
#include "tests/support/damage.hpp"

/// The data sheet, in `profile` and in `report`.
namespace gpuprobe::test {
namespace {

using ::testing::ContainsRegex;

class DataSheet : public ProgramTest {
  protected:
    void SetUp() override {
        ProgramTest::SetUp();
        ASSERT_EQ(shell("ln -s ../source/results/h100 ../source/results/h200 .").code, 0);
    }

    /// The cells of the first line that starts so.
    static Strings cells_of(const std::string& csv, const std::string& start) {
        for (const std::string_view line : split(csv, '\n')) {
            if (line.starts_with(start)) {
                return each(split(line, ','),
                            [](std::string_view one) { return std::string(one); });
            }
        }
        return {};
    }
};

TEST_F(DataSheet, TheRecordingsFillEveryLineAndGiveTenRules) {
    const std::string out = shell("COLUMNS=80 gpuprobe profile h100 h200").out;
    EXPECT_THAT(out, AllOf(Not(ContainsRegex("  -( |\n)")), HasSubstr(" 10. Fuse"),
                           Not(HasSubstr(" 11. "))));
    for (const std::string_view line : split(out, '\n')) {
        EXPECT_LE(width_of(line), 80) << line;
    }
    // Its heading, each line that src/profile/data_sheet.cpp asks for, and the rules.
    EXPECT_EQ(std::ranges::count(shell("gpuprobe profile h100 --format csv").out, '\n'),
              1 + 75 + 10);
}

TEST_F(DataSheet, ARatioIsTheSecondGpuOverTheFirst) {
    const auto l2_read = [&](const std::string& folder) {
        return number_at(result(folder + "/global_bandwidth.json").table, "level=l2 op=read",
                         "gb_per_s");
    };
    const std::string csv = shell("gpuprobe profile h200 h100 --format csv").out;
    EXPECT_THAT(csv, ::testing::StartsWith("section,figure,unit,value_1,value_2,ratio,"));
    const Strings cells = cells_of(csv, "Memory hierarchy,L2 read,");
    EXPECT_DOUBLE_EQ(std::stod(cells.at(3)), l2_read("h200"));
    EXPECT_NEAR(std::stod(cells.at(5)), l2_read("h100") / l2_read("h200"), 1e-5);
    EXPECT_THAT(shell("gpuprobe profile h100 h200 --format markdown").out,
                ContainsRegex(R"(\| L2 read \| 8,... GB/s \| 9,... GB/s \| 1\.1.x \|)"));
}

TEST_F(DataSheet, AFigureThatOneGpuLacksHasNoRatio) {
    const std::string out =
        shell("gpuprobe profile h100/sync_cost.json h200/global_latency.json").out;
    EXPECT_THAT(out,
                AllOf(ContainsRegex("L1 latency +- +32 cycles\n"),
                      ContainsRegex("mbarrier +70 cycles +-\n"), Not(HasSubstr("Compute peaks"))));
}

TEST_F(DataSheet, ARuleNeedsThisGpusFiguresToBearItOut) {
    const auto rules_with = [](double graph_us) {
        gpuprobe::Profile launches;
        for (const auto& [method, us] : {std::pair("stream", 3.0), {"graph", graph_us}}) {
            const Record conditions{{"method", method}, {"argument_bytes", 16}};
            launches.entries.push_back(
                {{Topic::launch, "launch.host_time", conditions, us, "us"}, "", "", ""});
        }
        return each(kernel_rules(launches), &SheetRule::evidence);
    };
    EXPECT_THAT(rules_with(2),
                ElementsAre(HasSubstr("3 microseconds in a stream, and 2 in a graph")));
    EXPECT_THAT(rules_with(2.5), IsEmpty());
}

TEST_F(DataSheet, AFormatGoesToOutAndReplacesOnlyASheet) {
    write("a.json", recording(pipeline_probe));
    write("notes.md", "# Mine\n");
    for (const char* file : {"s.csv", "s.md", "s.csv", "s.md"}) {
        ASSERT_EQ(shell("gpuprobe profile a.json --out " + std::string(file)).code, 0);
    }
    EXPECT_EQ(read_text(path("s.csv")), shell("gpuprobe profile a.json --format csv").out);
    for (const char* flags :
         {"--format csv --out a.json", "--out notes.md", "--format csv --json", "--format svg"}) {
        EXPECT_EQ(shell("gpuprobe profile a.json " + std::string(flags)).code, 2) << flags;
    }
}

TEST_F(DataSheet, AGpusNameStaysText) {
    Result named = recording(pipeline_probe);
    Device card = named.environment.device.value_or(Device{});
    card.name = "=1|<b>";
    named.environment.device = card;
    write("a.json", named);
    const std::string both = "gpuprobe profile a.json h200/instruction_pipeline.json --format ";
    EXPECT_THAT(shell(both + "csv").out, HasSubstr(",'=1|<b>,"));
    EXPECT_THAT(shell(both + "markdown").out, HasSubstr(R"(| =1\|\<b\> |)"));
}

TEST_F(DataSheet, TheReportOpensWithItAndLeavesOutWhatFailed) {
    write("r/latency.json", recording(latency_probe));
    write("r/wrong.json", scaled(recording(bandwidth_probe), "gb_per_s", 2));
    write("r/stride.json", recording(stride_probe));
    ASSERT_EQ(shell("gpuprobe report r --out p.html").code, 0);
    const std::string html = read_text(path("p.html"));
    std::size_t before = 0;
    for (const char* part :
         {">What did not pass<", ">Data sheet<", R"(<a href="#global_latency">32 cycles</a>)",
          ">Main findings<", R"(class="family">Shared memory<)",
          R"(class="family">Global memory<)"}) {
        before = html.find(part, before);
        ASSERT_NE(before, std::string::npos) << part;
    }
    EXPECT_THAT(html.substr(0, html.find(">Main findings<")), Not(HasSubstr(" GB/s</a>")));
}

}  // namespace
}  // namespace gpuprobe::test
