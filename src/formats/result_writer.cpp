#include "formats/result_writer.hpp"

#include <algorithm>

#include "formats/description_json.hpp"
#include "gpuprobe/names.hpp"
#include "gpuprobe/parallel.hpp"

namespace gpuprobe {
namespace {

Json value_json(double value) {
    return value;
}

Json value_json(std::int64_t value) {
    return value;
}

Json value_json(const std::string& value) {
    return value;
}

Json value_json(const Lanes& lanes) {
    return Json::array_of(
        lanes, [](std::int32_t offset) { return offset == idle_lane ? Json() : Json(offset); });
}

template <class Value>
Json value_json(const std::vector<Value>& values);

template <class... Others>
Json value_json(const NumberOr<Others...>& value) {
    return std::visit([](const auto& held) { return value_json(held); }, value);
}

template <class Value>
Json value_json(const std::vector<std::pair<std::string, Value>>& record) {
    Json::Members members;
    for (const auto& [name, value] : record) {
        members.emplace_back(name, value_json(value));
    }
    return Json::object(members);
}

template <class Value>
Json value_json(const std::vector<Value>& values) {
    return Json::array_of(values, [](const Value& value) { return value_json(value); });
}

Json::Members device_members(const Device& device) {
    return {{"device_index", device.index},
            {"gpu_name", device.name},
            {"gpu_uuid", device.uuid},
            {"pci_address", device.pci_address},
            {"compute_capability", device.compute_capability},
            {"sms", device.sms},
            {"mig", device.mig},
            {"mps", device.mps},
            {"from_ptx", device.from_ptx},
            {"memory_bytes", device.memory_bytes},
            {"l2_bytes", device.l2_bytes},
            {"shared_bytes_per_block", device.shared_bytes_per_block},
            {"driver", device.driver},
            {"driver_cuda", device.driver_cuda},
            {"runtime", device.runtime}};
}

Json environment_json(const Environment& environment) {
    Json::Members members{{"host", environment.host}};
    if (environment.device) {
        std::ranges::copy(device_members(*environment.device), std::back_inserter(members));
    }
    members.insert(members.end(), {{"nvcc", environment.nvcc},
                                   {"version", environment.version},
                                   {"commit", environment.commit},
                                   {"build_id", environment.build_id},
                                   {"time", environment.time}});
    return Json::object(members, line_each);
}

Json check_json(const Check& check) {
    return Json::object({{"id", check.id},
                         {"kind", name_of(check.kind)},
                         {"verdict", name_of(check.verdict)},
                         {"expected", check.expected},
                         {"observed", check.observed},
                         {"tolerance", check.tolerance},
                         {"detail", check.detail}});
}

}  // namespace

Json error_json(const Error& error) {
    return Json::object({{"cause", error.cause()}, {"message", error.what()}});
}

Json params_json(const Params& params) {
    Json::Members members;
    for (const Setting& setting : params.settings) {
        const auto convert = [&](const auto& values) {
            return setting.arity == Arity::one ? value_json(values.front()) : value_json(values);
        };
        members.emplace_back(setting.name, std::visit(convert, setting.values));
    }
    return Json::object(members, line_each);
}

Json device_json(const Device& device) {
    return Json::object(device_members(device));
}

Json health_json(const Health& health) {
    return Json::object({{"clock_mhz", health.clock_mhz},
                         {"clock_min_mhz", health.clock_min_mhz},
                         {"clock_max_mhz", health.clock_max_mhz},
                         {"clock_drift", health.clock_drift},
                         {"watched_ms", health.watched_ms},
                         {"lost_ms", health.lost_ms},
                         {"retakes", health.retakes},
                         {"throttle_reasons",
                          health.throttle_reasons ? value_json(*health.throttle_reasons) : Json()},
                         {"power_limit_w", health.power_limit_w}},
                        line_each);
}

Json column_json(const Column& column) {
    Json::Members members{{"name", column.name},
                          {"unit", column.unit.empty() ? Json::verbatim(R"("")") : column.unit},
                          {"role", name_of(column.role)},
                          {"type", name_of(column.type)}};
    if (column.role == Role::measured) {
        members.insert(members.end(), {{"better", name_of(column.better)},
                                       {"tolerance", column.tolerance},
                                       {"relative_tolerance", column.relative_tolerance},
                                       {"spread", column.spread},
                                       {"by_events", column.by_events}});
    }
    if (!column.label.empty()) {
        members.emplace_back("label", column.label);
    }
    members.emplace_back("help", column.help);
    return Json::object(members);
}

Json rows_json(const Table& table) {
    struct Cells {
        std::string key;
        std::span<const double> numbers{};
        std::span<const std::string> texts{};
        std::span<const Series> series{};

        [[nodiscard]] Json at(std::size_t row) const {
            if (!series.empty()) {
                return series[row].empty() ? Json() : value_json(series[row]);
            }
            return texts.empty() ? Json(numbers[row]) : Json(texts[row]);
        }
    };
    std::vector<Cells> columns;
    for (const Column& column : table.columns()) {
        Cells cells{(columns.empty() ? "{" : ", ") + Json(column.name).text() + ": "};
        if (column.type == CellType::text) {
            cells.texts = table.texts(column.name);
        } else if (column.type == CellType::series) {
            cells.series = table.series(column.name);
        } else {
            cells.numbers = table.numbers(column.name);
        }
        columns.push_back(cells);
    }
    std::vector<Json> rows(table.rows());
    parallel_for(rows.size(), 512, [&](std::size_t row) {
        std::string line;
        line.reserve(32 * columns.size());
        for (const Cells& cells : columns) {
            line += cells.key;
            line += cells.at(row).text();
        }
        line += '}';
        rows[row] = Json::verbatim(std::move(line));
    });
    return Json::array(rows, line_each);
}

Json findings_json(const std::vector<Finding>& findings) {
    const auto convert = [](const Finding& finding) {
        return Json::object(
            {{"id", finding.id}, {"text", finding.text}, {"values", value_json(finding.values)}});
    };
    return Json::array_of(findings, convert, line_each);
}

Json calibration_json(const Calibration& calibration) {
    const auto notes_json = [](const std::vector<CheckNote>& notes) {
        return Json::array_of(
            notes,
            [](const CheckNote& note) {
                return Json::object({{"id", note.id}, {"reason", note.reason}});
            },
            line_each);
    };
    return Json::object({{"verdict", name_of(calibration.verdict)},
                         {"baseline", calibration.baseline},
                         {"checks", Json::array_of(calibration.checks, check_json, line_each)},
                         {"skipped_checks", notes_json(calibration.skipped_checks)},
                         {"not_applicable", notes_json(calibration.not_applicable)},
                         {"warnings", notes_json(calibration.warnings)}},
                        line_each);
}

std::string result_text(const Result& result, const Json::Members& outcome) {
    const bool measured = result.source == Source::measured;
    Json::Members members{{"schema", "gpuprobe.result/1"},
                          {"probe", result.probe},
                          {"source", name_of(result.source)},
                          {"params", params_json(result.params)},
                          {"environment", environment_json(result.environment)}};
    members.insert(members.begin() + 1, outcome.begin(), outcome.end());
    if (measured) {
        members.emplace_back("health", health_json(result.health));
        members.emplace_back("partial", result.partial);
    }
    members.emplace_back("description", description_json(result.description));
    members.emplace_back("columns", Json::array_of(result.table.columns(), column_json, line_each));
    members.emplace_back("rows", rows_json(result.table));
    members.emplace_back("findings", findings_json(result.findings));
    if (measured) {
        members.emplace_back("calibration", calibration_json(result.calibration));
    }
    return Json::document(members);
}

}  // namespace gpuprobe
