#include <regex>
#include <set>

#include "formats/result_reader.hpp"
#include "gpuprobe/text.hpp"
#include "tests/support/support.hpp"

/// What the release 21fc933 wrote on an H100.
namespace gpuprobe::test {
namespace {

Strings released_results() {
    Strings names;
    for (const char* folder : {"all", "others"}) {
        for (const fs::path& path :
             fs::directory_iterator(source_file("tests/data/21fc933") / folder)) {
            names.push_back(folder + ("/" + path.stem().string()));
        }
    }
    std::erase(names, "others/progress");  // whose verdict was wrong; see below
    std::ranges::sort(names);
    return names;
}

/// How many points were outside, of how many, and the worst row, in that release's words or
/// today's.
std::string points_of(const Check& check) {
    static const std::regex counts(R"(^(?:([\d,]+) of )?([\d,]+) points? )");
    static const std::regex worst(
        R"((?:worst at|is at) (.*?)(?:, where the figure|; disturbed|$))");
    std::smatch found;
    std::string text;
    if (std::regex_search(check.detail, found, counts)) {
        text = (found[1].matched ? found.str(1) : "0") + " of " + found.str(2);
    }
    return std::regex_search(check.detail, found, worst) ? text + " " + found.str(1) : text;
}

std::multiset<std::string> verdicts_and_ids(const Result& result) {
    std::multiset<std::string> texts{name_of(result.calibration.verdict)};
    for (const Check& check : result.calibration.checks) {
        texts.insert(check.id + " " + name_of(check.verdict) + " " +
                     number_text(check.observed, 3) + " " + points_of(check));
    }
    // That release did not tell the two apart.
    for (const Strings& ids : {skipped_checks(result), not_applicable_checks(result)}) {
        for (const std::string& id : ids) {
            texts.insert(id + " unjudged");
        }
    }
    for (const Finding& one : result.findings) {
        texts.insert("finding " + one.id);
    }
    return texts;
}

class Released : public ::testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Results, Released, ::testing::ValuesIn(released_results()),
                         [](const auto& test) { return file_name_part(test.param); });

TEST_P(Released, KeepsItsVerdictCheckIdsAndFindingIds) {
    const Result stored =
        parse_result(read_text(source_file("tests/data/21fc933/" + GetParam() + ".json")));
    std::multiset<std::string> expected = verdicts_and_ids(stored);
    if (stored.params.find("index") != nullptr) {
        expected.insert("finding index_unit");  // which that release lacked
    }
    Result again = rechecked(stored);
    // That release had no model of occupancy, which its results now meet as well.
    const auto added = std::erase_if(again.calibration.checks, [](const Check& check) {
        return check.id == "compute.occupancy.as_the_model_says" && check.verdict == Verdict::pass;
    });
    EXPECT_EQ(added, stored.probe == occupancy_probe ? 1 : 0);
    EXPECT_EQ(verdicts_and_ids(again), expected);
}

TEST(ReleasedFalseAlarm, AnAluWarpBesideConflictedLoadsIsNotHeldToEqualProgress) {
    const Result stored =
        parse_result(read_text(source_file("tests/data/21fc933/others/progress.json")));
    EXPECT_THAT(checks_with(stored, Verdict::fail), ElementsAre("warp.equal_progress"));
    EXPECT_THAT(checks_with(rechecked(stored), Verdict::pass), Contains("warp.equal_progress"));
    EXPECT_EQ(rechecked(stored).calibration.verdict, Verdict::pass);
}

}  // namespace
}  // namespace gpuprobe::test
