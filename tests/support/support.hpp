#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "formats/files.hpp"
#include "formats/json_input.hpp"
#include "gpuprobe/model/banks.hpp"
#include "gpuprobe/probe.hpp"

namespace gpuprobe::test {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

inline constexpr const char* stride_probe = "shared_bank_conflict_stride";
inline constexpr const char* pad_probe = "shared_pad_effect";
inline constexpr const char* sweep_probe = "shared_padding_phase_sweep";
inline constexpr const char* pattern_probe = "shared_access_pattern";
inline constexpr const char* policy_probe = "warp_issue_policy_probe";
inline constexpr const char* divergence_probe = "warp_progress_divergence";
inline constexpr const char* map_probe = "warp_scheduler_map";
inline constexpr const char* hiding_probe = "warp_latency_hiding";
inline constexpr const char* branch_probe = "warp_branch_divergence";
inline constexpr const char* latency_probe = "global_latency";
inline constexpr const char* bandwidth_probe = "global_bandwidth";
inline constexpr const char* coalescing_probe = "global_stride_sweep";
inline constexpr const char* line_probe = "cache_line_granularity";
inline constexpr const char* tlb_probe = "tlb_reach";
inline constexpr const char* aliasing_probe = "address_aliasing";
inline constexpr const char* topology_probe = "sm_topology";
inline constexpr const char* transfer_probe = "host_transfer";
inline constexpr const char* pipeline_probe = "instruction_pipeline";
inline constexpr const char* table_probe = "instruction_table";
inline constexpr const char* occupancy_probe = "occupancy_cliff";
inline constexpr const char* roofline_probe = "roofline";
inline constexpr const char* tensor_probe = "tensor_core_throughput";
inline constexpr const char* copy_probe = "async_copy";
inline constexpr const char* gemm_probe = "gemm_tile_sweep";

fs::path source_file(const std::string& path);
/// Above the bin/ of the nvcc that built the tests.
fs::path toolkit_folder();
fs::path recording_path(const std::string& probe);

/// The program's probes of that family, or all of them. Each must have a recording.
Strings recorded_probes(const std::string& family = "");
/// The H100's result.
Result recording(const std::string& probe);
/// Judged afresh against the built-in baselines.
Result rechecked(Result result);
/// As if a GPU that no baseline matches had measured it.
Result on_other_architecture(Result result);
/// Those rows alone, in that order, under the same parameters.
Result with_rows(Result result, const std::vector<std::size_t>& rows);
/// The first rows alone, under the same parameters.
Result first_rows(Result result, std::size_t rows);
/// The recording's rows that a run with those `sets` has, under that run's parameters.
Result narrowed(const std::string& probe, const Strings& sets);
/// `sets` are as for --set.
Result predicted(const std::string& probe, const Strings& sets = {});

/// The rows that have a number in each of `columns`.
std::vector<std::size_t> rows_with(const Table& table, const Strings& columns);
/// The row that `row_text` calls `axes`, such as "period=32 stride=31".
std::size_t row_at(const Table& table, const std::string& axes);
double number_at(const Table& table, const std::string& axes, const std::string& column);

Strings checks_with(const Result& result, Verdict verdict);
Strings skipped_checks(const Result& result);
Strings not_applicable_checks(const Result& result);
const Finding& finding(const Result& result, const std::string& id);
const Datum& value_of(const Finding& finding, const std::string& name);
double number_of(const Finding& finding, const std::string& name);
std::vector<double> numbers_of(const Finding& finding, const std::string& name);
/// A number of each record under that name.
std::vector<double> each_of(const Finding& finding, const std::string& name,
                            const std::string& key);
/// Which warps share each scheduler.
Strings scheduler_groups(const Finding& schedulers);

/// The message of the `bad_input` that `action` throws, or "accepted".
std::string refusal(const std::function<void()>& action);
/// The same for a run of that probe.
std::string refusal_of(const std::string& probe, const Strings& sets);

struct ReferencePattern {
    Access access;
    double latency_cycles = missing;
    double issue_cycles = missing;
    Lanes lanes{};
};
/// Of a file in tests/data.
std::vector<ReferencePattern> reference_patterns(const std::string& file = "shared_patterns.csv");

struct Ran {
    int code = -1;
    std::string out;
    std::string err;

    [[nodiscard]] JsonNode json() const;
};

/// What `run --json` or `check --json` prints of a result, less the three lines on how the command
/// ended.
inline std::string without_exit(std::string printed) {
    const std::size_t first = printed.find("  \"verdict\"");
    return printed.erase(first, printed.find("  \"probe\"") - first);
}

/// The "status" of each item of that array in what was printed.
Strings statuses(const Ran& ran, const std::string& array = "results");

/// Multiplies a column in the rows whose axes, as `row_text` gives them, contain `where`.
Result scaled(Result result, const std::string& column, double factor,
              const std::string& where = "");

/// Runs the real program in a folder of its own.
class ProgramTest : public ::testing::Test {
  protected:
    void SetUp() override;
    void TearDown() override;

    /// A line of sh. `gpuprobe` is the program, `with_host_probe`, `with_trouble` and
    /// `with_example` its test builds, ../source the source tree, and ../traced the programs to
    /// trace.
    [[nodiscard]] Ran shell(const std::string& line) const;

    [[nodiscard]] fs::path path(const std::string& name) const { return root_ / "work" / name; }
    void write(const std::string& name, const std::string& text) const;
    void write(const std::string& name, const Result& result) const;
    [[nodiscard]] Result result(const std::string& name) const;
    /// Sorted, hidden ones too.
    [[nodiscard]] Strings files(const std::string& folder = ".") const;

  private:
    fs::path root_;
};

}  // namespace gpuprobe::test
