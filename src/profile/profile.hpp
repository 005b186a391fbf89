#pragma once

#include <span>

#include "checks/baseline.hpp"
#include "gpuprobe/finding.hpp"

/// What the sound results of one GPU say of it.
namespace gpuprobe {

struct ProfileEntry {
    Fact fact;
    std::string path;  ///< of the result that it came from
    std::string probe;
    std::string time;
    std::size_t results = 1;  ///< that gave it
};

/// A result, or a run without one, that adds nothing or lacks rows.
struct Omission {
    std::string path;
    std::string probe;
    std::string status;
    std::string reason;
    Strings ids{};  ///< of the entries that it would have given
};

/// One result's part in a profile.
struct Contribution {
    Device gpu;
    std::vector<ProfileEntry> entries;
    std::optional<Omission> omission;
};

/// It gives entries only if it passed when it was recorded and passes now.
Contribution contribution_of(Result stored, const std::string& path,
                             std::span<const Baseline> baselines);

struct Profile {
    Device gpu;
    std::vector<ProfileEntry> entries;  ///< by topic
    std::vector<Omission> left_out;
};

/// Of the GPU whose name or UUID holds `wanted`. Throws `bad_input` unless that is exactly one.
/// Where several results give an entry, the newest stands, unless an older one agrees with it and
/// is twice as exact. The uncertainty grows to cover those that disagree.
Profile profile_of(std::vector<Contribution> contributions, const std::string& wanted);

}  // namespace gpuprobe
