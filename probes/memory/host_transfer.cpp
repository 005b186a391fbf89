#include <cstring>

#include "gpuprobe/cuda/stream.hpp"
#include "gpuprobe/gpuprobe.hpp"
#include "kernels/common/placement.hpp"

namespace gpuprobe::memory::host_transfer {

/// From here up, a copy's own cost is lost in its bytes'.
constexpr double large_bytes = 16 << 20;
/// Other guests of a host take up to a quarter of a link's speed. Half its width takes half.
constexpr double link_variation = 0.3;

Metric launch_metric(const std::string& stem, const char* help) {
    return {stem + "_us",  "us",     help,           stem + "_spread_us",
            Better::lower, {1, 0.5}, TimedBy::events};
}

const Axis<std::string> buffer("host_memory", "", "the host's buffer",
                               one_of({"pinned", "pageable"}));
const Axis<std::string> direction("direction", "",
                                  "of the copy; both is one each way at once, of pinned memory",
                                  one_of({"to_device", "to_host", "both"}));
const Axis<std::size_t> bytes("bytes", "bytes", "of one copy", between(1, 4LL << 30),
                              "1KiB..64MiB:x4");
const Measured time("time_us", "us", "from the call until the copy is done");
const Metric rate =
    bandwidth_metric("", "the bytes over that; for both, of the two copies", link_variation);
const Measured limit("limit_gb_per_s", "GB/s", "DRAM's pin rate, which no link can beat");
const Metric queued = launch_metric("launch", "of each launch in a queue; the same in every row");
const Metric awaited = launch_metric("launch_and_wait", "of one that is waited for; likewise");

const Formula is_duplex = direction == "both";
const Formula moved_bytes = when(is_duplex, 2 * bytes, bytes);

void choose_rows(Plan& plan) {
    plan.add_grid(!is_duplex);
    // The host itself copies pageable memory, one call after the other.
    refuse_if(plan.add_grid(is_duplex && buffer == "pinned") == 0,
              "direction=both takes pinned memory");
}

void copy(std::uint32_t* host, std::byte* device, std::size_t size, bool up,
          cudaStream_t stream = nullptr) {
    cuda_check(up ? cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice, stream)
                  : cudaMemcpyAsync(host, device, size, cudaMemcpyDeviceToHost, stream),
               "a copy");
}

/// There and back, which checks both directions.
void verify_copies(std::uint32_t* host, std::byte* device, std::size_t size, std::uint32_t salt) {
    const std::span words(host, (size + 3) / 4);
    fill_on_host(words, salt);
    copy(host, device, size, true);
    cuda_check(cudaStreamSynchronize(nullptr), "a copy");
    std::memset(host, 0, size);
    copy(host, device, size, false);
    cuda_check(cudaStreamSynchronize(nullptr), "a copy");
    verify(is_filled(words, salt));
}

/// The first half of the host's buffer goes up while the second half of the GPU's comes down.
Action both_ways(std::uint32_t* host, const Workspace& space, std::size_t size) {
    return [=, &space, half = space.bytes() / 2, up = new_stream(), down = new_stream()] {
        copy(host, space.data(), size, true, up.get());
        copy(host + half / 4, space.data() + half, size, false, down.get());
        cuda_check(cudaStreamSynchronize(up.get()), "a copy");
        cuda_check(cudaStreamSynchronize(down.get()), "a copy");
    };
}

void measure(Bench& bench) {
    const Workspace space(bench, bench.rows, moved_bytes);
    std::vector<std::uint32_t> pageable(bench.rows.find(buffer == "pageable") ? space.bytes() / 4
                                                                              : 0);
    void* pinned = nullptr;
    const Rows pinned_rows = bench.rows.where(buffer == "pinned");
    if (!pinned_rows.empty() && cudaMallocHost(&pinned, space.bytes()) != cudaSuccess) {
        pinned_rows.admit("needs pinned memory, which the host refused");
        cudaGetLastError();
    }
    const std::unique_ptr<void, decltype(&cudaFreeHost)> owner(pinned, cudaFreeHost);
    // The timer goes round all the rows, so that a busy spell of the host spoils one sample of
    // each and not every sample of one.
    Timer<Action> timer = host_timer(bench);
    DeviceBuffer<std::uint32_t> count;
    count.zeroed(1);
    std::uint32_t launched = 0;
    for (const int launches : {256, 1}) {
        const auto launch_all = [&, launches] {
            for (int i = 0; i < launches; ++i, ++launched) {
                cuda_check(kernels::launch_count(count.data()));
            }
        };
        timer.add({}, launch_all, [&bench, launches](const Estimate& ms) {
            bench.rows.set(launches > 1 ? queued : awaited, 1e3 / launches * ms);
        });
    }
    bench.rows.admitted().set(limit, bench.pin_gb_per_s());
    const auto host_of = [&](Row row) {
        return row[buffer] == "pinned" ? static_cast<std::uint32_t*>(pinned) : pageable.data();
    };
    for (const Rows& both : bench.rows.admitted().by({buffer, bytes})) {
        verify_copies(host_of(both[0]), space.data(), both[0][bytes],
                      static_cast<std::uint32_t>(both[0].index() + 1));
    }
    timer.each_row([&](Row row) {
        const Action timed = row[is_duplex] > 0
                                 ? both_ways(host_of(row), space, row[bytes])
                                 : std::bind_front(copy, host_of(row), space.data(), row[bytes],
                                                   row[direction] == "to_device", nullptr);
        timer.add(row, timed, [row](const Estimate& ms) {
            row.set(time, 1e3 * ms.value);
            row.set(rate, row[1e-6 * moved_bytes] / ms);
        });
    });
    verify(count.download(1).front() == launched);
}

