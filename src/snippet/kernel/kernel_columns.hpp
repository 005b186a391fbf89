#pragma once

#include "snippet/user_probes.hpp"

/// What the files of the probe `kernel` share.
namespace gpuprobe::snippet::kernel {

inline const Param<int> repeats("repeats", "how many launches are timed", between(3, 10'000),
                                unless_given("until the median is steady"), Part::sampling);
inline const Param<std::string> tolerance(
    "tolerance", "the share by which floating-point outputs may differ, or off",
    TextDomain{"a number such as 1e-3, or off"}, unless_given("by their type"), Part::sampling);

inline const Axis<std::string> l2("l2", "", "its state before each launch",
                                  one_of({"cold", "warm"}), "cold");

inline const Metric time_ms("time_ms", "ms", "of one launch, between two events; the median",
                            "time_spread_ms", Better::lower, {0.0005, 0.03}, TimedBy::events);
inline const Derived speedup("speedup", "", "over the first variant with the same arguments");
inline const Derived gb_per_s("gb_per_s", "GB/s", "bytes over the time");
inline const Derived gflop_per_s("gflop_per_s", "GFLOP/s", "flops over the time");
inline const Measured registers("registers", "registers", "of a thread");
inline const Measured shared_bytes("shared_bytes", "bytes", "of a block, static and dynamic");
inline const Measured spill_bytes("spill_bytes", "bytes",
                                  "that the code stores for want of registers");
inline const Measured stack_bytes("stack_bytes", "bytes", "of local memory for each thread");
inline const Measured blocks_per_sm("blocks_per_sm", "blocks", "that fit on an SM");
inline const Measured occupancy("occupancy", "", "their share of the warps that an SM can hold");
inline const MeasuredText outputs(
    "outputs", "",
    "reference, identical, close or different, among variants with the same arguments");
inline const Measured differing("differing_elements", "elements", "that are past the tolerance");
inline const Measured output_error("output_error_ppm", "ppm",
                                   "the largest, of those that are finite");
inline const MeasuredText first_difference("first_difference", "", "where the first of them is");
inline const Measured changed("changed_elements", "elements",
                              "that a launch changes in the buffers");
inline const Measured not_finite("not_finite_elements", "elements",
                                 "NaNs and infinities that it leaves");
inline const MeasuredText grid("grid", "", "in blocks");
inline const MeasuredText block("block", "", "in threads");
inline const MeasuredText arguments("arguments", "",
                                    "the kernel's arguments, with their expressions worked out");
inline const Measured bytes("bytes", "bytes", "that a launch moves, as the user says");
inline const Measured flops("flops", "flops", "the arithmetic of one launch, as --flops gives it");
inline const Measured code_bytes("code_bytes", "bytes", "of the kernel's machine code");
inline const MeasuredText code_hash("code_hash", "", "of that code");
inline const Measured launches("launches", "launches", "that were timed");
inline const Measured empty_ms("empty_ms", "ms",
                               "of a kernel that does nothing, timed in the same way");
inline const MeasuredText compiler("compiler", "", "that made the machine code");

/// Missing for the default, and infinite for off. Throws `bad_input`.
double tolerance_of(const Params& params);

/// The axes that have more than one value, or else the kernel's name.
Strings naming_axes(const Params& params);

/// Each group of several rows whose code and launch are the same.
std::vector<Rows> alike_in_code(const Rows& rows);

void analyse(Analysis& analysis);

}  // namespace gpuprobe::snippet::kernel
