#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <random>
#include <set>
#include <thread>

#include "tests/runner/runner_fixture.hpp"

/// Kills, full disks and the like.
namespace gpuprobe::test {
namespace {

using Clock = std::chrono::steady_clock;

class Failures : public RunnerTest {
  protected:
    /// Runs suite.json into `out` with --resume. Returns whether SIGKILL came before it ended.
    [[nodiscard]] bool killed_after(Clock::duration delay, const std::string& out) const {
        Strings words{path("../bin/with_host_probe"),
                      "run",
                      path("suite.json"),
                      "--resume",
                      "--out",
                      path(out)};
        std::vector<char*> arguments;
        std::ranges::transform(words, std::back_inserter(arguments),
                               [](std::string& w) { return w.data(); });
        arguments.push_back(nullptr);
        posix_spawn_file_actions_t actions{};
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
        pid_t pid = 0;
        const int failure =
            posix_spawn(&pid, arguments[0], &actions, nullptr, arguments.data(), environ);
        posix_spawn_file_actions_destroy(&actions);
        if (failure != 0) {
            throw std::system_error(failure, std::generic_category());
        }
        std::this_thread::sleep_for(delay);
        kill(pid, SIGKILL);
        int status = 0;
        waitpid(pid, &status, 0);
        return WIFSIGNALED(status);
    }

    /// The whole results in a folder that may not exist yet. A damaged one throws.
    [[nodiscard]] Strings whole_results(const std::string& folder) const {
        Strings found;
        for (const std::string& name : fs::exists(path(folder)) ? files(folder) : Strings{}) {
            if (name.ends_with(".json")) {
                const Result one = result(fs::path(folder) / name);
                EXPECT_EQ(rechecked(one).calibration.verdict, Verdict::pass) << name;
                found.push_back(name + std::to_string(one.table.rows()));
            }
        }
        return found;
    }

    /// Runs the lines where they may mount, or skips the test.
    void with_mounts(const std::string& lines, Ran& ran) const {
        if (shell("mkdir disk; unshare -rm mount -t tmpfs disk disk").code != 0) {
            GTEST_SKIP() << "this user cannot make a mount namespace";
        }
        write("inside.sh", lines);
        ran = shell("unshare -rm sh inside.sh");
    }
};

TEST_F(Failures, TwoHundredKillsLeaveNoDamageAndResumeFinishesTheSet) {
    Strings params;
    for (int run = 0; run < 6; ++run) {
        params.push_back(R"("n": "1..)" + std::to_string(300 + run) + '"');
    }
    write_suite(params);
    const Clock::time_point start = Clock::now();
    ASSERT_EQ(run("suite.json --out unbroken").code, 0);
    std::uniform_int_distribution<Clock::rep> moment(0, (Clock::now() - start).count());
    const Strings unbroken = whole_results("unbroken");
    std::mt19937 random(1);
    std::set<std::size_t> stages;
    for (int kills = 0; kills < 200;) {
        // Some folders are hit again while they resume.
        fs::remove_all(path("o"));
        bool may_pass = false;
        for (auto hits = 1 + random() % 2; hits > 0; --hits) {
            kills += killed_after(Clock::duration(moment(random)), "o") ? 1 : 0;
            const Strings found = whole_results("o");
            stages.insert(found.size());
            may_pass = found == unbroken;
        }
        ASSERT_TRUE(may_pass || check("o").code != 0);
        ASSERT_EQ(run("suite.json --out o --resume").code, 0);
        ASSERT_EQ(files("o"), files("unbroken"));
        ASSERT_EQ(whole_results("o"), unbroken);
    }
    EXPECT_GE(stages.size(), 5) << "the kills did not fall all over the run";
}

TEST_F(Failures, OnAFullDiskNothingIsLostAndResumeFinishesLater) {
    write_suite({"", R"("n": "1..999")", ""});
    Ran ran;
    with_mounts(R"(mount -t tmpfs -o size=48k disk disk
        with_host_probe run suite.json --out disk/o; echo first $?
        with_host_probe check disk/o >/dev/null; echo check $?; echo $(ls -A disk/o)
        cat /dev/zero >disk/filler; with_host_probe run host --out disk/p; echo full $?
        mount -o remount,size=1m disk
        with_host_probe run suite.json --out disk/o --resume | grep -c kept; echo $(ls -A disk/o))",
                ran);
    if (!IsSkipped()) {
        EXPECT_THAT(ran.out,
                    AllOf(HasSubstr("No space left"), HasSubstr("first 4\ncheck 4\nr0.json r1."),
                          HasSubstr(".unfinished r2.json\nfull 4\n2\nr0.json r1.json r2.json\n")));
        ASSERT_THAT(files(), Contains(MatchesRegex("r1-.*json")));
        EXPECT_EQ(result(files().at(2)).table.rows(), 999);
    }
}

TEST_F(Failures, AReadOnlyFolderIsRefusedBeforeMeasuring) {
    Ran ran;
    with_mounts(R"(mount -t tmpfs disk disk; with_host_probe run host --out disk >/dev/null
        mount -o remount,ro disk
        for where in '--out disk' '--out disk/new/x.json' '--out o --junit disk/j.xml'; do
            with_host_probe run host --set mode=chatter $where; echo $?
        done
        with_host_probe check disk >/dev/null; echo $?)",
                ran);
    if (!IsSkipped()) {
        EXPECT_EQ(ran.out, "2\n2\n2\n0\n");
        EXPECT_THAT(ran.err, AllOf(HasSubstr("Read-only file system"), Not(HasSubstr("remark"))));
    }
}

TEST_F(Failures, TwoSuitesAtOnceIntoOneFolderLoseNothing) {
    write_suite(Strings(20, ""));
    const Ran ran = shell(R"(for n in 1 2 2; do
        (with_host_probe run suite.json --set n=$n --out o >/dev/null; echo $?) & done; wait)");
    EXPECT_EQ(ran.out, "0\n0\n0\n");
    EXPECT_THAT(files("o"), SizeIs(40));
    EXPECT_THAT(whole_results("o"), SizeIs(40));
}

TEST_F(Failures, AFolderThatTheUserHasLockedIsStillWritten) {
    EXPECT_EQ(shell("mkdir o; timeout -s KILL 20 flock o with_host_probe run host --out o").code,
              0);
}

TEST_F(Failures, ASignalLeavesAJsonErrorAndNoOlderPassInTheReports) {
    write_suite({"", R"("mode": "hang")"});
    ASSERT_EQ(run("host --out o --junit j.xml --markdown s.md").code, 0);
    const Ran ran = shell(R"(: >log
        env --default-signal=INT with_host_probe run suite.json --out o --json --junit j.xml --markdown s.md 2>log & runner=$!
        until grep -q hanging log; do sleep 0.02; done; kill -INT $runner; wait $runner)");
    EXPECT_EQ(ran.code, 130);
    EXPECT_EQ(ran.json().integer("exit_code"), 130);
    EXPECT_THAT(read_text(path("j.xml")), AllOf(HasSubstr("errors=\"1\""), HasSubstr("stopped")));
    EXPECT_THAT(read_text(path("s.md")), HasSubstr("inconclusive"));
    EXPECT_EQ(check("o/r0.json").code, 0);
}

}  // namespace
}  // namespace gpuprobe::test