void analyse(Analysis& analysis) {
    const Row any = analysis.rows.with({queued, awaited}).first();
    analysis.expect("memory.complete", present({rate, time, queued, awaited}));
    analysis.expect_agreement(rate, 1e-3 * moved_bytes / time, link_variation);
    analysis.expect("memory.host.limit",
                    at_most(rate, analysis.dram_bound(analysis.rows, rate, limit), {0, 0.01}));
    analysis.expect("memory.host.waiting_costs", any, at_least(awaited, queued, {1, 0.1}));
    analysis.note(any, "launch", {queued, awaited},
                  "A launch takes {:.1f} us in a queue, and {:.1f} us if it is waited for.", queued,
                  awaited);
    const std::map<std::string, std::string> ways{
        {"to_device", "to the GPU"}, {"to_host", "to the host"}, {"both", "both ways"}};
    for (const Rows& group : analysis.rows.by({buffer, direction})) {
        const Rows rows = group.along(bytes, rate);
        const Row first = rows.first();
        const Rows large = Rows(rows.last()).where(first[bytes] <= 4096 && bytes >= large_bytes);
        const std::string id = "memory.host.cost_is_call_plus_bytes";
        analysis.expect(id, large, at_least(without_spread(rate), 2 * first[rate]));
        // NVLink to the host moves 16 MiB in the time of a few calls.
        analysis.expect(id, large,
                        at_least(time, smaller(10, 2.5 * bytes / large_bytes) * first[time]));
        analysis.fact(Topic::bandwidth, "host.bandwidth",
                      Rows(rows.last()).where(bytes >= large_bytes), rate);
        if (first[Formula(bytes)] <= 4096) {
            analysis.fact({Topic::launch, "host.copy_time", first.record(), first[time], "us",
                           first[time * spread_share(rate)]});
        }
        const double peak = rows.max(rate);
        const double half = rows.where(rate >= peak / 2).min(bytes);
        analysis.note(first, "transfer",
                      {{"peak_gb_per_s", peak},
                       {"half_peak_bytes", half},
                       {"least_us", first[time]},
                       buffer,
                       direction},
                      "Copies {} with {} memory reach {:.3g} GB/s, and half of that at a size of "
                      "{}. One of {} takes {:.1f} us.",
                      ways.at(group[0][direction]), buffer, peak, size_text(half),
                      size_text(first[bytes]), time);
    }
    const Row both =
        analysis.rows.where(is_duplex && bytes >= large_bytes).along(bytes, rate).last();
    const Rows each_way =
        analysis.rows.where(!is_duplex && buffer == "pinned" && bytes == both[bytes] && rate > 0);
    if (each_way.size() == 2) {
        const double gain = each_way.sum(time) / both[time];
        analysis.expect("memory.host.both_ways_limit", both,
                        at_most(rate, each_way.sum(rate), {0, link_variation}));
        analysis.note(
            both, "both_ways", {rate, bytes, {"gain", gain}},
            "Copies of {} both ways at once move {:.3g} GB/s together, which is {:.2f} times "
            "as fast as one after the other.",
            size_text(both[Formula(bytes)]), rate, gain);
    }
}

const Registration registration{{
    .name = "host_transfer",
    .question = "How fast are copies between the host and the GPU, and what does a launch cost?",
    .reading =
        "A small copy costs its call, and a large one its bytes. Pinned memory goes at the "
        "speed of the link; pageable memory is first copied by the host. These figures belong "
        "to the machine more than to the GPU.",
    .columns = {buffer, direction, bytes, time, rate, limit, queued, awaited},
    .labels = {{bytes, "Size of the copy"}},
    .plan = choose_rows,
    .measure = measure,
    .analyse = analyse,
    .view = {.charts = {curves(bytes, {rate}).semilog_x(), curves(bytes, {time}).loglog()},
             .listed = {buffer, direction, bytes, time, rate}},
    // Only a large pinned copy one way is the link's own work. The others are the host's, whose
    // speed depends on the core that the process was given, and on who else uses its cache.
    .between_runs =
        when(buffer == "pinned" && !is_duplex && bytes >= (4 << 20), link_variation, 0.6),
}};

}  // namespace gpuprobe::memory::host_transfer
