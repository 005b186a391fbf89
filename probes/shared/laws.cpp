#include "probes/shared/laws.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "gpuprobe/text.hpp"

namespace gpuprobe {

template <>
inline constexpr std::array names_of<Quantity>{"latency", "issue", "event"};

namespace {

/// "20 + 2 W + G".
std::string formula_text(Quantity quantity, const Fit& fit) {
    const std::array symbols{"", quantity == Quantity::latency ? "W" : "max(W, G)", "G"};
    std::string text;
    for (std::size_t term = 0; term < most_terms; ++term) {
        const double coefficient = fit.coefficients[term];
        const std::string size = number_text(std::abs(coefficient), 1);
        if (size == "0") {
            continue;
        }
        const char* const plus = text.empty() ? "" : " + ";
        const char* const minus = text.empty() ? "-" : " - ";
        text += coefficient < 0 ? minus : plus;
        if (term == 0 || size != "1") {
            text += size + (term == 0 ? "" : " ");
        }
        text += symbols[term];
    }
    return text.empty() ? "0" : text;
}

}  // namespace

Tolerance tolerance_of(Quantity quantity) {
    if (quantity == Quantity::latency) {
        return {latency_tolerance_cycles};
    }
    return {issue_tolerance_cycles, quantity == Quantity::event ? event_tolerance : 0};
}

bool is_unsteady(Quantity quantity, double cycles, double spread_cycles) {
    return spread_cycles > tolerance_of(quantity).at(cycles);
}

std::string value_column(Quantity quantity, const std::string& suffix) {
    return name_of(quantity) + "_cycles" + suffix;
}

std::string spread_column(Quantity quantity, const std::string& suffix) {
    return name_of(quantity) + "_spread_cycles" + suffix;
}

std::vector<Column> timing_columns(Quantity quantity, const std::string& suffix) {
    constexpr std::array helps{"per access in a dependent chain; null for stores",
                               "per warp instruction on a saturated SM",
                               "per warp instruction, by CUDA events over a full grid"};
    const Tolerance tolerance = tolerance_of(quantity);
    return {{.name = value_column(quantity, suffix),
             .unit = "cycles",
             .role = Role::measured,
             .help = helps.at(static_cast<std::size_t>(quantity)),
             .better = Better::lower,
             .tolerance = tolerance.absolute,
             .relative_tolerance = tolerance.relative > 0 ? tolerance.relative : missing,
             .spread = spread_column(quantity, suffix),
             .by_events = quantity == Quantity::event},
            {spread_column(quantity, suffix), "cycles", Role::measured,
             "between the two least repeats"}};
}

std::string access_id(Access access) {
    return fmt::format("shared.{}{}", name_of(access.op), access.width_bytes);
}

Terms terms_of(Quantity quantity, const Observation& observation) {
    if (quantity == Quantity::latency) {
        return {1, observation.passes, observation.groups};
    }
    return {1, std::max(observation.passes, observation.groups), 0};
}

/// Two things are known from Hopper alone: which wide loads merge, and that nothing but the banks
/// limits the rate of conflict-free instructions.
bool BankLaws::known_to_apply(Access access, const Observation& observation) const {
    const auto& device = judge_->device();
    if (device && device->compute_capability == "9.0") {
        return true;
    }
    const bool merged = observation.groups < unmerged_groups(access);
    return !merged && (quantity_ == Quantity::latency || !observation.conflict_free);
}

std::optional<Law> BankLaws::hold(Access access, const std::vector<Observation>& observations) {
    const Timer timer = quantity_ == Quantity::event ? Timer::events : Timer::cycles;
    const Standard standard{access_id(access) + "." + value_column(quantity_),
                            tolerance_of(quantity_), timer};
    Curve curve{standard, quantity_ == Quantity::latency
                              ? Strings{"constant", "bank_passes", "groups"}
                              : Strings{"constant", "wavefronts"}};
    std::vector<Comparison> floors;
    std::vector<Observation> set_aside;
    for (const Observation& seen : observations) {
        floors.push_back({seen.row, seen.passes, seen.cycles, seen.spread_cycles});
        if (is_missing(seen.cycles) || known_to_apply(access, seen)) {
            curve.points.push_back(
                {seen.row, {terms_of(quantity_, seen), seen.cycles}, seen.spread_cycles});
        } else {
            set_aside.push_back(seen);
        }
    }
    const std::optional<Law> law = judge_->hold_to_law(curve);
    // A bank gives one word a cycle.
    judge_->compare({curve.standard.id + ".limit", curve.standard.tolerance, timer}, CheckKind::law,
                    floors, Bound::at_least);
    if (law) {
        remember(access, curve, *law);
    }
    if (!set_aside.empty()) {
        note_set_aside(curve, set_aside, law);
    }
    return law;
}

void BankLaws::note_set_aside(const Curve& curve, const std::vector<Observation>& set_aside,
                              const std::optional<Law>& law) {
    const std::string& id = curve.standard.id;
    judge_->skip(id + ".hopper_rules", counted(set_aside.size(), "point") +
                                           " would test a rule that is known from Hopper alone");
    if (!law || !law->rises.has_value()) {
        return;
    }
    // Both rules make an access cheaper, so where one does not hold the access costs more.
    const auto off = std::ranges::count_if(set_aside, [&](const Observation& seen) {
        const double expected = law->fit.at(terms_of(quantity_, seen));
        return seen.cycles - expected > curve.standard.tolerance.at(expected);
    });
    if (off > 0) {
        judge_->note({"unlike_hopper",
                      fmt::format("{}: {} of {} merged or conflict-free points cost more than "
                                  "Hopper's rules predict.",
                                  id, off, set_aside.size()),
                      {{"curve", id},
                       {"points", static_cast<double>(set_aside.size())},
                       {"off_law", static_cast<double>(off)}}});
    }
}

void BankLaws::remember(Access access, const Curve& curve, const Law& law) {
    if (!law.rises.has_value()) {
        return;  // these rows do not determine a law worth stating
    }
    double largest = 0;
    for (const Point& point : curve.points) {
        if (!is_unsteady(quantity_, point.sample.value, point.spread)) {
            largest =
                std::fmax(largest, std::abs(point.sample.value - law.fit.at(point.sample.terms)));
        }
    }
    largest_residual_ = std::max(largest_residual_, largest);
    Record record{{"op", name_of(access.op)}, {"width", static_cast<double>(access.width_bytes)}};
    for (std::size_t term = 0; term < curve.terms.size(); ++term) {
        record.emplace_back(curve.terms[term],
                            law.fit.determined[term] ? law.fit.coefficients[term] : missing);
    }
    const auto groups_of = [](const Point& point) { return point.sample.terms[2]; };
    if (const auto [fewest, most] =
            std::ranges::minmax(curve.points | std::views::transform(groups_of));
        quantity_ == Quantity::latency && fewest == most) {
        record.emplace_back("only_groups", most);  // whose cost is then in the constant
    }
    record.emplace_back("largest_residual_cycles", largest);
    records_.push_back(std::move(record));

    const std::string formula = formula_text(quantity_, law.fit);
    auto same =
        std::ranges::find(accesses_by_formula_, formula, &std::pair<std::string, Strings>::first);
    if (same == accesses_by_formula_.end()) {
        same = accesses_by_formula_.emplace(same, formula, Strings{});
    }
    same->second.push_back(access_text(access));
}

void BankLaws::report() {
    if (records_.empty()) {
        return;
    }
    Strings parts;
    for (const auto& [formula, accesses] : accesses_by_formula_) {
        parts.push_back(accesses_by_formula_.size() == 1
                            ? formula
                            : formula + " (" + join(accesses, ", ") + ")");
    }
    judge_->note({name_of(quantity_) + "_law",
                  fmt::format("{} fits {}; the largest residual is {}.", value_column(quantity_),
                              join(parts, " and "), number_text(largest_residual_, 2)),
                  {{"laws", records_}, {"largest_residual_cycles", largest_residual_}}});
}

}  // namespace gpuprobe
