#include "gpuprobe/model/peaks.hpp"
#include "probes/shared/patterns.hpp"

namespace gpuprobe::shared {
namespace {

/// "20 + 2 W + G".
std::string formula_text(const std::string& quantity, const Fit& fit) {
    const std::array symbols{"", quantity == "latency" ? " W" : " max(W, G)", " G"};
    std::string text;
    for (std::size_t term = 0; term < most_terms; ++term) {
        const std::string size = number_text(std::abs(fit.coefficients[term]), 1);
        const std::string factor = term > 0 && size == "1" ? "" : " " + size;
        text += size == "0" ? ""
                            : fmt::format(" {}{}{}", fit.coefficients[term] < 0 ? '-' : '+', factor,
                                          symbols[term]);
    }
    return text.empty() ? "0" : (text[1] == '-' ? "-" : "") + text.substr(3);
}

void note_laws(Analysis& analysis, const std::string& quantity, const std::vector<BankLaw>& laws) {
    Strings formulas;
    std::map<std::size_t, Strings> accesses;  // of each formula
    std::vector<Record> records;
    double largest = 0;
    for (const BankLaw& law : laws) {
        if (!law.rises.has_value()) {
            continue;  // these rows do not determine a law worth stating
        }
        Record& record = records.emplace_back(
            Record{{"op", name_of(law.access.op)}, {"width", law.access.width_bytes}} +
            law.coefficients());
        if (quantity == "latency" && law.least[2] == law.most[2]) {
            record.emplace_back("only_groups", law.most[2]);  // whose cost is then in the constant
        }
        record.emplace_back("largest_residual_cycles", law.largest_residual);
        largest = std::max(largest, law.largest_residual);
        accesses[place_in(formulas, formula_text(quantity, law.fit))].push_back(
            accesses_text(law.access));
    }
    for (const auto& [place, texts] : accesses) {
        formulas[place] += accesses.size() > 1 ? " for " + join_and(texts) : "";
    }
    const std::map<std::string, std::string> leads{
        {"latency", "The latency in cycles is"},
        {"issue", "On a busy SM, the cycles from one access to the next are"},
        {"event", "By CUDA events, they are"}};
    if (!records.empty()) {
        const bool has_groups = join(formulas, "").find('G') != std::string::npos;
        const char* const symbols = has_groups
                                        ? ", with W passes through the banks and G groups of lanes."
                                        : ", with W passes through the banks.";
        analysis.footnote(
            quantity + "_law", {{"laws", records}, {"largest_residual_cycles", largest}},
            "{} {}, to within {} cycles{}", leads.at(quantity), join(formulas, ", and "),
            number_text(std::max(largest, 0.01), 2), quantity == "event" ? "." : symbols);
    }
}

/// An SM with 16 load/store units takes two cycles for a group, and Turing two more for a store.
double highest_floor(const Device& device, Access access) {
    return 2 *
           (unmerged_groups(access) + (is_store(access.op) && sm_version(device) == 75 ? 1 : 0));
}

/// Which wide loads merge is known from Hopper alone.
Formula is_set_aside(const Device& device, Access access, const Timing& one) {
    return sm_version(device) != 90 && known(one.cycles) && one.groups < unmerged_groups(access);
}

/// So is that nothing but the banks limits the rate of issue.
Formula may_be_on_floor(const Device& device, Access access, const Timing& one) {
    return sm_version(device) != 90 && known(one.cycles) && one.groups >= unmerged_groups(access) &&
           one.least_passes < highest_floor(device, access);
}

/// Gives the floor: what the accesses without conflicts cost.
double expect_floor(Analysis& analysis, const std::string& id, Access access, const Rows& rows,
                    const std::vector<Timing>& timings, const std::optional<Law>& law) {
    const Tolerance tolerance = timings.front().cycles.tolerance;
    const auto low_rows = [&](const Timing& one) {
        return rows.where(may_be_on_floor(analysis.device, access, one));
    };
    Reals free_cycles;
    for (const Timing& one : timings) {
        const Rows free = low_rows(one).where(one.passes <= one.groups);
        std::ranges::copy(free.values(one.cycles), std::back_inserter(free_cycles));
        analysis.expect(
            id + ".floor", free,
            at_most(one.cycles, highest_floor(analysis.device, access), tolerance).if_any());
    }
    const double floor = free_cycles.empty() ? missing : median(free_cycles);
    for (const Timing& one : timings) {
        const Formula by_law =
            law && law->rises.has_value() ? law->at(one.terms("issue")) : missing;
        // Where the floor was not seen, or lifts only some patterns of a mean, that leaves a range.
        const Formula lift =
            smaller(floor, highest_floor(analysis.device, access)) - one.least_passes;
        const Formula least = larger(by_law, floor);
        const Formula most =
            when(one.passes == one.least_passes && known(floor), least, by_law + larger(lift, 0));
        const Formula expected =
            when(one.passes <= one.groups, when(free_cycles.size() > 1, floor),
                 when(known(by_law), larger(least, smaller(one.cycles, most))));
        analysis.expect(id + ".floor.law", low_rows(one).with({expected}),
                        close_to(one.cycles, expected, tolerance).if_any());
    }
    return floor;
}

/// "shared.load4.issue_cycles", "shared.ldmatrix.x2.trans.issue_cycles".
std::string law_id(Access access, const std::string& quantity) {
    return fmt::format("shared.{}{}.{}_cycles", name_of(access.op),
                       access.op < Op::ldmatrix_x1 ? std::to_string(access.width_bytes) : "",
                       quantity);
}

/// A copy also passes through L1, which sets its rate while the banks have little to do. That, and
/// the rate of atomics, is known from Hopper alone.
std::optional<BankLaw> expect_turns_law(Analysis& analysis, const std::string& quantity,
                                        Access access, const Rows& rows, const Timing& one) {
    constexpr double most_copy_cycles = 4;
    const std::string id = law_id(access, quantity);
    const Tolerance tolerance = one.cycles.tolerance;
    analysis.expect(id + ".limit", rows, at_least(one.cycles, one.passes, tolerance));
    if (sm_version(analysis.device) != 90) {
        analysis.not_applicable(id + ".hopper_rules", "its rate is known from Hopper alone");
        return std::nullopt;
    }
    const Formula is_light = access.op == Op::cp_async && one.passes < most_copy_cycles;
    analysis.expect(id + ".floor", rows.where(is_light),
                    at_most(one.cycles, most_copy_cycles, tolerance).if_any());
    const Rows heavy = rows.where(!is_light);
    if (!heavy.empty()) {
        analysis.expect(id, heavy, linear(one.cycles, one.terms(quantity), tolerance));
    }
    const std::optional<Law> law = heavy.empty() ? std::nullopt : analysis.law(id);
    return law ? std::optional(BankLaw{*law, access, rows}) : std::nullopt;
}

std::optional<BankLaw> expect_bank_law(Analysis& analysis, const std::string& quantity,
                                       Access access, const Rows& rows,
                                       const std::vector<Timing>& timings) {
    const std::string id = law_id(access, quantity);
    const Tolerance tolerance = timings.front().cycles.tolerance;
    const bool has_floor = quantity != "latency" && sm_version(analysis.device) != 90;
    const auto is_off_law = [&](const Timing& one) {
        return is_set_aside(analysis.device, access, one) ||
               (has_floor && may_be_on_floor(analysis.device, access, one));
    };
    for (const Timing& one : timings) {
        analysis.expect(id, rows.where(!is_off_law(one)),
                        linear(one.cycles, one.terms(quantity), tolerance));
        // A bank gives one word a cycle.
        analysis.expect(id + ".limit", rows, at_least(one.cycles, one.passes, tolerance));
    }
    const std::optional<Law> law = analysis.law(id);
    const double floor =
        has_floor ? expect_floor(analysis, id, access, rows, timings, law) : missing;
    std::size_t merged = 0;
    std::size_t points = 0;
    std::size_t off = 0;
    for (const Timing& one : timings) {
        const Formula expected =
            law && law->rises.has_value() ? law->at(one.terms(quantity)) : missing;
        merged += rows.count(is_set_aside(analysis.device, access, one));
        points += rows.count(is_off_law(one));
        // Both rules make an access cheaper, so where one does not hold the access costs more.
        off +=
            rows.count(is_off_law(one) && one.cycles - expected > allowed_by(tolerance, expected));
    }
    if (merged > 0) {
        analysis.not_applicable(id + ".hopper_rules",
                                "which wide loads merge is known from Hopper alone");
    }
    if (off > 0) {
        analysis.footnote(
            "unlike_hopper",
            {{"curve", id}, {"points", points}, {"off_law", off}, {"floor_cycles", floor}},
            "For the {} of {}, {} of {} merged or lightly conflicted points cost more than "
            "Hopper's rules "
            "predict{}.",
            quantity == "latency" ? "latency" : "rate", accesses_text(access), off, points,
            is_missing(floor)
                ? ""
                : "; one without a conflict takes " + number_text(floor, 1) + " cycles");
    }
    return law ? std::optional(BankLaw{*law, access, rows, floor}) : std::nullopt;
}

}  // namespace

Formula BankLaw::cost(const Timing& timing, const std::string& quantity) const {
    const Formula by_law = at(timing.terms(quantity));
    return when(timing.least_passes < floor && timing.groups >= unmerged_groups(access),
                when(timing.passes == timing.least_passes, larger(by_law, floor)), by_law);
}

std::vector<Term> Timing::terms(const std::string& quantity) const {
    if (quantity == "latency") {
        return {{"bank_passes", passes}, {"groups", groups}};
    }
    return {{"wavefronts", larger(passes, groups)}};
}

std::vector<BankLaw> expect_bank_laws(Analysis& analysis, const std::string& quantity,
                                      const std::vector<Timing>& timings,
                                      std::optional<Access> only) {
    std::vector<BankLaw> laws;
    for (const Rows& rows : only ? std::vector(1, analysis.rows) : analysis.rows.by({op, width})) {
        const Access access = only ? *only : access_at(rows.first());
        if (quantity == "latency" && is_store(access.op)) {
            continue;
        }
        if (const auto law =
                takes_turns(access.op)
                    ? expect_turns_law(analysis, quantity, access, rows, timings.front())
                    : expect_bank_law(analysis, quantity, access, rows, timings)) {
            laws.push_back(*law);
        }
    }
    note_laws(analysis, quantity, laws);
    return laws;
}

std::vector<BankLaw> expect_pattern_laws(Analysis& analysis,
                                         const std::vector<const Pattern*>& patterns) {
    std::vector<BankLaw> laws;
    for (const std::string quantity : {"latency", "issue"}) {
        const bool is_chain = quantity == "latency";
        const auto timing_of = [&](const Pattern* one) {
            return Timing{is_chain ? one->latency : one->issue, one->passes, one->groups};
        };
        for (const BankLaw& law : expect_bank_laws(analysis, quantity, each(patterns, timing_of))) {
            for (const Pattern* one : patterns) {
                law.rows.set(is_chain ? one->latency_residual : one->issue_residual,
                             timing_of(one).cycles - law.cost(timing_of(one), quantity));
            }
            laws.push_back(law);
        }
    }
    return laws;
}

}  // namespace gpuprobe::shared
