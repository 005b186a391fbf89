#pragma once

#include "profile/profile.hpp"
#include "render/sheet/sheet.hpp"

namespace gpuprobe {

/// Up to ten pieces of advice, each given only where this GPU's own figures bear it out.
std::vector<SheetRule> kernel_rules(const Profile& profile);

}  // namespace gpuprobe
