#include "formats/result_reader.hpp"

#include <algorithm>

#include "core/cells.hpp"
#include "core/description.hpp"
#include "core/registry.hpp"
#include "formats/description_json.hpp"
#include "formats/json_parser.hpp"
#include "formats/row_reader.hpp"
#include "formats/spec_file.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

constexpr const char* error_schema = "gpuprobe.error/1";

bool flag_of(const JsonNode& node, std::string_view key) {
    const auto flag = node.find(key);
    return flag && flag->flag();
}

Result head_from(const JsonNode& document) {
    document.require_schema("gpuprobe.result");
    Result result;
    std::tie(result.probe, result.params) = run_from(document);
    result.source = document.at("source").named<Source>();
    result.partial = flag_of(document, "partial");
    const JsonNode environment = document.at("environment");
    result.environment = {.host = environment.text("host"),
                          .device = environment.find("gpu_name")
                                        ? std::optional(device_from(environment))
                                        : std::nullopt,
                          .nvcc = environment.text("nvcc"),
                          .version = environment.text("version"),
                          .commit = environment.text("commit"),
                          .build_id = environment.text("build_id"),
                          .time = environment.text("time")};
    return result;
}

Column column_from(const JsonNode& node) {
    const auto better = node.find("better");
    return {.name = node.at("name").text(),
            .unit = node.text("unit"),
            .role = node.at("role").named<Role>(),
            .help = node.text("help"),
            .type = node.at("type").named<CellType>(),
            .better = better ? better->named<Better>() : Better::neither,
            .tolerance = node.number("tolerance"),
            .relative_tolerance = node.number("relative_tolerance"),
            .spread = node.text("spread"),
            .by_events = flag_of(node, "by_events"),
            .label = node.text("label")};
}

std::vector<Column> columns_from(const JsonNode& document) {
    constexpr std::size_t most_columns = 256;
    std::vector<Column> columns;
    for (const JsonNode& node : document.at("columns").items()) {
        Column column = column_from(node);
        if (std::ranges::find(columns, column.name, &Column::name) != columns.end()) {
            throw node.error("the column " + in_quotes(column.name) + " is declared twice");
        }
        if (column.role == Role::axis && column.type == CellType::series) {
            throw node.error("an axis cannot be a series");
        }
        if (columns.size() == most_columns) {
            throw node.error("this is past the limit of " + counted(most_columns, "column"));
        }
        columns.push_back(std::move(column));
    }
    if (columns.empty()) {
        throw document.error("it declares no columns");
    }
    return columns;
}

/// Null stands for a missing number and for an empty text, and is read as the first.
Scalar scalar_from(const JsonNode& node) {
    if (node.json().is_string()) {
        return node.text();
    }
    return node.json().is_number() ? node.number() : missing;
}

Datum datum_from(const JsonNode& node) {
    if (!node.json().is_array()) {
        return scalar_from(node);
    }
    Reals numbers;
    std::vector<Record> records;
    for (const JsonNode& item : node.items()) {
        if (item.json().is_object()) {
            Record& record = records.emplace_back();
            for (const auto& [name, value] : item.members()) {
                record.emplace_back(name, scalar_from(value));
            }
        } else {
            numbers.push_back(item.json().is_number() ? item.number() : missing);
        }
    }
    return records.empty() ? Datum(numbers) : Datum(records);
}

Finding finding_from(const JsonNode& node) {
    Finding finding{node.text("id"), node.text("text")};
    if (const auto values = node.find("values"); values && values->json().is_object()) {
        for (const auto& [name, value] : values->members()) {
            finding.values.emplace_back(name, datum_from(value));
        }
    }
    return finding;
}

Calibration calibration_from(const JsonNode& node) {
    Calibration calibration{node.at("verdict").named<Verdict>(), node.text("baseline")};
    for (const JsonNode& check : node.items("checks")) {
        calibration.checks.push_back({check.text("id"), check.at("kind").named<CheckKind>(),
                                      check.at("verdict").named<Verdict>(),
                                      check.number("expected"), check.number("observed"),
                                      check.number("tolerance"), check.text("detail")});
    }
    const auto notes_at = [&](const char* key) {
        return each(node.items(key), [](const JsonNode& note) {
            return CheckNote{note.text("id"), note.text("reason")};
        });
    };
    calibration.skipped_checks = notes_at("skipped_checks");
    calibration.not_applicable = notes_at("not_applicable");
    calibration.warnings = notes_at("warnings");
    return calibration;
}

/// The rows go to `reader`, which is made here if the columns are declared before them.
ParsedJson parse_with_rows(std::string text, std::optional<RowReader>& reader) {
    const RowReceiver rows{[&](const nlohmann::json& before) {
                               if (const JsonNode head(before); !reader && head.find("columns")) {
                                   reader.emplace(columns_from(head));
                               }
                               return true;
                           },
                           [&](const std::string& key, const nlohmann::json& value) {
                               if (reader) {
                                   reader->cell(key, value);
                               }
                           },
                           [&](const nlohmann::json& row) {
                               if (reader) {
                                   reader->end_row(row);
                               }
                           }};
    return parse_json(std::move(text), &rows);
}

/// The schema says. Where that is lost, as when sorted keys are cut off, a result's own members do,
/// and a file that holds nothing may have been one too.
bool is_meant_as_result(const JsonNode& document, bool is_damaged) {
    const nlohmann::json& json = document.json();
    if (!json.is_object() || json.empty()) {
        return json.is_array() ? json.empty() && !is_damaged : is_damaged || json.empty();
    }
    if (const auto schema = document.find("schema"); schema && schema->json().is_string()) {
        // Older errors do not name their command.
        return schema->text().starts_with("gpuprobe.result") ||
               (schema->text() == error_schema &&
                contains(Strings{"", "run", "calibrate"}, document.text("command")));
    }
    using Pointer = nlohmann::json::json_pointer;
    return json.contains(Pointer("/calibration/checks")) ||
           json.contains(Pointer("/columns/0/role"));
}

