#pragma once

#include <fmt/format.h>

#include "gpuprobe/claim.hpp"
#include "gpuprobe/result.hpp"
#include "gpuprobe/rows.hpp"

namespace gpuprobe {

class Claims;

/// Some of a finding's values: a named one, a column of the row that it is about, or a record.
struct Evidence {
    Evidence(std::string name, Datum value) : values{{std::move(name), std::move(value)}} {}
    // NOLINTBEGIN(*-explicit-*): they are written as one plain list
    Evidence(const Field& field) : column(field) {}
    Evidence(const Record& record) : values(record.begin(), record.end()) {}
    // NOLINTEND(*-explicit-*)

    Values values{};
    std::string column{};
};

/// The items that a finding lists: each as words for its sentence, and as a record for scripts.
struct Listing {
    Strings texts;
    std::vector<Record> records;

    void add(std::string text, Record record) {
        texts.push_back(std::move(text));
        records.push_back(std::move(record));
    }
};

/// In a sentence about a row, a column or a formula stands for its value there.
template <class Argument>
auto cell_of(Row row, const Argument& argument) {
    if constexpr (std::derived_from<Argument, Text>) {
        return row.text(argument);
    } else if constexpr (std::derived_from<Argument, Number> || std::same_as<Argument, Formula>) {
        return row[argument];
    } else {
        return argument;
    }
}

/// For fmt::format, which checks it as it is compiled.
template <class... Arguments>
using Sentence = fmt::format_string<decltype(cell_of({}, std::declval<Arguments>()))...>;

/// Derives columns, states checks, and says what the rows show. It sees nothing but the result, so
/// it gives the same answer for a stored one as for a fresh one, on any machine.
class Analysis {
  public:
    /// A prediction has no `claims`.
    Analysis(Result& result, Claims* claims);

    const Params& params;
    const Device device;  ///< with nothing filled in if there is none
    const Health& health;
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
    /// Calls a step of the analysis for each group of rows.
    void for_each(const std::vector<Rows>& groups,
                  const std::function<void(Analysis&, const Rows&)>& step) {
        for (const Rows& group : groups) {
            step(*this, group);
        }
    }
    /// Two figures of a row say the same, within that share, or the file was damaged.
    void expect_agreement(const Number& stored, const Formula& worked_out, double share);
    /// A check that could be judged with a baseline, a library or another build. --strict fails.
    void skip(std::string id, std::string reason);
    /// One that this GPU, or these rows, can never decide.
    void not_applicable(std::string id, std::string reason);
    /// Those rows may be off through no fault of the GPU's. Where they fail a check or differ in a
    /// comparison, that is inconclusive.
    void distrust(const Rows& of, const std::string& reason);
    /// The same if the clock stepped, for cycles spent in L2 or DRAM, which have clocks of their
    /// own.
    void follow_clock(const Rows& of);
    /// The bound that `most_dram_gb_per_s` makes of each row's pin rate. It warns of rates between
    /// the two.
    Formula dram_bound(const Rows& of, const Formula& gb_per_s, const Number& pin_gb_per_s);

    /// A finding: its values, for scripts, and its sentence.
    template <class... Arguments>
    void note(const std::string& id, const std::vector<Evidence>& values,
              Sentence<Arguments...> sentence, const Arguments&... arguments) {
        add_note({}, id, values, fmt::format(sentence, cell_of({}, arguments)...));
    }
    void note(const std::string& id, const std::vector<Evidence>& values, std::string text) {
        add_note({}, id, values, std::move(text));
    }
    /// One about a row. There is none about the null row.
    template <class... Arguments>
    void note(Row row, const std::string& id, const std::vector<Evidence>& values,
              Sentence<Arguments...> sentence, const Arguments&... arguments) {
        if (row) {
            add_note(row, id, values, fmt::format(sentence, cell_of(row, arguments)...));
        }
    }
    /// One that follows the others: for what concerns the instrument more than the GPU.
    template <class... Arguments>
    void footnote(const std::string& id, const std::vector<Evidence>& values,
                  Sentence<Arguments...> sentence, const Arguments&... arguments) {
        add_note({}, id, values, fmt::format(sentence, cell_of({}, arguments)...), true);
    }

    /// An entry for a hardware profile.
    void fact(Fact entry);
    /// That of each row's figure, with its unit and its spread. It holds for the row's cells in
    /// those columns, by default the axes, and for the further conditions.
    void fact(Topic topic, const std::string& id, const Rows& of, const Metric& metric,
              const Strings& columns = {}, const Record& further = {},
              const Formula& share_of_limit = missing);

  private:
    void add_note(Row row, const std::string& id, const std::vector<Evidence>& values,
                  std::string text, bool is_footnote = false);

    Result* result_;
    Claims* claims_;
    std::ptrdiff_t notes_ = 0;
};

/// For `Probe::explain_model`: a prediction that has only this to say.
std::function<void(Analysis&)> model_note(std::string id, std::string text);

/// False if the run has `baseline=if_known`.
bool baseline_is_required(const Params& params);

}  // namespace gpuprobe
