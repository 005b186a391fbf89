#include "snippet/user_probes.hpp"

namespace gpuprobe::snippet {

void explain_missing_rows(Analysis& analysis, const std::string& id, const Formula& figure,
                          const std::function<std::string(Row)>& name_of_row) {
    for (const Row row : analysis.rows) {
        analysis.note(row.reason().empty() ? Row{} : row, "no_figure", {row.record()},
                      "{} has {}: {}.", name_of_row(row),
                      is_missing(row[figure]) ? "no figures" : "only one figure", row.reason());
    }
    analysis.expect(id + ".measured", analysis.rows,
                    holds(known(figure), "There is no figure for ROWS.").without_excuse());
}

}  // namespace gpuprobe::snippet
