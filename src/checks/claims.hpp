#pragma once

#include <map>

#include "checks/judge.hpp"
#include "gpuprobe/rows.hpp"

namespace gpuprobe {

/// Gathers a probe's claims by id, and puts them before the judge in the order of first mention.
class Claims {
  public:
    Claims(Judge& judge, bool requires_baseline)
        : judge_(&judge), requires_baseline_(requires_baseline) {}

    /// Its formulas are worked out now.
    void add(const std::string& id, const Rows& rows, const Claim& claim);
    std::optional<Law> judge_law(const std::string& id);
    void judge_the_rest();

    [[nodiscard]] Judge& judge() const { return *judge_; }

  private:
    struct Gathered {
        Claim claim;
        Curve curve;
        std::vector<Comparison> comparisons{};
        std::size_t failing_rows = 0;
        bool has_figure = false;
        bool is_judged = false;
    };

    std::optional<Law> judge_one(Gathered& check);

    Judge* judge_;
    bool requires_baseline_;
    std::map<std::string, Gathered> checks_;
    std::vector<Gathered*> order_;
};

}  // namespace gpuprobe
