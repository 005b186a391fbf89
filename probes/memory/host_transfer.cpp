#include <fmt/format.h>

#include <chrono>
#include <cstring>

#include "gpuprobe/text.hpp"
#include "kernels/common/placement.hpp"
#include "probes/common/launch_timing.hpp"
#include "probes/common/workspace.hpp"
#include "probes/memory/memory_rows.hpp"

namespace gpuprobe {
namespace {

constexpr double relative_tolerance = 0.15;
constexpr Tolerance launch_tolerance{1, 0.5};
constexpr int queued_launches = 256;
/// From here up, a copy's own cost is lost in its bytes'.
constexpr double large_bytes = 16 << 20;

/// By the host's clock, as a program feels it: until the GPU has finished.
LeastTime time_on_host(const std::function<void()>& action) {
    using Clock = std::chrono::steady_clock;
    std::vector<double> times;
    const auto wants_more = [&, until = Clock::now() + std::chrono::milliseconds(10)] {
        if (times.size() < 7 || Clock::now() < until) {
            return true;
        }
        const LeastTime time = least_of(times);
        return time.all_ms.size() < 24 && time.gap_ms > 0.02 * time.ms;
    };
    while (wants_more()) {
        const Clock::time_point start = Clock::now();
        action();
        cuda_check(cudaStreamSynchronize(nullptr), "cudaStreamSynchronize");
        times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
    }
    return least_of(times);
}

void measure_launches(Table& table) {
    DeviceBuffer<std::uint32_t> count;
    count.zeroed(1);
    std::uint32_t launched = 0;
    for (const auto& [stem, launches] :
         {std::pair("launch", queued_launches), {"launch_and_wait", 1}}) {
        const LeastTime time = time_on_host([&, each = launches] {
            for (int i = 0; i < each; ++i, ++launched) {
                cuda_check(kernels::launch_count(count.data()), "the launch of one thread");
            }
        });
        std::ranges::fill(table.numbers(stem + std::string("_us")), 1e3 * time.ms / launches);
        std::ranges::fill(table.numbers(stem + std::string("_spread_us")),
                          1e3 * time.gap_ms / launches);
    }
    if (count.download(1).front() != launched) {
        throw wrong_checksum();
    }
}

/// The other direction, untimed, brings the data or takes it back, to be checked.
LeastTime time_copy(std::byte* host, std::byte* device, std::size_t bytes, bool to_device,
                    std::uint32_t salt) {
    const auto copy = [&](bool up) {
        cuda_check(cudaMemcpyAsync(up ? device : host, up ? host : device, bytes,
                                   up ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost),
                   "cudaMemcpyAsync");
    };
    const auto move = [&](bool up, bool timed) {
        if (timed) {
            return time_on_host([&] { copy(up); });
        }
        copy(up);
        cuda_check(cudaStreamSynchronize(nullptr), "cudaStreamSynchronize");
        return LeastTime{};
    };
    const auto byte_at = [&](std::size_t i) {
        return static_cast<std::byte>(kernels::word_at(i, salt) >> 24U);
    };
    for (std::size_t i = 0; i < bytes; ++i) {
        host[i] = byte_at(i);
    }
    const LeastTime up = move(true, to_device);
    std::memset(host, 0, bytes);
    const LeastTime down = move(false, !to_device);
    std::byte wrong{};
    for (std::size_t i = 0; i < bytes; ++i) {
        wrong |= host[i] ^ byte_at(i);
    }
    if (wrong != std::byte{}) {
        throw wrong_checksum();
    }
    return to_device ? up : down;
}

void measure(const Params& params, Gpu& gpu, Table& table) {
    const Device& device = gpu.use();
    const Workspace space(params.integers("bytes"));
    const auto most = static_cast<std::size_t>(space.bytes());
    const auto asked = [&](const char* kind) {
        return std::ranges::count(params.words("host_memory"), kind) > 0;
    };
    std::vector<std::byte> pageable(asked("pageable") ? most : 0);
    void* pinned = nullptr;
    const bool is_pinned = asked("pinned") && cudaMallocHost(&pinned, most) == cudaSuccess;
    cudaGetLastError();
    const std::unique_ptr<void, decltype(&cudaFreeHost)> owner(pinned, cudaFreeHost);
    gpu.warm_up();
    measure_launches(table);
    for (const std::size_t row : measuring_order(table, params)) {
        const std::int64_t bytes = integer_at(table, "bytes", row);
        const bool wants_pinned = table.texts("host_memory")[row] == "pinned";
        std::string& reason = table.texts(reason_column)[row];
        reason = wants_pinned && !is_pinned ? "needs pinned memory, which the host refused"
                                            : space.shortage(bytes);
        if (!reason.empty()) {
            continue;
        }
        gpu.look_at_health();
        const LeastTime time = time_copy(
            wants_pinned ? static_cast<std::byte*>(pinned) : pageable.data(), space.data(),
            static_cast<std::size_t>(bytes), table.texts("direction")[row] == "to_device",
            static_cast<std::uint32_t>(row + 1));
        table.numbers("time_us")[row] = 1e3 * time.ms;
        table.numbers("gb_per_s")[row] = time.gb_per_s(static_cast<double>(bytes));
        table.numbers("spread_gb_per_s")[row] = time.spread_gb_per_s(static_cast<double>(bytes));
        table.numbers("limit_gb_per_s")[row] = pin_gb_per_s(device);
    }
}

Finding curve_finding(const Table& table, const RowIndices& rows) {
    const auto rates = table.numbers("gb_per_s");
    const auto bytes = table.numbers("bytes");
    const double peak =
        rates[std::ranges::max(rows, {}, [&](std::size_t row) { return rates[row]; })];
    const double half =
        bytes[*std::ranges::find_if(rows, [&](std::size_t row) { return rates[row] >= peak / 2; })];
    const std::string& memory = table.texts("host_memory")[rows.front()];
    const std::string& direction = table.texts("direction")[rows.front()];
    const double least_us = table.numbers("time_us")[rows.front()];
    return {"transfer",
            fmt::format("{} {}: up to {:.3g} GB/s, half of it from {}; {} takes {:.1f} us.", memory,
                        direction, peak, size_text(half), size_text(bytes[rows.front()]), least_us),
            {{"host_memory", memory},
             {"direction", direction},
             {"peak_gb_per_s", peak},
             {"half_peak_bytes", half},
             {"least_us", least_us}}};
}

void calibrate(const Params& /*params*/, Table& table, Judge& judge) {
    const auto rates = table.numbers("gb_per_s");
    const auto bytes = table.numbers("bytes");
    std::vector<Comparison> limits;
    std::vector<Comparison> amortised;
    for (const std::size_t row : all_rows(table)) {
        limits.push_back(observed_at(table, "gb_per_s", row, table.numbers("limit_gb_per_s")[row]));
    }
    std::vector<Comparison> waits;
    for (const std::size_t row : rows_with(table, {"launch_us", "launch_and_wait_us"})) {
        const double queued = table.numbers("launch_us")[row];
        waits.push_back(observed_at(table, "launch_and_wait_us", row, queued));
        judge.note(
            {"launch",
             fmt::format("A launch takes {:.1f} us in a queue, and {:.1f} us if it is waited for.",
                         queued, waits[0].observed),
             {{"launch_us", queued}, {"launch_and_wait_us", waits[0].observed}}});
        break;  // every row holds the same
    }
    for (const RowIndices& group : group_rows(table, {"host_memory", "direction"})) {
        if (const RowIndices rows = along(table, group, "bytes", "gb_per_s"); !rows.empty()) {
            judge.note(curve_finding(table, rows));
            if (bytes[rows.front()] <= 4096 && bytes[rows.back()] >= large_bytes) {
                amortised.push_back({rows.back(), 2 * rates[rows.front()], rates[rows.back()]});
                amortised.push_back({rows.back(), 10 * table.numbers("time_us")[rows.front()],
                                     table.numbers("time_us")[rows.back()]});
            }
        }
    }
    require_figures(judge, "memory", table,
                    {"gb_per_s", "time_us", "launch_us", "launch_and_wait_us"}, all_rows(table));
    judge.compare({"memory.host.limit", {0, 0.01}, Timer::events}, CheckKind::law, limits,
                  Bound::at_most);
    judge.compare({"memory.host.cost_is_call_plus_bytes", {}, Timer::events}, CheckKind::law,
                  amortised, Bound::at_least);
    judge.compare({"memory.host.waiting_costs", {1, 0.1}, Timer::events}, CheckKind::law, waits,
                  Bound::at_least);
}

std::vector<Column> columns() {
    std::vector<Column> all{
        {"host_memory", "", Role::axis, "pinned or pageable", CellType::text},
        {"direction", "", Role::axis, "to_device or to_host", CellType::text},
        {"bytes", "bytes", Role::axis, "of one copy"},
        {"time_us", "us", Role::measured, "from the call until the copy is done"}};
    add_rate(all, "", "the bytes over that", relative_tolerance);
    all.push_back(
        {"limit_gb_per_s", "GB/s", Role::measured, "DRAM's pin rate, which no link can beat"});
    add_measured(all,
                 {.name = "launch_us",
                  .unit = "us",
                  .help = "of each launch in a queue; the same in every row",
                  .spread = "launch_spread_us",
                  .by_events = true},
                 Better::lower, launch_tolerance);
    add_measured(all,
                 {.name = "launch_and_wait_us",
                  .unit = "us",
                  .help = "of one that is waited for; likewise",
                  .spread = "launch_and_wait_spread_us",
                  .by_events = true},
                 Better::lower, launch_tolerance);
    return all;
}

/// Only a large pinned copy is the link's own work. The others are the host's, whose speed depends
/// on the core and the memory that the process was given.
double between_runs(const Table& table, std::size_t row) {
    return table.texts("host_memory")[row] == "pinned" && table.numbers("bytes")[row] >= large_bytes
               ? 0
               : 0.5;
}

std::vector<Chart> charts(const Params& /*params*/) {
    return {{.values = {"gb_per_s"}, .x = "bytes", .log_x = true},
            {.values = {"time_us"}, .x = "bytes", .log_x = true, .log_y = true}};
}

Probe make_probe() {
    return {
        .name = "host_transfer",
        .family = "memory",
        .question =
            "How fast are copies between the host and the GPU, and what does a launch cost?",
        .reading =
            "A small copy costs its call, and a large one its bytes. Pinned memory goes at the "
            "speed of the link; pageable memory is first copied by the host. These figures belong "
            "to the machine more than to the GPU.",
        .parameters = {{"host_memory", Arity::list, WordDomain{{"pinned", "pageable"}},
                        "pinned,pageable", "the host's buffer"},
                       {"direction", Arity::list, WordDomain{{"to_device", "to_host"}},
                        "to_device,to_host", "of the copy"},
                       {"bytes", Arity::list, IntegerDomain{1, std::int64_t{4} << 30},
                        "1KiB..64MiB:x4", "of one copy"}},
        .columns = columns(),
        .plan = every_combination,
        .measure = measure,
        .calibrate = calibrate,
        .explain = no_model,
        .plot =
            [](const Params&, Source) {
                return Plot{.kind = Plot::Kind::curves,
                            .values = {"gb_per_s"},
                            .x = "bytes",
                            .listed = {"host_memory", "direction", "bytes", "time_us", "gb_per_s"}};
            },
        .charts = charts,
        .joining = {.between_runs = between_runs},
    };
}

const Registration registration{make_probe};

}  // namespace
}  // namespace gpuprobe
