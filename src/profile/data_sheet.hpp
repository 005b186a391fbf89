#pragma once

#include "profile/profile.hpp"
#include "render/sheet/sheet.hpp"

namespace gpuprobe {

/// The figures that a kernel writer asks for first, of one GPU or two. A line that no profile has
/// is left out.
Sheet sheet_of(std::span<const Profile> profiles);

}  // namespace gpuprobe
