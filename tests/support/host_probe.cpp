#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "checks/judge.hpp"
#include "cuda/gpu.hpp"
#include "gpuprobe/cuda/check.hpp"
#include "gpuprobe/probe.hpp"

namespace gpuprobe {
namespace {

/// Doubles a number in the worker, or goes wrong there in the way that `mode` names.
void measure(const Params& params, Gpu& gpu, Table& table) {
    if (std::getenv("TEST_GPUS") != nullptr) {
        gpu.describe();
    }
    usleep(static_cast<useconds_t>(1000 * params.integer("delay_ms")));
    const std::string& mode = params.word("mode");
    if (mode == "crash") {
        kill(getpid(), SIGKILL);
    } else if (mode == "hang") {
        std::fputs("hanging\n", stderr);
        sleep(60);
    } else if (mode == "cuda_error") {
        cuda_check(cudaErrorIllegalAddress, "the test's call");
    } else if (mode == "chatter") {
        std::puts("a library's remark");
        std::fflush(stdout);
    }
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const double n = table.numbers("n")[row];
        if (n > 1000) {
            table.texts(reason_column)[row] = "is too large";
            continue;
        }
        table.numbers("twice")[row] = mode == "wrong" ? n : 2 * n;
        table.numbers("spread")[row] = mode == "unsteady" ? 9 : 0;
        table.numbers("worker")[row] = getpid();
    }
}

void calibrate(const Params& /*params*/, Table& table, Judge& judge) {
    std::vector<Comparison> rows(table.rows());
    for (std::size_t row = 0; row < table.rows(); ++row) {
        rows[row] = {row, 2 * table.numbers("n")[row], table.numbers("twice")[row],
                     table.numbers("spread")[row]};
    }
    judge.compare({"host.twice", {0.1}}, CheckKind::law, rows);
}

Probe make_probe() {
    const Strings modes{"sound", "wrong", "unsteady", "crash", "hang", "cuda_error", "chatter"};
    return {
        .name = "host",
        .family = "test",
        .question = "Does the runner work?",
        .reading = "",
        .parameters = {{"n", Arity::list, IntegerDomain{0, 9999}, "1..3", "a number"},
                       {"mode", Arity::one, WordDomain{modes}, "sound", "what goes wrong"},
                       {"delay_ms", Arity::one, IntegerDomain{0, 9999}, "0", "how long it takes"}},
        .columns = {{"n", "", Role::axis},
                    {.name = "twice",
                     .unit = "",
                     .role = Role::measured,
                     .tolerance = 0.1,
                     .spread = "spread"},
                    {"spread", "", Role::measured},
                    {"worker", "", Role::measured}},
        .plan = every_combination,
        .measure = measure,
        .predict = [](const Params&, Table&) {},
        .calibrate = calibrate,
        .explain = [](const Params&, Table&, Source) { return std::vector<Finding>{}; },
        .plot = [](const Params&,
                   Source) { return Plot{.values = {"twice"}, .listed = {"n", "twice"}}; },
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
