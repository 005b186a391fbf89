#include "gpuprobe/fma_loop.hpp"
#include "gpuprobe/gpuprobe.hpp"

namespace gpuprobe::code::register_banks {

using snippet::Fma;
using snippet::FmaLoop;

/// So many sums that each remainder by 4 has the registers for a, b and `used_sums`.
constexpr FmaLoop::Shape shape{48, 768};
/// Enough that no FFMA waits for another.
constexpr std::size_t used_sums = 8;
constexpr int banks = 2;

/// The numbers of the registers a, b and c, modulo 4. Instructions take the two sets in turn.
struct Placement {
    std::string name;
    std::array<std::array<int, 3>, 2> remainders;
};

const std::vector<Placement> placements{
    {"all_even", {{{0, 2, 0}, {0, 2, 0}}}}, {"four_apart", {{{0, 0, 0}, {0, 0, 0}}}},
    {"a_odd", {{{1, 0, 2}, {1, 0, 2}}}},    {"b_odd", {{{0, 1, 2}, {0, 1, 2}}}},
    {"c_odd", {{{0, 2, 1}, {0, 2, 1}}}},    {"c_alternates", {{{1, 0, 2}, {1, 0, 3}}}}};

const Axis<std::string> operands("operands", "",
                                 "the registers of a b + c; those not named are even",
                                 one_of(each(placements, &Placement::name)));
const Axis<std::string> reuse("reuse", "", "the operands that are marked .reuse",
                              one_of({"none", "a", "a_and_b"}));
const Metric cost("cycles_per_instruction", "cycles",
                  "of independent FFMA, with a warp on each scheduler", "spread_cycles",
                  Better::lower, {0.05, 0.02});
const Measured reads("bank_reads", "reads",
                     "by each instruction, from the busier of the even and the odd registers");
const MeasuredText sass("sass", "", "two instructions of the loop, read from its machine code");

/// Gives the row a reason if the compiler left too few registers of some remainder.
std::optional<FmaLoop> placed(const FmaLoop& compiled, Row row) {
    std::array<std::vector<int>, 4> pools;
    for (const int number : compiled.sum_registers()) {
        pools.at(number % 4).push_back(number);
    }
    const bool has_enough = std::ranges::min(each(pools, &std::vector<int>::size)) >= used_sums + 2;
    if (!row.admit(compiled.obstacle()) ||
        !row.admit(has_enough ? ""
                              : not_applicable("the compiler left no such registers to choose"))) {
        return std::nullopt;
    }
    const Placement& placement = *std::ranges::find(placements, row[operands], &Placement::name);
    return compiled.rewritten([&](std::size_t place) {
        const auto [a, b, c] = placement.remainders.at(place % 2);
        const int sum = pools.at(c)[2 + place % used_sums];
        return Fma{sum, pools.at(a)[0],       pools.at(b)[1],
                   sum, row[reuse] != "none", row[reuse] == "a_and_b"};
    });
}

/// An operand is not read if the instruction before kept it.
double busiest_bank_reads(const std::vector<Fma>& loop) {
    std::array<double, banks> counts{};
    Fma before = loop.back();
    for (const Fma& fma : loop) {
        counts.at(fma.a % banks) += before.reuses_a && before.a == fma.a ? 0 : 1;
        counts.at(fma.b % banks) += before.reuses_b && before.b == fma.b ? 0 : 1;
        counts.at(fma.c % banks) += 1;
        before = fma;
    }
    return std::ranges::max(counts) / static_cast<double>(loop.size());
}

void measure(Bench& bench) {
    LoopTimer timer(bench);
    const FmaLoop compiled = FmaLoop::compiled(bench.device(), {shape}).front();
    timer.each_row([&](Row row) {
        if (const std::optional<FmaLoop> loop = placed(compiled, row)) {
            const std::vector<Fma> code = loop->instructions();
            row.set(reads, busiest_bank_reads(code));
            row.set(sass, code[0].text() + "; " + code[1].text());
            timer.add_throughput(
                row, loop->kernel(), 4 * warp_lanes,
                [row](const Estimate& cycles, double fmas) { row.set(cost, 1 / fmas * cycles); });
        }
    });
}

void analyse(Analysis& analysis) {
    const Rows& rows = analysis.rows;
    analysis.expect("code.complete", present({cost, reads}));
    analysis.expect("code.banks.limit", at_least(without_spread(cost), 1, {0.01, 0}));
    for (const Rows& alike : rows.by({operands})) {
        analysis.expect("code.banks.reuse_never_slows", alike.where(reuse != "none"),
                        at_most(cost, alike.find(reuse == "none")[cost], cost.tolerance));
    }
    for (const Rows& alike : rows.with({cost, reads}).by_value(larger(reads, 1))) {
        const std::string count = number_text(alike[0][larger(reads, 1)]);
        analysis.expect("code.banks.reads_" + count + ".cycles_per_instruction", alike,
                        as_baseline(cost).if_known());
    }
    analysis.fact(Topic::instructions, "register_banks.fma_cost", rows, cost);
    const Row best = rows.least(cost);
    const Row worst = rows.greatest(cost);
    if (worst[cost] > 1.1 * best[cost]) {
        analysis.note(worst, "collisions",
                      {operands, reuse, cost, reads, {"least_cycles", best[cost]}},
                      "Operands collide: an FFMA that reads {} registers of one bank, even or odd, "
                      "takes {:.1f} cycles "
                      "where the best takes {:.1f}, as in {}.",
                      reads, cost, best[cost], worst[sass].substr(0, worst[sass].find(';')));
        const Row kept =
            rows.where(operands == worst[operands] && reuse != worst[reuse]).least(cost);
        analysis.note(
            kept, "reuse", {operands, reuse, cost},
            "Reuse {}: with .reuse on {}, the same registers take {:.1f} cycles.",
            kept[cost] < 1.1 * best[cost] ? "hides the collision" : "does not hide it all",
            kept[reuse] == "a" ? "a" : "a and b", cost);
    } else if (rows.distinct(reads).size() > 1) {
        analysis.note(best, "no_collisions", {cost},
                      "An FFMA takes {:.1f} cycles with any of these registers.", cost);
    }
}

const Registration registration{{
    .name = "register_banks",
    .question =
        "Do the operands of an instruction collide in the register file, and does reuse hide it?",
    .reading =
        "One loop of FFMA is compiled, and each row rewrites the registers and reuse flags in "
        "its machine code. A cost that follows bank_reads shows two banks, the even and the "
        "odd registers, of which each gives one operand a cycle.",
    .columns = {operands, reuse, cost, reads, sass},
    .labels = {{reuse, "Reuse"}, {cost, "Time for each instruction"}},
    .measure = measure,
    .analyse = analyse,
    .view = {.charts = {bars(cost).titled("Cycles for each FFMA")},
             .listed = {operands, reuse, reads, cost}},
}};

}  // namespace gpuprobe::code::register_banks
