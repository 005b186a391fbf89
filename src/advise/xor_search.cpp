#include "advise/xor_search.hpp"

#include <bit>
#include <cmath>
#include <random>
#include <tuple>

namespace gpuprobe {
namespace {

/// For each of the three stages; a unit takes about a nanosecond.
constexpr std::size_t most_work = 40'000'000;
constexpr int most_restarts = 200;
constexpr std::size_t most_finds = 32;

struct Choice {
    XorMatrix matrix{};
    double cost = 0;
};

/// How many shifts the matrix needs: its diagonals that are not empty.
int terms_of(const XorMatrix& matrix) {
    std::uint32_t diagonals = 0;
    for (std::size_t source = 0; source < matrix.size(); ++source) {
        diagonals |= std::uint32_t{matrix[source]} << (matrix.size() - source);
    }
    return std::popcount(diagonals);
}

/// The values of a column that are allowed: the cheapest first, and of those the simplest.
std::vector<Choice> choices_of(XorMatrix matrix, int source, const XorProblem::Costs& costs,
                               double limit, int most_terms) {
    std::vector<std::tuple<double, int, int, std::uint8_t>> order;
    for (std::uint8_t value = 0; value < bank_count; ++value) {
        matrix[source] = value;
        if (costs[value] <= limit && terms_of(matrix) <= most_terms) {
            order.emplace_back(costs[value], terms_of(matrix), std::popcount(value), value);
        }
    }
    std::ranges::sort(order);
    std::vector<Choice> choices;
    for (const auto& [cost, terms, flips, value] : order) {
        matrix[source] = value;
        choices.push_back({matrix, cost});
    }
    return choices;
}

class XorSearch {
  public:
    explicit XorSearch(const XorProblem& problem) : problem_(&problem) {
        best_.cost = problem.costs({}, problem.sources().front(), false, work_)[0];
    }

    /// Quickly finds a good matrix, which lets the next stage give up most branches.
    void descend_from_random_starts() {
        work_ = 0;
        std::mt19937 random(1);
        const std::vector<int>& sources = problem_->sources();
        Choice now = best_;
        for (int start = 0; start < most_restarts && best_.cost > 0 && work_ < most_work; ++start) {
            descend(now);
            best_ = now.cost < best_.cost - slack_of(best_.cost) ? now : best_;
            now = best_;
            for (std::size_t kick = 0; kick < 2 + start % sources.size(); ++kick) {
                const std::vector<Choice> all =
                    options(now.matrix, sources[random() % sources.size()]);
                now = all[random() % all.size()];
            }
        }
    }

    /// Whether it proved that no matrix costs less than the best.
    bool look_for_cheaper() {
        work_ = 0;
        return best_.cost == 0 ||
               walk(best_.cost - slack_of(best_.cost), any_terms, [&](const Choice& leaf) {
                   best_ = leaf;
                   return best_.cost - slack_of(best_.cost);
               });
    }

    /// Matrices as cheap as the best, of the fewest terms that it can find.
    std::vector<XorMatrix> simplest() {
        work_ = 0;
        const double limit = best_.cost + slack_of(best_.cost);
        std::vector<XorMatrix> found;
        for (int terms = 0; terms <= terms_of(best_.matrix) && found.empty(); ++terms) {
            walk(limit, terms, [&](const Choice& leaf) {
                found.push_back(leaf.matrix);
                return found.size() < most_finds ? limit : -1;
            });
        }
        found.push_back(best_.matrix);
        return found;
    }

    [[nodiscard]] double cost() const { return best_.cost; }

  private:
    static constexpr int any_terms = 32;

    std::vector<Choice> options(const XorMatrix& matrix, int source) {
        return choices_of(matrix, source, problem_->costs(matrix, source, false, work_),
                          std::numeric_limits<double>::max(), any_terms);
    }

    /// Changes a column at a time, until none helps.
    void descend(Choice& now) {
        for (double before = HUGE_VAL;
             now.cost + slack_of(now.cost) < before && work_ < most_work;) {
            before = now.cost;
            for (const int source : problem_->sources()) {
                now = options(now.matrix, source).front();
            }
        }
    }

    /// Branch and bound, a column to a level. `take` gets each whole matrix that costs at most the
    /// limit, and gives the limit from then on. False if the work ran out.
    template <class Take>
    bool walk(double limit, int most_terms, Take take) {
        const std::vector<int>& sources = problem_->sources();
        std::vector<std::pair<Choice, std::size_t>> open{{Choice{}, 0}};
        while (!open.empty() && work_ < most_work) {
            const auto [choice, level] = open.back();
            open.pop_back();
            if (choice.cost > limit) {
                continue;
            }
            if (level == sources.size()) {
                limit = take(choice);
                continue;
            }
            const int source = sources[level];
            const std::vector<Choice> next =
                choices_of(choice.matrix, source,
                           problem_->costs(choice.matrix, source, true, work_), limit, most_terms);
            for (std::size_t i = next.size(); i-- > 0;) {
                open.emplace_back(next[i], level + 1);
            }
            work_ += 100 * next.size();
        }
        return open.empty();
    }

    const XorProblem* problem_;
    Choice best_;
    std::size_t work_ = 0;
};

}  // namespace

XorFinds search_xors(const Workload& workload, XorKind kind, std::int64_t most_extra_bytes) {
    XorFinds finds;
    double cost = HUGE_VAL;
    // An overhang is cut back for as long as that costs no wavefront.
    std::int64_t room_bytes = kind == XorKind::lines_overhanging ? most_extra_bytes : 0;
    for (bool first = true; first || (room_bytes > 0 && finds.exhaustive); first = false) {
        const XorProblem problem(workload, kind, room_bytes);
        if (problem.sources().empty()) {
            break;
        }
        XorSearch search(problem);
        search.descend_from_random_starts();
        const bool proved = search.look_for_cheaper() && !problem.is_sample();
        finds.exhaustive = first ? proved : finds.exhaustive;
        if (search.cost() - slack_of(search.cost()) > cost) {
            break;
        }
        cost = search.cost();
        finds.swizzles.clear();
        for (const XorMatrix& matrix : search.simplest()) {
            const Swizzled swizzle = problem.swizzle_of(matrix);
            room_bytes = std::min(room_bytes, swizzle.extra_bytes(workload.tile()) - 1);
            if (!swizzle.terms.empty()) {
                finds.swizzles.push_back(swizzle);
            }
        }
    }
    return finds;
}

}  // namespace gpuprobe
