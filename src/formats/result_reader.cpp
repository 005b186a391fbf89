#include "formats/result_reader.hpp"

#include <algorithm>

#include "core/registry.hpp"
#include "core/rows.hpp"
#include "formats/row_reader.hpp"
#include "formats/spec_file.hpp"
#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

Result head_from(const JsonNode& document) {
    document.require_schema("gpuprobe.result");
    const Spec spec = spec_from(document);
    Result result;
    result.probe = spec.probe->name;
    result.source = document.at("source").named<Source>();
    result.params = resolve_params(spec.probe->parameters, spec.assignments);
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
            .spread = node.text("spread")};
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

Calibration calibration_from(const JsonNode& node) {
    Calibration calibration{node.at("verdict").named<Verdict>(), node.text("baseline")};
    for (const JsonNode& check : node.items("checks")) {
        calibration.checks.push_back({check.text("id"), check.at("kind").named<CheckKind>(),
                                      check.at("verdict").named<Verdict>(),
                                      check.number("expected"), check.number("observed"),
                                      check.number("tolerance"), check.text("detail")});
    }
    for (const JsonNode& skipped : node.items("skipped_checks")) {
        calibration.skipped_checks.push_back({skipped.text("id"), skipped.text("reason")});
    }
    return calibration;
}

JsonNode all_but_rows(const std::string& text, const std::optional<ArraySpan>& rows) {
    if (!rows) {
        return JsonNode::parse(text);
    }
    try {
        return JsonNode::parse(text.substr(0, rows->offset) + "[]" +
                               text.substr(rows->offset + rows->size));
    } catch (const Error&) {
        return JsonNode::parse(text);  // for the error's true place
    }
}

}  // namespace

Device device_from(const JsonNode& node) {
    const auto mig = node.find("mig");
    return {.index = static_cast<int>(node.integer("device_index")),
            .name = node.text("gpu_name"),
            .uuid = node.text("gpu_uuid"),
            .pci_address = node.text("pci_address"),
            .compute_capability = node.text("compute_capability"),
            .sms = static_cast<int>(node.integer("sms")),
            .mig = mig && mig->flag(),
            .memory_bytes = node.integer("memory_bytes"),
            .l2_bytes = node.integer("l2_bytes"),
            .shared_bytes_per_block = node.integer("shared_bytes_per_block"),
            .driver = node.text("driver"),
            .driver_cuda = node.text("driver_cuda"),
            .runtime = node.text("runtime")};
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

Result parse_result(std::string text) {
    const std::optional<ArraySpan> rows = make_strict(text, "rows");
    const JsonNode document = all_but_rows(text, rows);
    Result result = head_from(document);
    if (const auto health = document.find("health")) {
        result.health = health_from(*health);
    }
    const std::vector<Column> columns = columns_from(document);
    if (!rows) {
        throw document.at("rows").wrong_type("an array");
    }
    result.table = read_rows(text, *rows, columns);
    for (const JsonNode& finding : document.items("findings")) {
        result.findings.push_back({finding.text("id"), finding.text("text")});
    }
    if (const auto calibration = document.find("calibration")) {
        result.calibration = calibration_from(*calibration);
    }
    return result;
}

bool looks_like_result(std::string_view text) {
    const auto has = [&](std::string_view part) {
        return text.find(part) != std::string_view::npos;
    };
    if (has("\"gpuprobe.result")) {
        return true;
    }
    // Its schema may be lost: cut off in the first line, or at the end after the keys were sorted.
    constexpr std::string_view opening = "{\n  \"schema\": \"gpuprobe.result";
    return opening.starts_with(text) ||
           (!has("\"gpuprobe.") && ((has("\"calibration\"") && has("\"checks\"")) ||
                                    (has("\"columns\"") && has("\"role\""))));
}

std::optional<Result> read_result_head(const fs::path& path) {
    const auto head_of = [](std::string text) -> std::optional<Result> {
        try {
            return head_from(JsonNode::parse(std::move(text)));
        } catch (const Error&) {
            return std::nullopt;
        }
    };
    try {
        std::string text = fs::is_regular_file(path) ? read_text(path) : "";
        // As gpuprobe lays a file out, the head ends here. Another tool may have reordered it.
        auto head = head_of(text.substr(0, text.find("\n  \"columns\":")) + "}");
        return head ? head : head_of(std::move(text));
    } catch (const std::runtime_error&) {
        return std::nullopt;
    }
}

}  // namespace gpuprobe
