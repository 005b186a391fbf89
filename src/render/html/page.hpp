#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpuprobe/result.hpp"
#include "render/sheet/sheet.hpp"

/// The report: one HTML page that needs no other file.
namespace gpuprobe::page {

/// More would hide one another, so later results of a probe give only their findings and checks.
inline constexpr std::size_t most_overlaid = 7;

struct Entry {
    Result result;  ///< judged afresh, if this build has its probe
    std::string path;
    Verdict recorded = Verdict::pass;
    bool is_drawn = true;  ///< if not, it has lost its rows
    /// For a result that no probe made: what the terminal shows of it, and how to make it again.
    Strings listing{};
    std::string command{};
    std::string source_html{};  ///< of a trace
};

/// `omissions` are sentences about files and runs that gave no result, and `remarks` any others.
std::string html_of(const std::vector<Entry>& entries, const Strings& omissions, const Sheet& sheet,
                    const Strings& remarks);

/// Whether the text starts as such a page does.
bool is_report(std::string_view text);

/// A line of sh that measures it again.
std::string repeat_command(const Result& result, const std::string& path);

}  // namespace gpuprobe::page
