#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include "gpuprobe/error.hpp"

/// A target may refuse its input as `bad_input`. Any other exception, a broken `require` and a
/// sanitizer's report are faults.
namespace gpuprobe::fuzz {

/// Each target defines it.
void take(const std::string& input);

inline void require(bool holds, const char* what) {
    if (!holds) {
        std::fprintf(stderr, "does not hold: %s\n", what);
        std::abort();
    }
}

/// Runs `action`, and says whether it accepted its input.
template <class Action>
bool accepts(Action action) {
    try {
        action();
        return true;
    } catch (const Error& error) {
        require(error.code() == Exit::bad_input && *error.what() != '\0',
                "a refusal names its cause");
        return false;
    }
}

}  // namespace gpuprobe::fuzz
