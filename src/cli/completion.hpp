#pragma once

#include <string>
#include <vector>

#include "gpuprobe/params.hpp"

namespace gpuprobe {

/// `gpuprobe --complete LINE` answers the scripts in completions/.
inline constexpr const char* completion_argument = "--complete";

/// A command's name, or none for the program's own options.
struct CommandWords {
    std::string name;
    Strings flags{};
    Strings options{};  ///< that take a value
    std::string operand{};
};

/// The words that could stand in place of the line's last, and "/" if a file's name could too.
Strings completions(const std::vector<CommandWords>& commands, const std::string& line);

}  // namespace gpuprobe
