#pragma once

#include "gpuprobe/claim.hpp"
#include "gpuprobe/result.hpp"
#include "gpuprobe/rows.hpp"

namespace gpuprobe {

class Claims;

/// Derives columns, states checks, and says what the rows show. It sees nothing but the result, so
/// it gives the same answer for a stored one as for a fresh one, on any machine.
class Analysis {
  public:
    /// A prediction has no `claims`.
    Analysis(Result& result, Claims* claims);

    const Params& params;
    const Device device;  ///< with nothing filled in if there is none
    const Rows rows;
    const bool is_measured;

    /// The one way to state a check. Those with the same id are one check, of all their rows.
    void expect(const std::string& id, const Rows& of, const Claim& claim);
    void expect(const std::string& id, const Claim& claim) { expect(id, rows, claim); }
    /// `present`, where a figure is left null if it never ran without an interruption.
    void expect_uninterrupted(const std::string& id, const Rows& of,
                              const std::vector<Formula>& figures);
    /// Judges the `linear` claims with that id now. None, if nothing was measured steadily.
    std::optional<Law> law(const std::string& id);
    void skip(std::string id, std::string reason);

    /// A finding, whose values are those of both lists.
    void note(std::string id, std::string text, Values values = {}, const Record& more = {});
    /// Likewise, but after every plain one: for what concerns the instrument more than the GPU.
    void footnote(std::string id, std::string text, Values values = {});

    /// An entry for a hardware profile.
    void fact(Fact entry);
    /// That of a row's figure, with its unit and its spread.
    void fact(Topic topic, std::string id, Row row, const Metric& metric, Record conditions,
              std::string text = "");

  private:
    Result* result_;
    Claims* claims_;
    std::ptrdiff_t notes_ = 0;
};

/// False if the run has `baseline=if_known`.
bool baseline_is_required(const Params& params);

}  // namespace gpuprobe
