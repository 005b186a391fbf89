#include "formats/result_writer.hpp"
#include "tests/support/support.hpp"

namespace gpuprobe::test {
namespace {

using Commands = ProgramTest;

/// Hides any GPU that the machine has.
constexpr const char* no_gpu = "CUDA_VISIBLE_DEVICES= ";

TEST_F(Commands, ListAndDescribeEveryProbe) {
    const std::vector<JsonNode> probes = shell("gpuprobe list --json").json().items("probes");
    EXPECT_GE(probes.size(), 9);
    std::string manual;
    for (const fs::directory_entry& page : fs::directory_iterator(source_file("docs/probes"))) {
        manual += read_text(page.path());
    }
    for (const JsonNode& probe : probes) {
        const std::string name = probe.text("name");
        EXPECT_THAT(shell("gpuprobe list").out, HasSubstr(name));
        EXPECT_THAT(shell("gpuprobe describe " + name).out,
                    AllOf(HasSubstr("seed"), HasSubstr("Columns")));
        EXPECT_EQ(shell("gpuprobe --json describe " + name).json().at("defaults").integer("seed"),
                  1);
        EXPECT_THAT(manual, HasSubstr("## " + name));
    }
}

TEST_F(Commands, WithoutAGpuRunSaysWhyPointsToPredictAndWritesNothing) {
    for (const char* command : {"gpuprobe run shared_pad_effect", "gpuprobe calibrate"}) {
        const Ran ran = shell(no_gpu + std::string(command));
        EXPECT_EQ(ran.code, 3);
        EXPECT_THAT(ran.err, AllOf(HasSubstr("NVIDIA driver"), HasSubstr("gpuprobe predict")));
        EXPECT_EQ(ran.out, "");
    }
    EXPECT_THAT(files(), IsEmpty());
}

TEST_F(Commands, WithoutAGpuDevicesListsNoneAndSaysWhy) {
    const Ran ran = shell(no_gpu + std::string("gpuprobe devices --json"));
    EXPECT_EQ(ran.code, 0);
    EXPECT_TRUE(ran.json().items("devices").empty());
    EXPECT_THAT(ran.json().at("problem").text("message"), HasSubstr("NVIDIA driver"));
}

TEST_F(Commands, BadInputExits2BeforeTheGpuAndIsJsonToo) {
    write("file", "");
    write("spec.json", R"({"probe": "shared_pad_effect"})");
    fs::create_directory(path("folder.json"));
    const std::vector<std::pair<std::string, std::string>> cases{
        {"", "give a command"},
        {"rnu", "did you mean 'run'"},
        {"run", "TARGET is required"},
        {"run shared_padding_phase_swep", "did you mean 'shared_padding_phase_sweep'"},
        {"run nothing.json", "nothing.json: cannot be read"},
        {"run spec.json --stride 3", "unknown option 'stride'"},
        {"run spec.json stride=1..4", "put --set before it"},
        {"describe calibration", "is a suite"},
        {"run spec.json --set stride", "NAME=VALUES"},
        {"run spec.json --set stride=", "stride: no value"},
        {"run spec.json --set strid=1", "did you mean 'stride'"},
        {"run spec.json --device -1", "not a GPU's index"},
        {"run spec.json --timeout nan", "above 0"},
        {"run spec.json --name ../x", "cannot be a file's name"},
        {"run spec.json --baseline spec.json", "gpuprobe.baseline/1"},
        {"run spec.json --out ''", "--out"},
        {"run spec.json --out file", "file is not a folder"},
        {"run spec.json --out file/x.json", "file is not a folder"},
        {"run spec.json --out folder.json", "not a plain file"},
        {"run spec.json --out /proc/x.json", "cannot write in /proc"},
        {"run spec.json --out spec.json", "also an input"},
        {"calibrate --out x.json", "need a folder"},
        {"calibrate --set nothing=1", "unknown parameter 'nothing'"},
        {"describe pad_effect", "did you mean 'shared_pad_effect'"},
        {"check nothing.json", "No such file"},
        {"show spec.json", "gpuprobe.result/1"},
        {"show spec.json --format cvs", "did you mean 'csv'"}};
    for (const auto& [arguments, cause] : cases) {
        const Ran ran = shell("gpuprobe --json " + arguments);
        EXPECT_EQ(ran.code, 2) << arguments;
        EXPECT_THAT(ran.err, HasSubstr(cause));
        EXPECT_THAT(ran.json().at("error").text("message"), HasSubstr(cause));
    }
    EXPECT_THAT(files(), ElementsAre("file", "folder.json", "spec.json"));
}

TEST_F(Commands, FlagsOverrideTheSpecAndTheSpecTheDefaults) {
    const Ran ran =
        shell(R"(echo '{"probe": "shared_pad_effect", "params": {"stride": 3, "pad": 2}}' |
        gpuprobe predict - --set stride=4 --set=width=8 --set 'period=[8, 16]' --out x.json)");
    ASSERT_EQ(ran.code, 0) << ran.err;
    const Table table = result("x.json").table;
    EXPECT_EQ(table.rows(), 2);
    EXPECT_EQ(row_at(table, "op=load width=8 period=16 pad=2 stride=4"), 1);
}

TEST_F(Commands, PredictWritesOnlyWithOutAndIsNothingToJudge) {
    EXPECT_THAT(shell("gpuprobe predict shared_pad_effect").out, HasSubstr("PREDICTED"));
    EXPECT_EQ(shell("gpuprobe predict calibration --json").json().items("results").size(), 6);
    EXPECT_THAT(files(), IsEmpty());
    ASSERT_EQ(shell("gpuprobe predict shared_pad_effect --out o").code, 0);
    EXPECT_EQ(shell("gpuprobe check o/shared_pad_effect.json").code, 5);
    EXPECT_EQ(shell("gpuprobe check o").code, 5);
    write("m.json", read_text(recording_path(pad_probe)));
    EXPECT_EQ(shell("gpuprobe predict m.json --out m.json").code, 2);
    EXPECT_EQ(result("m.json").source, Source::measured);
}

TEST_F(Commands, DryRunListsTheWorkAndGivesEachSetToTheRunsThatHaveIt) {
    const Ran ran = shell("gpuprobe calibrate --dry-run --json --set stride=1,2 --name n --out o");
    const std::vector<JsonNode> runs = ran.json().items("runs");
    ASSERT_EQ(runs.size(), 6);
    EXPECT_EQ(runs[1].text("name"), "n-shared_pad_effect");
    EXPECT_EQ(runs[1].integer("rows"), 2);
    EXPECT_EQ(runs[2].integer("rows"), 8);
    EXPECT_THAT(files(), IsEmpty());
}

TEST_F(Commands, AValueThatSuitsOneFamilyPassesTheOthersBy) {
    for (const char* line :
         {"calibrate --set op=load", "run all --set mode=0 --set stride=0..64"}) {
        EXPECT_EQ(shell(std::string("gpuprobe ") + line + " --dry-run").code, 0) << line;
    }
    const auto runs =
        shell("gpuprobe calibrate --set op=read --dry-run --json").json().items("runs");
    EXPECT_EQ(runs.at(5).integer("rows"), 2);
    EXPECT_EQ(shell("gpuprobe calibrate --set op=raed --dry-run").code, 2);
    EXPECT_EQ(shell("gpuprobe run global_bandwidth --set op=load --dry-run").code, 2);
}

TEST_F(Commands, CheckJudgesFilesAndFolders) {
    EXPECT_EQ(shell("gpuprobe check ../source/results/h100 --strict").code, 0);
    fs::create_directory(path("o"));
    EXPECT_EQ(shell("gpuprobe check o").code, 5);

    Result result = recording(pad_probe);
    write("o/sound.json", result_text(result));
    write("o/notes.json", R"({"rack": 4})");
    Ran ran = shell("gpuprobe check o");
    EXPECT_EQ(ran.code, 0);
    EXPECT_THAT(ran.err, HasSubstr("passed over o/notes.json"));

    result.table.numbers("issue_cycles_plain")[7] += 1;
    write("o/deep/wrong.json", result_text(result));
    ran = shell("gpuprobe check o");
    EXPECT_EQ(ran.code, 1);
    EXPECT_THAT(ran.out, HasSubstr("stride=8"));
    EXPECT_EQ(shell("gpuprobe check - --json <o/deep/wrong.json")
                  .json()
                  .at("calibration")
                  .text("verdict"),
              "fail");

    write("o/cut.json", result_text(result).substr(0, 3000));
    EXPECT_EQ(shell("gpuprobe check o").code, 2);
    write("o/cut.json", R"({"calibration": {"checks": [)");
    EXPECT_EQ(shell("gpuprobe check o").code, 2);
}

TEST_F(Commands, ABaselineFileReplacesTheBuiltInOneAndMustMatch) {
    const auto check_with = [&](const std::string& edit) {
        return shell(
            "sed '" + edit + "' ../source/configs/baselines/hopper.json >b.json\n" +
            "gpuprobe check ../source/results/h100/shared_pad_effect.json --baseline b.json");
    };
    EXPECT_EQ(check_with("").code, 0);
    EXPECT_EQ(check_with("s/: 20,/: 21,/").code, 1);
    EXPECT_EQ(check_with("s/9.0/8.0/").code, 2);
    EXPECT_THAT(check_with("s/bank_passes/passes/").err, HasSubstr("did you mean 'bank_passes'"));
}

TEST_F(Commands, ShowDrawsOrPrintsEveryRow) {
    const std::string show = "gpuprobe show ../source/results/h100/shared_pad_effect.json";
    const auto lines = [&](const std::string& flags) {
        return std::ranges::count(shell(show + flags).out, '\n');
    };
    EXPECT_THAT(shell(show).out, AllOf(HasSubstr("cures strides 2, 4, 8"), Not(HasSubstr("\x1b"))));
    EXPECT_EQ(lines(" --format table"), 65);
    EXPECT_EQ(lines(" --format CSV"), 65);
    EXPECT_EQ(lines(" --format markdown"), 66);
    EXPECT_EQ(shell(show + " --json").out, read_text(recording_path(pad_probe)));
    EXPECT_EQ(shell(show + " >/dev/full").code, 4);
}

TEST_F(Commands, ColourNeedsATerminalAndNoNoColor) {
    if (shell("script -qec true /dev/null").code != 0) {
        GTEST_SKIP() << "no terminal can be made here";
    }
    const std::string line =
        " TERM=xterm script -qec 'gpuprobe predict shared_pad_effect' /dev/null";
    EXPECT_THAT(shell("NO_COLOR=" + line).out, HasSubstr("\x1b["));
    EXPECT_THAT(shell("NO_COLOR=1" + line).out,
                AllOf(HasSubstr("PREDICTED"), Not(HasSubstr("\x1b"))));
}

TEST_F(Commands, HelpAndVersion) {
    EXPECT_THAT(shell("gpuprobe --help").out,
                AllOf(HasSubstr("calibrate"), HasSubstr("Exit codes")));
    EXPECT_THAT(shell("gpuprobe run --help").out, HasSubstr("--dry-run"));
    EXPECT_THAT(shell("gpuprobe --version --json").json().text("architectures"), HasSubstr("sm_"));
}

}  // namespace
}  // namespace gpuprobe::test
