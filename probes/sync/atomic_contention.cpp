#include "gpuprobe/model/peaks.hpp"
#include "probes/sync/atomic_forms.hpp"

namespace gpuprobe::sync::atomic_contention {

const Axis<std::string> space("space", "", "of the words", one_of({"shared", "global"}));
const Axis<std::string> op("op", "", "the operation", one_of(each(atomic_kinds, &AtomicKind::op)));
const Axis<std::string> type("type", "", "add has every type, and the others u32",
                             one_of(each(atomic_kinds, &AtomicKind::type)));
const Axis<int> lanes("lanes", "lanes", "of a warp that collide on each address",
                      between(1, warp_lanes),
                      unless_given("1 and 32, and for add.u32 those between"));
const Axis<int> stride("stride", "elements", "from one address of a warp to the next",
                       between(1, 32), unless_given("1, and for add.u32 also 2, 8 and 32"));
const Axis<std::string> words("words", "", "each warp has its own, or all warps have the same",
                              one_of({"own", "common"}),
                              unless_given("own, and for add.u32 also common"));
const Metric latency = latency_metric("latency",
                                      "of an atomic that needs the one before, with one warp on "
                                      "every SM; for global words, from an SM that is near them",
                                      {1, 0.05});
const Metric far_latency =
    latency_metric("far_latency", "the same from an SM that is far from them", {1, 0.05});
const Metric rate("gops_per_s", "Gop/s", "lanes served by the whole GPU, where no result is used",
                  "spread_gops_per_s", Better::higher, {0, 0.05}, TimedBy::events);
const Derived cost("cycles_per_instruction", "cycles",
                   "of an SM for each warp's atomic, at that rate");
const Formula is_plain_add = op == "add" && type == "u32";
const Formula is_apart = lanes == 1 && stride == 1 && words == "own";
const Formula is_one_word = lanes == warp_lanes && stride == 1 && words == "own";

const AtomicKind* kind_at(Row row) {
    const auto found = std::ranges::find_if(atomic_kinds, [&](const AtomicKind& kind) {
        return kind.op == row[op] && kind.type == row[type];
    });
    return found == atomic_kinds.end() ? nullptr : &*found;
}

void choose_rows(Plan& plan) {
    const Formula exists = [](Row row) { return kind_at(row) != nullptr; };
    const bool is_chosen =
        plan.params.has(lanes) || plan.params.has(stride) || plan.params.has(words);
    plan.set_default(lanes, is_chosen ? Integers{1} : Integers{1, 2, 4, 8, 16, warp_lanes});
    plan.set_default(stride, is_chosen ? Integers{1} : Integers{1, 2, 8, 32});
    plan.set_default(words, is_chosen ? Strings{"own"} : Strings{"own", "common"});
    const Formula is_end = stride == 1 && (lanes == 1 || lanes == warp_lanes);
    const Formula is_usual =
        when(words == "own", is_end || (is_plain_add && (lanes == 1 || stride == 1)),
             is_plain_add && is_end);
    refuse_if(plan.add_grid(exists && (is_chosen || is_usual)) == 0,
              "no such atomic is built: add has every type, and the others u32");
}

LoopKernel kernel_of(Row row, const Workspace& memory) {
    const AtomicKind& kind = *kind_at(row);
    const auto launch = [&kind, row, global = row[space] == "global" ? memory.data() : nullptr](
                            bool collides, const kernels::TimedLoop& loop) {
        return kernels::launch_atomics({loop, kind.form, global, collides ? row[lanes] : 1,
                                        row[stride], collides && row[words] == "common",
                                        kind.bits_of(1), kind.bits_of(2)});
    };
    // Lanes that collide take their turns in any order, so the kernel is checked without
    // collisions.
    return {std::bind_front(launch, true), kernels::atomic_shape,
            std::bind_front(&AtomicKind::result_after, &kind), 0, std::bind_front(launch, false)};
}

void measure(Bench& bench) {
    const Device& device = bench.device();
    const Formula lane_bytes = [](Row row) {
        return row[stride] * kernels::bytes_of(kind_at(row)->form);
    };
    const Workspace memory(bench, bench.rows.where(space == "global"),
                           lane_bytes * 1024 * device.sms);
    LoopTimer chains(bench);
    // An atomic is done in the half of L2 that owns its word. Half the SMs are near that, so the
    // median SM may be of either kind.
    chains.each_row([&](Row row) {
        LoopKernel kernel = kernel_of(row, memory);
        kernel.rank = 0.15;
        chains.add_latency({}, kernel, store_in(row, latency));
        kernel.rank = 0.85;
        if (row[space] == "global") {
            chains.add_latency({}, kernel, store_in(row, far_latency));
        }
    });
    // A reduction is still on its way when its warp ends, so only the whole launch tells the rate.
    EventTimer timer = clocked_event_timer(bench);
    timer.each_row([&](Row row) {
        const double fitting = static_cast<double>(device.shared_bytes_per_block) / row[lane_bytes];
        const int threads =
            row[space] == "global" ? 1024 : static_cast<int>(std::fmin(fitting / 128, 8)) * 128;
        const LoopKernel kernel = kernel_of(row, memory);
        const kernels::TimedLoop loop = chains.checked_loop(kernel, threads);
        const auto with_halves = [&](int halves) -> EventLaunch {
            kernels::TimedLoop own = loop;
            own.count = loop.count / 2 * halves;
            return {[launch = kernel.launch, own] { cuda_check(launch(own)); }};
        };
        const double gops =
            1e-9 * loop.count * kernels::atomic_shape(loop.body).chains * threads * loop.blocks;
        timer.add_slope(row, with_halves(1), with_halves(3), gops, [row](const Estimate& ms) {
            row.set(rate, 1e3 / ms);
            row.set(clock_mhz, ms.mhz);
        });
    });
}

void note_space(Analysis& analysis, const Rows& rows) {
    const Row apart = rows.find(is_plain_add && is_apart && rate > 0);
    const Row together = rows.find(known(apart[rate]) && is_plain_add && is_one_word && rate > 0);
    analysis.note(apart, "uncontended", {space, latency, rate},
                  "In {} memory, a 32-bit integer add takes {:.0f} cycles, and the GPU makes "
                  "{:.0f} billion a "
                  "second where no lanes collide.",
                  space, latency, rate);
    analysis.note(
        together, "collisions", {space, latency, rate, {"slowdown", apart[rate] / together[rate]}},
        "With all 32 lanes on one {} word, it takes {:.0f} cycles and the rate falls {:.0f}-fold. "
        "Add within the warp first.",
        space, latency, apart[rate] / rate);
    analysis.note(rows.find(space == "global" && is_plain_add && lanes == warp_lanes &&
                            words == "common" && rate > 0),
                  "one_word", {rate},
                  "One global word takes {:.2f} billion adds a second from the whole GPU.", rate);
    analysis.note(apart[far_latency] > 1.15 * apart[latency] ? apart : Row{}, "far_words",
                  {latency, far_latency},
                  "From an SM that is far from the word's part of L2, an add takes {:.0f} cycles "
                  "instead of {:.0f}.",
                  far_latency, latency);
    const Rows slow = rows.where(is_apart && op == "add" && rate < apart[rate] / 3);
    const Strings types = each(slow, [](Row row) { return row[type]; });
    analysis.note(
        slow.greatest(rate), "slow_types", {space, {"types", join(types, ",")}},
        "In {} memory, adds of {} have {:.0f}% of that rate at most, even without collisions.",
        space, join_and(types), 100 * rate / apart[rate]);
}

void analyse(Analysis& analysis) {
    const Rows& rows = analysis.rows;
    rows.set(cost, 1e-3 * warp_lanes * analysis.device.sms * clock_mhz / rate);
    analysis.follow_clock(rows.where(space == "global"));
    analysis.expect("sync.complete",
                    present({latency, when(space == "global", far_latency, 1), rate, clock_mhz}));
    analysis.expect("sync.atomic.limit", at_least(cost, 1, {0.05, 0}).by_events());
    analysis.expect(
        "sync.atomic.global_is_further", rows.where(space == "global" && is_plain_add && is_apart),
        at_least(latency, 2 * rows.find(space == "shared" && is_plain_add && is_apart)[latency]));
    for (const Rows& own : rows.where(is_plain_add).by({space})) {
        const std::string id = "sync.atomic." + own[0][space] + ".";
        const bool is_global = own[0][space] == "global";
        analysis.expect("sync.atomic.collisions_cost", own.where(is_one_word),
                        at_most(rate, own.find(is_apart)[rate] / 2));
        analysis.expect(id + "latency_cycles", own.where(is_apart),
                        as_baseline(latency).of_model(is_global).if_known().if_any());
        const Rows on_one = own.where(lanes == warp_lanes && stride == 1 &&
                                      words == (is_global ? "common" : "own"));
        analysis.expect(id + "one_word_" + (is_global ? rate.column.name : cost.column.name),
                        on_one,
                        (is_global ? as_baseline(rate).of_model()
                                   : as_baseline(cost, rate.tolerance).by_events())
                            .if_known()
                            .if_any());
    }
    analysis.fact(Topic::sync, "atomic.latency", rows, latency);
    analysis.fact(Topic::sync, "atomic.far_latency", rows, far_latency);
    analysis.fact(Topic::sync, "atomic.rate", rows, rate);
    analysis.for_each(rows.by({space}), note_space);
}

const Registration registration{{
    .name = "atomic_contention",
    .question = "What do atomics cost, by type, operation and how many lanes collide?",
    .reading =
        "Lanes on one address take turns, and so do those on one bank of shared memory. A type "
        "that "
        "the hardware lacks is a loop of compare-and-swap, whose cost grows much faster with "
        "collisions. The operand is not a constant, so no lanes are merged.",
    .columns = {space, op, type, lanes, stride, words, latency, far_latency, rate, cost, clock_mhz},
    .labels = {{rate, "Atomics of the whole GPU"}},
    .plan = choose_rows,
    .validate =
        [](const Params&, const Rows& rows) {
            for (const Row row : rows) {
                refuse_if(kind_at(row) == nullptr, "there is no {}", row.name({op, type}));
            }
        },
    .measure = measure,
    .analyse = analyse,
    .view = {.charts = {bars(rate).by({space}).titled("Billions of atomics a second"),
                        bars(latency).by({space}).titled("Latency")},
             .listed = {space, op, type, lanes, stride, words, latency, rate, cost},
             .decimals = 1},
    // The busiest slice of L2 sets the rate, and which lines it has depends on the pages.
    .between_cards = when(space == "global", when(words == "common", 0.5, 0.3), 0),
    .between_runs = when(space == "global", 0.25, 0),
}};

}  // namespace gpuprobe::sync::atomic_contention