/// What `run --json` printed in place of a result.
Error failure_in(const JsonNode& document) {
    const double code = document.number("exit_code");
    const bool is_known =
        code >= static_cast<int>(Exit::failed) && code <= static_cast<int>(Exit::inconclusive);
    const JsonNode error = document.at("error");
    return {is_known ? static_cast<Exit>(static_cast<int>(code)) : Exit::inconclusive,
            error.text("cause"),
            "it holds the error of a run that gave no result: " + error.text("message")};
}

std::optional<Result> read_result(const std::string& text, bool passes_others_over) {
    std::optional<RowReader> reader;
    auto [json, error] = parse_with_rows(text, reader);
    const JsonNode document(std::move(json));
    if (passes_others_over && !is_meant_as_result(document, error.has_value())) {
        return std::nullopt;
    }
    if (error && document.json().contains("schema")) {
        document.require_schema("gpuprobe.result");  // a later version may have other rows
    }
    if (error) {
        throw Error(*error);
    }
    if (document.json().empty()) {
        throw bad_input("it holds only " + document.json().dump() + ", and no result");
    }
    if (passes_others_over && document.text("schema") == error_schema) {
        throw failure_in(document);
    }
    Result result = head_from(document);
    if (const auto health = document.find("health")) {
        result.health = health_from(*health);
    }
    std::ignore = document.at("rows").items();
    if (!reader) {
        reader.emplace(columns_from(document));
        if (const auto late = parse_with_rows(text, reader).error) {
            throw Error(*late);
        }
    }
    result.table = reader.value().finish();
    const Probe* probe = find_probe(result.probe);
    result.description = probe != nullptr ? description_of(*probe, result.params)
                                          : description_from(document, result.table);
    result.findings = each(document.items("findings"), finding_from);
    if (const auto calibration = document.find("calibration")) {
        result.calibration = calibration_from(*calibration);
    }
    if (result.partial && result.calibration.verdict == Verdict::pass) {
        result.calibration.verdict = Verdict::inconclusive;
    }
    return result;
}

}  // namespace

std::pair<std::string, Params> run_from(const JsonNode& node) {
    const std::string name = canonical(node.at("probe").text());
    if (find_probe(name) == nullptr && is_identifier(name)) {
        return {name, undeclared_params(node)};
    }
    Spec spec = spec_from(node);
    for (const Parameter& parameter : spec.probe->parameters) {
        if (!parameter.formerly.empty()) {  // of two values, the later counts
            spec.assignments.insert(spec.assignments.begin(), {parameter.name, parameter.formerly});
        }
    }
    return {spec.probe->name, resolve_params(spec.probe->parameters, spec.assignments)};
}

Device device_from(const JsonNode& node) {
    return {.index = static_cast<int>(node.integer("device_index")),
            .name = node.text("gpu_name"),
            .uuid = node.text("gpu_uuid"),
            .pci_address = node.text("pci_address"),
            .compute_capability = node.text("compute_capability"),
            .sms = static_cast<int>(node.integer("sms")),
            .mig = flag_of(node, "mig"),
            .memory_bytes = node.integer("memory_bytes"),
            .l2_bytes = node.integer("l2_bytes"),
            .shared_bytes_per_block = node.integer("shared_bytes_per_block"),
            .driver = node.text("driver"),
            .driver_cuda = node.text("driver_cuda"),
            .runtime = node.text("runtime"),
            .mps = flag_of(node, "mps"),
            .from_ptx = flag_of(node, "from_ptx")};
}

Health health_from(const JsonNode& node) {
    Health health{.clock_mhz = node.number("clock_mhz"),
                  .clock_min_mhz = node.number("clock_min_mhz"),
                  .clock_max_mhz = node.number("clock_max_mhz"),
                  .clock_drift = node.number("clock_drift"),
                  .watched_ms = node.number("watched_ms"),
                  .lost_ms = node.number("lost_ms"),
                  .retakes = node.number("retakes"),
                  .throttle_reasons = std::nullopt,
                  .power_limit_w = node.number("power_limit_w")};
    if (const auto reasons = node.find("throttle_reasons")) {
        Strings& words = health.throttle_reasons.emplace();
        for (const JsonNode& reason : reasons->items()) {
            words.push_back(reason.text());
        }
    }
    return health;
}

Result parse_result(const std::string& text) {
    return read_result(text, false).value_or(Result{});
}

std::optional<Result> parse_if_result(const std::string& text) {
    return read_result(text, true);
}

std::optional<Result> read_result_head(const fs::path& path) {
    // Another tool may have put some of the head after the rows.
    const auto lacks_some = [](const nlohmann::json& head) {
        return !std::ranges::all_of(
            std::array{"schema", "probe", "source", "params", "environment"},
            [&](const char* key) { return head.contains(key); });
    };
    const RowReceiver rows{lacks_some, [](auto&, auto&) {}, [](auto&) {}};
    try {
        const std::string text = fs::is_regular_file(path) ? read_text(path) : "";
        // Most heads are short, and then the megabytes after them need no look.
        ParsedJson head = parse_json(text.substr(0, 1 << 17), &rows);
        return head_from(
            JsonNode(head.error ? parse_json(text, &rows).document : std::move(head.document)));
    } catch (const std::runtime_error&) {
        return std::nullopt;
    }
}

}  // namespace gpuprobe
