#pragma once

#include <string>
#include <string_view>

#include "gpuprobe/table.hpp"

/// How a column travels from the worker to the runner, which are the same binary.
namespace gpuprobe {

std::string column_bytes(const Table& table, const std::string& name);

/// False if the bytes are not of that many rows.
bool store_column(Table& table, const std::string& name, std::string_view bytes);

}  // namespace gpuprobe
