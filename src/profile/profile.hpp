#pragma once

#include <span>

#include "gpuprobe/result.hpp"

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
    /// The clock that it ran at, unless it gives no entry or its work holds the clock down.
    std::optional<ProfileEntry> clock{};
};

/// `result` has been judged afresh. It gives entries only if it passed when it was recorded and
/// passes now.
Contribution contribution_of(const Result& result, const Calibration& recorded,
                             const std::string& path);

struct Profile {
    Device gpu;
    std::vector<ProfileEntry> entries;  ///< by topic
    std::vector<Omission> left_out;

    /// By its id and all its conditions, as in "bandwidth level=l2 op=read"; * is any value.
    [[nodiscard]] const ProfileEntry* find(std::string_view name) const;
};

/// One for each GPU whose name or UUID holds `wanted`, in the order in which they come. Throws
/// `bad_input` if there are results and none is of such a GPU.
/// Where several results give an entry, the newest stands, unless an older one agrees with it and
/// is twice as exact. The uncertainty grows to cover those that disagree.
std::vector<Profile> profiles_of(std::vector<Contribution> contributions,
                                 const std::string& wanted);

/// "NVIDIA H200 (GPU-94b3...)".
std::string gpu_text(const Device& gpu);

}  // namespace gpuprobe
