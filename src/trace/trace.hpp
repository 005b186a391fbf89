#pragma once

#include <string>
#include <vector>

#include "gpuprobe/result.hpp"
#include "trace/collect/spool.hpp"

/// All that is known of one run of a traced program.
namespace gpuprobe {

struct ProgramEnd {
    int exit_code = 0;  ///< as a shell gives it: for a signal, 128 and its number
    int signal = 0;

    /// "exited with status 3", "was ended by signal 2 (Interrupt)".
    [[nodiscard]] std::string text() const;
};

struct Trace {
    std::string command;  ///< as a line of sh
    TraceSettings settings;
    Environment environment;
    ProgramEnd end;
    Strings problems;
    std::vector<TracedKernel> kernels;
};

/// Waste comes before the rest, and a kernel is clean only if nothing else is true of it.
enum class KernelStatus : std::uint8_t { wasteful, not_traced, incomplete, partly_unseen, clean };

template <>
inline constexpr std::array names_of<KernelStatus>{"wasteful", "not_traced", "incomplete",
                                                   "partly_unseen", "clean"};

KernelStatus status_of(const TracedKernel& kernel);
Cost cost_in(const TracedKernel& kernel, Space space);
bool is_sampled(const TracedKernel& kernel);

/// Its short name, or an overload's whole one, and its variant if that is not the first.
std::string kernel_title(const TracedKernel& kernel);

/// The most wasteful first, by the excess wavefronts and sectors that all of its blocks would have
/// if they were like the traced ones. It also marks the overloads.
void rank_kernels(std::vector<TracedKernel>& kernels);

/// Empty, if it cannot be read.
std::string source_file_text(const std::string& path);
/// As a trace keeps it.
std::string source_line_text(std::string_view line);

/// Fills in each instruction's `source`, where its file is on this machine.
void read_sources(std::vector<TracedKernel>& kernels);

/// The instructions of one kind on one source line. Without lines, those that are alike in cause.
struct Hotspot {
    const TracedInstruction* worst = nullptr;
    std::size_t instructions = 0;
    Cost cost{};
};

/// Those that waste anything, the most first.
std::vector<Hotspot> hotspots_of(const TracedKernel& kernel);

}  // namespace gpuprobe
