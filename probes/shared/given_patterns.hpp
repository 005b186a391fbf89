#pragma once

#include <string>
#include <utility>
#include <vector>

#include "gpuprobe/model/banks.hpp"
#include "gpuprobe/model/expression.hpp"
#include "gpuprobe/params.hpp"

namespace gpuprobe {

/// The user's patterns: those of `lanes`, or each step of each expression of `index`.
/// All of it throws `bad_input`.
class GivenPatterns {
  public:
    /// With `op` and `width`, which the defaults follow.
    static std::vector<Parameter> parameters();

    /// `params` must outlive it.
    explicit GivenPatterns(const Params& params);

    [[nodiscard]] std::size_t count() const;
    [[nodiscard]] Lanes lanes(std::size_t pattern, Access access) const;
    /// Its expression and step; empty and missing for one of `lanes`.
    [[nodiscard]] std::pair<std::string, double> origin(std::size_t pattern) const;

  private:
    [[nodiscard]] Lanes evaluated(std::size_t pattern, Access access) const;

    const Patterns* listed_ = nullptr;
    std::vector<Expression> indices_;
    Expression active_{"1", lane_and_step};
    std::size_t steps_ = 1;
};

}  // namespace gpuprobe
