#include "gpuprobe/analysis.hpp"

#include "checks/claims.hpp"

namespace gpuprobe {

Analysis::Analysis(Result& result, Claims* claims)
    : params(result.params),
      device(result.environment.device.value_or(Device{})),
      rows(result.table),
      is_measured(claims != nullptr),
      result_(&result),
      claims_(claims) {}

void Analysis::expect(const std::string& id, const Rows& of, const Claim& claim) {
    if (is_measured) {
        claims_->add(id, of, claim);
    }
}

void Analysis::expect_uninterrupted(const std::string& id, const Rows& of,
                                    const std::vector<Formula>& figures) {
    Formula is_whole = true;
    for (const Formula& figure : figures) {
        is_whole = is_whole && known(figure);
    }
    expect("health.interrupted", of,
           holds(is_whole, "another process kept interrupting; rows left null"));
    expect(id, of.where(is_whole), present(figures));
}

std::optional<Law> Analysis::law(const std::string& id) {
    return is_measured ? claims_->judge_law(id) : std::nullopt;
}

void Analysis::skip(std::string id, std::string reason) {
    if (is_measured) {
        claims_->judge().skip(std::move(id), std::move(reason));
    }
}

void Analysis::note(std::string id, std::string text, Values values, const Record& more) {
    values.insert(values.end(), more.begin(), more.end());
    result_->findings.insert(result_->findings.begin() + notes_++,
                             {std::move(id), std::move(text), std::move(values)});
}

void Analysis::footnote(std::string id, std::string text, Values values) {
    result_->findings.push_back({std::move(id), std::move(text), std::move(values)});
}

void Analysis::fact(Fact entry) {
    result_->facts.push_back(std::move(entry));
}

void Analysis::fact(Topic topic, std::string id, Row row, const Metric& metric, Record conditions,
                    std::string text) {
    fact({topic, std::move(id), std::move(conditions), row[metric], metric.column.unit,
          std::fmax(row[metric.spread], 0), std::move(text)});
}

bool baseline_is_required(const Params& params) {
    return !params.has(baseline_parameter()) || params[baseline_parameter()] == "required";
}

}  // namespace gpuprobe
