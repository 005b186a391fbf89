#include "tests/support/cards.hpp"

#include <map>

#include "core/cells.hpp"
#include "core/plan.hpp"
#include "core/registry.hpp"
#include "gpuprobe/bench.hpp"
#include "gpuprobe/model/occupancy.hpp"
#include "gpuprobe/model/peaks.hpp"

namespace gpuprobe::test {
namespace {

constexpr double h100_pin = 3352;
constexpr double h100_sm_mhz = 132 * 1980;

/// One row, by the names of its columns.
struct Cells {
    Table* table;
    std::size_t row;

    double& operator[](const std::string& column) const { return table->numbers(column)[row]; }
    [[nodiscard]] const std::string& word(const std::string& column) const {
        return table->texts(column)[row];
    }
    [[nodiscard]] bool has(const std::string& column) const {
        return table->find(column) != nullptr;
    }

    /// With its spread.
    void scale(const std::string& column, double factor) const {
        (*this)[column] *= factor;
        if (const std::string& spread = table->column(column).spread; !spread.empty()) {
            (*this)[spread] *= factor;
        }
    }
    void set(const std::string& column, double value) const {
        scale(column, value / (*this)[column]);
    }
};

/// The rows that such a GPU plans, each with the figures of the nearest recorded one.
Table replanned(const Result& recorded, const Device& device) {
    const Probe& probe = probe_named(recorded.probe);
    const Table& from = recorded.table;
    Table table = planned_table(probe, recorded.params, given_device(device));
    predict(probe, recorded.params, table);
    const Strings axes = axis_names(table);
    std::map<std::string, std::size_t> places;
    for (const std::size_t row : all_rows(from)) {
        places.emplace(row_text(from, axes, row), row);
    }
    const auto nearest = [&](std::size_t row) {
        if (const auto found = places.find(row_text(table, axes, row)); found != places.end()) {
            return found->second;
        }
        return std::ranges::min(all_rows(from), {}, [&](std::size_t other) {
            double distance = 0;
            for (const std::string& axis : axes) {
                distance += table.column(axis).type == CellType::text
                                ? 1e9 * static_cast<double>(table.texts(axis)[row] !=
                                                            from.texts(axis)[other])
                                : std::abs(std::log1p(table.numbers(axis)[row]) -
                                           std::log1p(from.numbers(axis)[other]));
            }
            return distance;
        });
    };
    const Table picked = with_rows(recorded, each(all_rows(table), nearest)).table;
    for (const std::string& name : measured_names(table)) {
        table.copy_column(picked, name);
    }
    return table;
}

std::string tensor_obstacle(const Cells& cells, const Device& device) {
    const bool on_turing = cells.word("dtype") == "f16" && cells.word("shape") == "m16n8k8";
    const int least = cells.word("dtype") == "e4m3" ? 89 : 80;
    return cells.word("instruction").starts_with("wgmma")
               ? "only compute capability 9.0 has wgmma"
               : needs_sm(device, on_turing ? 75 : least);
}

std::string sync_obstacle(const std::string& primitive, const Device& device) {
    const int least = primitive == "mbarrier" ? 80 : 75;
    return needs_sm(device, primitive.starts_with("cluster") ? 90 : least);
}

std::string obstacle_of(const Cells& cells, const std::string& probe, const Device& device) {
    if (probe == tensor_probe) {
        return tensor_obstacle(cells, device);
    }
    if (probe == gemm_probe) {
        const std::string& variant = cells.word("variant");
        const bool is_plain = variant == "cublas" || variant.starts_with("fp32");
        return variant.starts_with("cutlass_tma") ? "only compute capability 9.0 has wgmma"
                                                  : needs_sm(device, is_plain ? 75 : 80);
    }
    if (probe == table_probe && is_missing(cells["instructions"])) {
        return not_applicable("it needs another architecture");
    }
    if (probe == copy_probe && cells.word("method") != "plain") {
        return needs_sm(device, cells.word("method") == "cp_async" ? 80 : 90);
    }
    if (probe == roofline_probe && cells.word("dtype").starts_with("f16")) {
        return cells.word("dtype") == "f16_wgmma" ? "only compute capability 9.0 has wgmma"
                                                  : needs_sm(device, 80);
    }
    if (probe == "sync_cost") {
        return sync_obstacle(cells.word("primitive"), device);
    }
    return probe == "launch_overhead" && cells.word("method") == "dependent" ? needs_sm(device, 90)
                                                                             : "";
}

void bend_shared(const Cells& cells, const Card& card) {
    const double groups = std::max(cells["width"] / 4, 1.0);
    const bool is_turing = card.compute_capability == "7.5";
    const double floor =
        is_turing ? 2 * groups + (cells.word("op") == "store" ? 2 : 0) : card.issue_floor;
    for (const char* column :
         {"issue_cycles", "event_cycles", "issue_cycles_plain", "issue_cycles_padded"}) {
        if (cells.has(column)) {
            cells[column] = std::max(cells[column], floor);
        }
    }
}

/// With half the lanes, a scheduler issues an FMA every second cycle.
void halve_fma(const Cells& cells, const std::string& probe) {
    if (probe == map_probe) {
        cells.scale("ops_per_cycle", 0.5);
        cells.scale("pair_ops_per_cycle", 0.5);
    } else if (probe == hiding_probe && cells.word("work") == "alu") {
        cells["ops_per_cycle"] =
            std::min(cells["ops_per_cycle"], 0.48 * std::min(cells["warps"], 4.0));
    } else if (cells.has("role") && cells.word("role") == "independent_alu") {
        cells.scale("ops_per_cycle", 0.5);
        cells.scale("alone_ops_per_cycle", 0.5);
        cells["progress"] = 256 * std::floor(cells["ops_per_cycle"] * 1e6 / 256);
        if (cells.has("progress_curve")) {
            cells.table->series("progress_curve")[cells.row] = {0, cells["progress"]};
        }
    }
}

double dram_gb_per_s(const Card& card) {
    return is_missing(card.pin_gb_per_s) ? 200 : card.pin_gb_per_s;
}

void bend_memory(const Cells& cells, const std::string& probe, const Card& card) {
    const double by_sms = card.sms * card.mhz / h100_sm_mhz;
    const double by_pins = dram_gb_per_s(card) / h100_pin;
    if (probe == latency_probe) {
        const auto beyond = [&](double bytes) {
            return std::clamp(4 * (cells["bytes"] / bytes - 1), 0.0, 1.0);
        };
        cells["latency_cycles"] =
            33 + (card.l2_cycles - 33) * beyond((card.shared_kib + 20) << 10) +
            (card.dram_cycles - card.l2_cycles) * beyond(0.85 * (card.l2_mib << 20));
        cells["latency_spread_cycles"] = 0.2;
    } else if (probe == bandwidth_probe && cells.word("level") == "dram") {
        cells.scale("gb_per_s", by_pins);
        cells.scale("runtime_gb_per_s", by_pins);
        cells["bytes_per_cycle_per_sm"] *= by_pins / by_sms;
    } else if (probe == bandwidth_probe) {
        cells.scale("gb_per_s", by_sms);
        cells["limit_gb_per_s"] *= by_sms;
        return;
    } else if (probe == coalescing_probe) {
        cells.scale("time_ms", 1 / by_pins);
    } else if (probe == copy_probe) {
        cells.scale("gb_per_s", std::min(by_pins, by_sms));
        cells["read_gb_per_s"] *= by_pins;
        for (const char* column : {"l2_gb_per_s", "overlapped_gb_per_s", "compute_gb_per_s"}) {
            cells.scale(column, by_sms);
        }
    } else if (probe == "atomic_contention") {
        cells.scale("gops_per_s", by_sms);
    } else if (probe == "memory_contention") {
        cells.scale("gb_per_s", cells.word("crowd") == "sms" ? by_sms : card.mhz / 1980);
    }
    if (cells.has("limit_gb_per_s")) {
        cells["limit_gb_per_s"] = card.pin_gb_per_s;
    }
    if (probe == bandwidth_probe) {
        cells["buffer_bytes"] = 0x1p40;
    }
}

/// Each warp keeps its speed, and as many fit as that kind of SM has room for.
void hold_as_on(const Cells& cells, const Card& card) {
    Device device;
    device.compute_capability = card.compute_capability;
    const auto sm = sm_resources(sm_version(device));
    if (sm) {
        const auto whole = [&](const char* column) { return static_cast<int>(cells[column]); };
        const int blocks =
            occupancy_of(*sm, {whole("used_registers"), whole("threads"), whole("shared_bytes")})
                .blocks;
        cells.scale("ops_per_cycle_per_sm", blocks / cells["resident_blocks"]);
        cells["resident_blocks"] = cells["api_blocks"] = blocks;
    }
}

void bend_compute(const Cells& cells, const std::string& probe, const Card& card) {
    const double tera_cycles = 1e-6 * card.sms * card.mhz;
    if (probe == pipeline_probe && cells.word("instruction") == "fp32_fma") {
        cells.scale("ops_per_cycle_per_sm", card.fp32_lanes / 128);
    } else if (probe == pipeline_probe && cells.word("instruction") == "fp64_fma") {
        cells.scale("ops_per_cycle_per_sm", card.fp64_lanes / 64);
        cells.set("latency_cycles", card.fp64_lanes > 2 ? 8 : 44);
    } else if (probe == table_probe) {
        const std::string& form = cells.word("form");
        const double fp64_share = form.find("f64") != std::string::npos ? card.fp64_lanes / 64 : 1;
        cells.set("ops_per_cycle_per_sm",
                  std::min(cells["ops_per_cycle_per_sm"] * fp64_share, card.fp32_lanes));
        cells.scale("latency_cycles", fp64_share < 0.5 ? 16 : 1);
    } else if (probe == roofline_probe) {
        const double lanes = cells.word("dtype") == "f64" ? card.fp64_lanes : card.fp32_lanes;
        const double peak = cells.word("dtype").starts_with("f16") ? card.tensor_f16 : 2 * lanes;
        cells.set("tflops", 0.95 * std::min(peak * tera_cycles,
                                            1e-3 * dram_gb_per_s(card) * cells["flops_per_byte"]));
        cells["flops_per_cycle_per_sm"] = cells["tflops"] / tera_cycles;
    } else if (probe == tensor_probe) {
        // Hopper's mma reaches two thirds of the peak, and the others' all of it.
        const double factor = card.tensor_f16 / 2750;
        cells.scale("flops_per_cycle_per_sm", factor);
        if (is_missing(cells["latency_cycles"])) {  // of FP8, which Hopper emulates
            cells["latency_cycles"] = 64;
            cells["latency_spread_cycles"] = 0;
        }
        cells.scale("latency_cycles", 1 / factor);
        cells.set("tflops", cells["flops_per_cycle_per_sm"] * tera_cycles);
    } else if (probe == occupancy_probe) {
        hold_as_on(cells, card);
    } else if (probe == gemm_probe) {
        const bool is_fp32 = cells.word("variant").starts_with("fp32");
        const double factor = (is_fp32 ? card.fp32_lanes / 128 : card.tensor_f16 / 4096) *
                              card.sms * card.mhz / (132 * cells["clock_mhz"]);
        cells.scale("tflops", factor);
        cells["ms"] /= factor;
    }
    if (cells.has("clock_mhz")) {
        cells["clock_mhz"] = card.mhz;
    }
}

}  // namespace

const std::vector<Card>& other_cards() {
    static const std::vector<Card> cards{
        {"RTX 2070", "7.5", 36, 1620, 8, 448, 4, 64, 236, 480, 64, 2, 1024, 2},
        {"GTX 1650", "7.5", 14, 1665, 4, 128, 1, 64, 200, 440, 64, 2, 128, 2},
        {"A100", "8.0", 108, 1410, 80, 2039, 40, 163, 206, 534, 64, 32, 2048},
        {"A40", "8.6", 84, 1740, 48, 696, 6, 99, 250, 547, 128, 2, 1024, 2},
        {"RTX 2050", "8.6", 16, 1477, 4, 112, 1, 99, 220, 500, 128, 2, 512, 2},
        {"Orin", "8.7", 16, 1300, 64, missing, 4, 163, 220, 800, 128, 2, 2048, 2},
        {"L40", "8.9", 142, 2490, 48, 864, 96, 99, 274, 624, 128, 2, 512, 2},
        {"B200", "10.0", 148, 1965, 180, 7672, 126, 227, 290, 800, 128, 64, 8192},
        {"B300", "10.3", 148, 2032, 270, 7672, 126, 227, 290, 800, 128, 2, 8192},
        {"Thor", "11.0", 20, 1575, 128, missing, 32, 227, 290, 900, 128, 2, 8192},
        {"RTX 5090", "12.0", 170, 2407, 32, 1792, 96, 99, 340, 800, 128, 2, 512, 2},
        {"GB10", "12.1", 48, 2418, 128, missing, 24, 99, 340, 900, 128, 2, 1024, 2},
        {"Unknown", "14.0", 200, 2400, 280, 13000, 128, 227, 300, 800, 128, 64, 12000}};
    return cards;
}

const Card& card_of(const std::string& compute_capability) {
    const auto& cards = other_cards();
    return cards.at(std::ranges::find(cards, compute_capability, &Card::compute_capability) -
                    cards.begin());
}

Result as_measured_on(const Card& card, const std::string& probe) {
    static std::map<std::string, Result> recordings;
    if (!recordings.contains(probe)) {
        recordings[probe] = probe == sweep_probe
                                ? narrowed(probe, {"period=32", "stride=1,2,31,32,64"})
                                : recording(probe);
    }
    Result result = recordings[probe];
    Device device = result.environment.device.value_or(Device{});
    device.name = card.name;
    device.compute_capability = card.compute_capability;
    device.sms = card.sms;
    device.memory_bytes = std::int64_t{card.memory_gib} << 30;
    device.l2_bytes = card.l2_mib << 20;
    device.shared_bytes_per_block = card.shared_kib << 10;
    result.table = replanned(result, device);
    result.environment.device = device;
    result.health.clock_mhz = result.health.clock_min_mhz = result.health.clock_max_mhz = card.mhz;
    result.calibration = {.verdict = Verdict::pass};
    for (const std::size_t row : all_rows(result.table)) {
        const Cells cells{&result.table, row};
        if (probe == stride_probe || probe == pad_probe || probe == pattern_probe) {
            bend_shared(cells, card);
        }
        if (card.fp32_lanes < 128) {
            halve_fma(cells, probe);
        }
        bend_memory(cells, probe, card);
        bend_compute(cells, probe, card);
        const std::string& reason = result.table.texts(reason_column)[row] =
            obstacle_of(cells, probe, device);
        for (const std::string& name : measured_names(result.table)) {
            if (!reason.empty() && result.table.column(name).type == CellType::number) {
                cells[name] = missing;
            }
        }
    }
    return result;
}

}  // namespace gpuprobe::test
