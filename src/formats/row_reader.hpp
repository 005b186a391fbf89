#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "gpuprobe/table.hpp"

namespace gpuprobe {

/// Puts the cells of a result's rows into their columns. Members that are no column are passed
/// over. It throws `bad_input`.
class RowReader {
  public:
    explicit RowReader(const std::vector<Column>& columns) : table_(columns, 1) {}

    void cell(const std::string& key, const nlohmann::json& value);
    void end_row(const nlohmann::json& row);
    Table finish();

  private:
    Table table_;  ///< its last row is the one being read
    std::size_t next_column_ = 0;
};

}  // namespace gpuprobe
