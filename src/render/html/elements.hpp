#pragma once

#include "gpuprobe/chart.hpp"
#include "gpuprobe/table.hpp"

namespace gpuprobe::page {

/// `html` is markup already.
std::string element(const std::string& tag, const std::string& html, const std::string& look = "");
std::string text_in(const std::string& tag, const std::string& text, const std::string& look = "");
std::string link_to(const std::string& section, const std::string& html);
/// Nothing, if there are no texts.
std::string list_of(const Strings& texts);

/// The view's tabulated columns, which the page's script sorts and filters; or nothing.
std::string sortable_table(const Table& table, const View& view);

}  // namespace gpuprobe::page
