#pragma once

#include <cstdint>
#include <string>

#include "gpuprobe/params.hpp"

/// The one guard of every file that the command line names for writing.
namespace gpuprobe {

enum class Output : std::uint8_t {
    result,
    prediction,
    baseline,
    profile,
    sheet,
    report,
    ci_report
};

/// Proves that a file of that kind could be written there, and that wherever its links lead it
/// would replace none of the `inputs`, none of the command's `other_outputs`, and nothing else that
/// should stay. Throws `bad_input`.
void require_safe_output(const std::string& path, Output kind, const Strings& inputs,
                         const Strings& other_outputs = {});

}  // namespace gpuprobe
