#include "probes/compute/occupancy_columns.hpp"
#include "probes/compute/resident_blocks.hpp"

namespace gpuprobe::compute::occupancy_cliff {

using kernels::most_squeezed_registers;

/// Times as many blocks as the runtime says fit, so that more could be seen if more did.
constexpr int waves = 4;
constexpr int steps_per_block = 120;
constexpr std::size_t most_launches = 20'000;

const Param<int> most_registers =
    Param<int>("most_registers", "where the sweep of registers ends, unless they are given",
               between(32, 255), "255", Part::sampling)
        .formerly_at("248");
const std::array axes{&registers, &shared, &threads};

std::string default_sweeps(const Params& params) {
    Strings sweeps;
    for (const Axis<int>* axis : axes) {
        if (!params.has(*axis)) {
            sweeps.push_back(axis->name);
        } else if (params[*axis].size() > 1) {
            return axis->name;
        }
    }
    return sweeps.empty() ? "registers"
                          : join(sweeps, ",") + (params.has(registers) ? "" : ",spills");
}

const Axis<std::string> sweep("sweep", "", "what varies",
                              one_of({"registers", "shared_bytes", "threads", "spills"}),
                              {"that of an axis given as a list, or else of those not given",
                               default_sweeps});
const Measured used("used_registers", "registers", "that the compiler gave a thread");
const Measured spilled("spill_bytes", "bytes", "of local memory, for each thread");
const Metric blocks("resident_blocks", "blocks", "the most that were seen on an SM at once",
                    "spread_blocks", Better::higher, {0, missing});
const Measured by_api("api_blocks", "blocks", "what the occupancy API predicts");
const Derived warps("resident_warps", "warps", "of those seen");
const MeasuredText limited_by("limited_by", "", "what has no room for one block more");
const Metric rate =
    per_cycle_metric("ops", "multiply-adds of a kernel that waits for L2 after every 8", 0.05);

const Axis<int>& axis_of(std::string_view name) {
    const auto* found = std::ranges::find(axes, name, &Parameter::name);
    return found == axes.end() ? registers : **found;
}

/// The largest size that lets each number of blocks in, and the next.
Integers shared_sizes(Plan& plan) {
    Integers sizes{0};
    const std::int64_t kib =
        (plan.params.has(arch) ? predicted_sm(plan.params).shared_bytes_per_block()
                               : plan.device().shared_bytes_per_block) >>
        10;
    // From sm_80 on each block costs 1 KiB more, which makes the most that it can have odd.
    const std::int64_t reserved = kib % 2;
    for (const int count : {12, 8, 6, 4, 3, 2}) {
        const std::int64_t fitting = (kib + reserved) / count - reserved;
        sizes.insert(sizes.end(), {fitting << 10, (fitting + 1) << 10});
    }
    sizes.push_back(kib << 10);
    sizes.erase(std::ranges::unique(sizes).begin(), sizes.end());
    return sizes;
}

void choose_rows(Plan& plan) {
    const Integers block_sizes{32, 64, 96, 128, 192, 256, 384, 512, 640, 704, 768, 1024};
    Integers limits{32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 128, 136, 168, 176, 248, 255};
    std::erase_if(limits, [&](std::int64_t limit) { return limit > plan.params[most_registers]; });
    for (const std::string& name : plan.params[sweep]) {
        plan.set(sweep, {name});
        plan.set_default(registers, &axis_of(name) == &registers ? limits : Integers{32});
        plan.set_default(shared, name == shared.name ? shared_sizes(plan) : Integers{0});
        plan.set_default(threads, name == threads.name ? block_sizes : Integers{128});
        const std::size_t before = plan.rows().size();
        // A kernel is built for each multiple of 8, and would spill less than another limit
        // implies.
        const Formula is_built =
            registers >= 32 && registers <= most_squeezed_registers && registers % 8 == 0;
        const auto count = plan.add_grid(sweep != "spills" || is_built);
        refuse_if(count == before,
                  "the sweep of spills takes registers in multiples of 8, from 32 up to {}",
                  most_squeezed_registers);
        refuse_if(count > most_launches, "the sweep is past the limit of {}; split it",
                  counted(most_launches, "row"));
    }
}

/// Stores what the runtime says, and sizes the launch; or else gives the row a reason.
bool size_launch(Bench& bench, Row row, kernels::Resident& resident) {
    const bool is_built = !resident.squeezed || kernels::has_register_limits;
    if (!row.admit(needs_shared(bench.device(), row[shared])) ||
        !row.admit(is_built ? "" : "needs a build by CUDA 12.4 or later")) {
        return false;
    }
    kernels::ResidentFacts facts;
    cuda_check(kernels::describe_resident(resident, facts), "the occupancy API");
    if (facts.blocks_per_sm == 0 || row[threads] > facts.most_threads) {
        return row.admit(not_applicable(fmt::format(
            "needs more registers than an SM has: at {} each, a block can have {} threads",
            facts.registers, facts.most_threads)));
    }
    row.set(used, facts.registers);
    row.set(spilled, facts.local_bytes);
    row.set(by_api, facts.blocks_per_sm);
    row.set(limited_by, limits_of(bench, resident.loop, facts));
    resident.loop.blocks = waves * facts.blocks_per_sm * bench.device().sms;
    return true;
}

void measure(Bench& bench) {
    if (const int sm = sm_version(bench.device());
        bench.params.has(arch) && bench.params[arch] != sm) {
        throw unsupported(not_applicable(
            fmt::format("arch={} is for predict, and this GPU is sm_{}", bench.params[arch], sm)));
    }
    SpanTimer timer = span_timer(bench, 0.01);
    const std::vector<std::uint32_t> words = ring_words();
    const auto ring = on_device(words);
    DeviceBuffer<kernels::Span> spans;
    DeviceBuffer<std::uint64_t> results;
    const auto in_all_waves = [&](cudaDeviceAttr of_sm) {
        return std::size_t{waves} * bench.attribute(of_sm) * bench.device().sms;
    };
    timer.each_row([&](Row row) {
        const bool squeezed = row[sweep] == "spills";
        const int values = kernels::live_values(row[registers], squeezed);
        const kernels::TimedLoop loop{
            .threads = row[threads],
            .shared_bytes = row[shared],
            .count = steps_per_block * kernels::values_per_step / values,
            .spans = spans.zeroed(in_all_waves(cudaDevAttrMaxBlocksPerMultiprocessor)),
            .results = results.zeroed(in_all_waves(cudaDevAttrMaxThreadsPerMultiProcessor))};
        kernels::Resident resident{row[registers], squeezed, loop, ring.get()};
        if (!size_launch(bench, row, resident)) {
            return;
        }
        const auto counts = std::make_shared<Reals>();
        const auto launch = [&bench, &spans, resident, counts] {
            // Another process may have pushed the ring out of L2 since the last launch.
            kernels::Resident warm_up = resident;
            warm_up.loop.blocks = bench.device().sms;
            cuda_check(kernels::launch_resident(warm_up));
            cuda_check(kernels::launch_resident(resident));
            const std::vector<kernels::Span> seen = spans.download(resident.loop.blocks);
            const Residence residence = residence_of(seen);
            counts->push_back(-residence.blocks);  // the least of these is the most
            Sample sample = span_sample(seen);
            sample.value = residence.cycles_per_block;
            return sample;
        };
        launch();
        verify_resident(resident, words);
        timer.add(row, launch,
                  [&bench, row, counts, ops = loop.threads * loop.count * values](auto& cycles) {
                      const Estimate least = estimate_of(*counts, Statistic::least);
                      row.set(blocks, Estimate{-least.value, least.spread});
                      store_rate(row, rate,
                                 bench.unavoidable_loss(elapsed_ms(cycles).value) < 0.01
                                     ? ops
                                     : missing)(cycles);
                  });
    });
}

/// Against the row with the fewest warps: each does as much under light load, and never more.
void expect_speed_follows_warps(Analysis& analysis) {
    constexpr double light_warps = 16;
    Rows whole = analysis.rows.where(spilled == 0 && threads % warp_lanes == 0 && warps > 0)
                     .along(warps, rate);
    if (whole.size() < 2) {
        analysis.not_applicable("compute.occupancy.warps",
                                "fewer than two rows have whole warps and no spills");
        return;
    }
    const double per_warp = whole[0][rate / warps];
    const Formula surely = larger(whole[0][warps], smaller(warps, light_warps));
    whole.erase(whole.begin());
    analysis.expect("compute.occupancy.follows_warps", whole,
                    at_least(rate, per_warp * surely, {0, 0.25}));
    analysis.expect("compute.occupancy.little_bound", whole,
                    at_most(rate, per_warp * warps, {0, 0.2}));
}

/// They reach a profile only if every measured row agrees with them.
void add_limits(Analysis& analysis, const SmResources& sm) {
    const auto add = [&](const char* id, const char* resource, int amount, const char* unit) {
        analysis.fact(
            {Topic::hiding, id, {{"resource", resource}}, static_cast<double>(amount), unit, 0});
    };
    add("occupancy.limit", "warps", sm.warps, "warps");
    add("occupancy.limit", "blocks", sm.blocks, "blocks");
    add("occupancy.limit", "registers", SmResources::registers, "registers");
    add("occupancy.limit", "shared", sm.shared_bytes, "bytes");
    add("occupancy.unit", "registers", SmResources::register_unit, "registers");
    add("occupancy.unit", "shared", sm.shared_unit_bytes(), "bytes");
    add("occupancy.reserved", "shared", sm.reserved_bytes(), "bytes");
}

void expect_the_model(Analysis& analysis) {
    const std::string id = "compute.occupancy.as_the_model_says";
    if (const std::optional<SmResources> sm = sm_resources(sm_version(analysis.device))) {
        fill_model(*sm, analysis.rows, when(known(used), used, registers));
        analysis.expect(id, close_to(blocks, model_blocks));
        add_limits(analysis, *sm);
        return;
    }
    for (const Number* column : {&model_blocks, &model_warps, &model_share}) {
        analysis.rows.set(*column, missing);
    }
    analysis.rows.set(model_limit, "");
    analysis.not_applicable(id, "the limits of compute capability " +
                                    analysis.device.compute_capability + " are not known");
}

void note_curve(Analysis& analysis, const Rows& rows, const Axis<int>& axis,
                const std::string& lead, const Record& others) {
    const Formula kept = warps / rows.previous(warps);
    const Reals drops = rows.where(kept < 1).values(axis);
    const Row after = rows.where(sweep != "spills" && kept < 1).least(kept);
    const double speed = after[rate / rows.previous(rate)];
    const bool is_memory = &axis == &shared;
    const auto amount = [&](double need) {
        return is_memory ? size_text(need) : number_text(need);
    };
    analysis.note(
        after, "cliffs",
        {{"axis", axis.name},
         {"at", drops},
         {"steepest_at", after[axis]},
         {"speed_kept", speed},
         others},
        "{}As a block needs more {}, resident warps fall in {}. The steepest is from {} to {}: {} "
        "warps become {}, and the kernel keeps {:.0f}% of its speed.",
        lead, is_memory ? "shared memory" : axis.name, counted(drops.size(), "step"),
        amount(after[rows.previous(axis)]), amount(after[Formula(axis)]), rows.previous(warps),
        warps, 100 * speed);
    if (const Row fits = rows.find(sweep == "spills" && spilled == 0); fits != rows[0]) {
        const Row best = best_row(rows, rate);
        const double spills = fits[rows.previous(axis)];
        analysis.note(fits, "spills",
                      {{"fits_registers", fits[axis]},
                       {"spills_registers", spills},
                       {"fastest_registers", best[axis]},
                       others},
                      "{}A kernel with {} live values fits {} registers and spills from {} down. "
                      "It is fastest with {}; with {} it has {:.0f}% of that speed.",
                      lead, kernels::live_values(0, true), axis, spills, best[axis], rows[0][axis],
                      100 * rows[0][rate] / best[rate]);
    }
}

void analyse(Analysis& analysis) {
    const Rows& rows = analysis.rows;
    rows.set(warps, [](Row row) { return row[blocks] * std::ceil(row[threads / warp_lanes]); });
    analysis.expect_uninterrupted("compute.complete", rows, {blocks, by_api, rate, clock_mhz});
    analysis.follow_clock(rows);
    analysis.expect("compute.occupancy.as_the_api_says", close_to(blocks, by_api));
    expect_the_model(analysis);
    expect_speed_follows_warps(analysis);
    for (const Rows& of_sweep : rows.where(rate > 0).by({sweep})) {
        const Axis<int>& axis = axis_of(of_sweep[0][sweep]);
        Strings others{registers, shared, threads};
        std::erase(others, axis.name);
        const std::vector<Rows> lines = of_sweep.by(others);
        for (const Rows& curve : lines) {
            note_curve(analysis, curve.sorted(axis), axis,
                       lines.size() > 1 ? "This is for " + curve[0].name(others) + ". " : "",
                       curve[0].record(others));
        }
    }
    note_clocks(analysis);
    analysis.fact(Topic::hiding, "occupancy.resident_blocks", rows.where(sweep != "spills"), blocks,
                  {used, shared, threads});
}

View view_for(const Params& params) {
    View view{{}, {registers, shared, threads, blocks, model_blocks, rate, spilled}, 1, rate};
    for (const std::string& name : params[sweep]) {
        const std::string only = "sweep=" + name;
        const bool spills = name == "spills";
        const Chart speed = curves(axis_of(name), {rate}).where(only);
        const Chart other =
            spills
                ? curves(registers, {spilled}).titled("Spills under a limit on registers")
                : curves(axis_of(name), {blocks}).against({model_blocks}).predicted({model_blocks});
        view.charts.push_back(spills ? speed.titled("Throughput under a limit on registers")
                                     : speed);
        view.charts.push_back(other.where(only));
    }
    return view;
}

const Registration registration{{
    .name = "occupancy_cliff",
    .question = "How many blocks does an SM really hold, and what does losing one cost?",
    .reading =
        "The kernel waits for L2, so its speed follows its resident warps, which fall in steps. "
        "In the sweep of registers its need grows with the limit. In that of spills the need "
        "is fixed, and a lower limit buys warps with traffic to local memory.",
    .columns = {sweep, registers, shared, threads, used, spilled, blocks, by_api, warps, limited_by,
                rate, clock_mhz, model_blocks, model_warps, model_share, model_limit},
    .labels = {{blocks, "Resident blocks"},
               {registers, "Registers of a thread"},
               {shared, "Shared memory of a block"},
               {threads, "Threads of a block"},
               {spilled, "Spills"},
               {model_blocks, "Blocks by the model"}},
    .parameters = {sweep, arch, most_registers},
    .plan = choose_rows,
    .predict = [](const Params& params,
                  const Rows& rows) { fill_model(predicted_sm(params), rows, registers); },
    .measure = measure,
    .analyse = analyse,
    .explain_model = explain_model,
    .view_for = view_for,
    .between_cards = 0.12,
    // Spills go through the caches, whose hits depend on where the driver puts local memory.
    .between_runs = when(spilled > 0, 0.15, 0),
}};

}  // namespace gpuprobe::compute::occupancy_cliff
