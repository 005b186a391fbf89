#pragma once

#include "gpuprobe/error.hpp"
#include "profile/profile.hpp"

namespace gpuprobe {

inline constexpr const char* profile_schema = "gpuprobe.profile/1";

/// The text of a profile file.
std::string profile_text(const Profile& profile, Exit code, const std::string& exit_reason);

}  // namespace gpuprobe
