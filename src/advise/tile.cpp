#include "advise/tile.hpp"

#include "gpuprobe/model/steps.hpp"
#include "gpuprobe/text.hpp"
#include "gpuprobe/values.hpp"

namespace gpuprobe {
namespace {

/// Results have six decimals, and totals must stay exact in a double.
constexpr double least_weight = 1e-6;
constexpr double most_weight = 1e9;

/// Without `otherwise` it must be there.
TileField field_of(const TileFields& fields, const std::string& name,
                   const std::string& otherwise = "") {
    const auto found = fields.by_name.find(name);
    if (found != fields.by_name.end()) {
        return found->second;
    }
    if (otherwise.empty()) {
        throw bad_input("\"" + name + "\" is missing").within(fields.place);
    }
    return {otherwise, fields.place};
}

template <class Read>
auto read(const TileField& field, Read reader) {
    try {
        return reader(field.text);
    } catch (const Error& error) {
        throw error.within(field.place);
    }
}

std::int32_t integer_of(const TileField& field, const IntegerDomain& domain) {
    return read(field, [&](const std::string& text) {
        parse_number(text);  // whose complaint, unlike the next one's, offers no ranges
        const std::int64_t value = parse_integer(text);
        require_in_domain(value, domain);
        return static_cast<std::int32_t>(value);
    });
}

std::string word_of(const TileField& field, const Strings& choices) {
    std::string word = canonical(field.text);
    if (std::ranges::find(choices, word) == choices.end()) {
        throw bad_input(unknown_name("value", field.text, choices)).within(field.place);
    }
    return word;
}

double weight_of(const std::string& text) {
    const double weight = parse_number(text);
    if (weight != 0 && (weight < least_weight || weight > most_weight)) {
        throw bad_input(in_quotes(text) + (weight < 0 ? " is negative" : " is not allowed") +
                        "; it must be 0, or from 0.000001 to 1e9");
    }
    return weight;
}

struct PlacedExpression {
    explicit PlacedExpression(const TileField& field)
        : expression(read(field, [](const auto& text) { return Expression(text, lane_and_step); })),
          place(field.place) {}

    /// The first of `count` rows or columns, of the `size` that there are.
    [[nodiscard]] std::int32_t within(LaneAtStep at, std::int32_t count, std::int32_t size,
                                      const char* noun) const {
        const std::int64_t value = at.value_of(expression, place);
        if (value < 0 || value > size - count) {
            const bool overhangs = value >= 0 && value < size;
            throw at.fault(
                place + ": " + in_quotes(expression.plain_text()) + " gives " +
                std::to_string(value) +
                (overhangs ? ", so its " + counted(count, "element") + " end" : ", which is") +
                " outside the tile's " + counted(size, noun));
        }
        return static_cast<std::int32_t>(value);
    }

    Expression expression;
    std::string place;
};

Error misaligned(const Tile& tile, Access access, std::int32_t row, std::int32_t col) {
    const std::string width = std::to_string(access.width_bytes);
    const bool by_pitch = col * tile.element_bytes % access.width_bytes == 0;
    return bad_input("row " + std::to_string(row) + ", col " + std::to_string(col) +
                     " is misaligned: it begins at byte " +
                     std::to_string((row * tile.cols + col) * tile.element_bytes) +
                     ", which is no multiple of the width, " + width +
                     (by_pitch ? " (round cols up until a row is one)" : ""));
}

std::vector<TileStep> steps_of(const Tile& tile, Access access, const TileFields& fields,
                               std::int64_t count) {
    const PlacedExpression rows(field_of(fields, "row"));
    const PlacedExpression cols(field_of(fields, "col"));
    const PlacedExpression active(field_of(fields, "active", "1"));
    std::vector<TileStep> steps;
    for (std::int64_t step = 0; step < count; ++step) {
        const auto lanes = active_lanes(access.op, active.expression, active.place, step);
        if (lanes.empty()) {
            continue;
        }
        Lanes& offsets = steps.emplace_back(TileStep{step}).offsets;
        offsets.fill(idle_lane);
        for (const LaneAtStep at : lanes) {
            const std::int32_t row = rows.within(at, 1, tile.rows, "row");
            const std::int32_t col = cols.within(at, run_length(tile, access), tile.cols, "column");
            offsets[at.lane] = row * tile.cols + col;
            if (offsets[at.lane] * tile.element_bytes % access.width_bytes != 0) {
                throw at.fault(misaligned(tile, access, row, col).within(fields.place).what());
            }
        }
    }
    if (steps.empty()) {
        throw bad_input("no lane is active in any step").within(active.place);
    }
    return steps;
}

TileAccess access_from(const Tile& tile, const TileFields& fields, std::int64_t& steps_so_far) {
    const TileField op_field = field_of(fields, "op");
    if (op_field.text.find("matrix.") != std::string::npos) {
        throw bad_input("write it without a suffix; only the .x4 form is modelled")
            .within(op_field.place);
    }
    const std::string op = word_of(op_field, {names_of<Op>.begin(), names_of<Op>.end()});
    Access access{from_name<Op>(op).value_or(Op::load)};
    const TileField width = field_of(
        fields, "width", std::to_string(moves_matrices(access.op) ? 16 : tile.element_bytes));
    access.width_bytes = integer_of(width, {.only = {1, 2, 4, 8, 16}});
    read(width, [&](const std::string&) { require_instruction(access); });

    const std::int64_t steps = integer_of(field_of(fields, "steps", "1"), {1, most_tile_steps});
    steps_so_far += steps;
    if (steps_so_far > most_tile_steps) {
        throw bad_input("together the accesses are past the limit of " +
                        counted(most_tile_steps, "step") + "; weight says how often one repeats")
            .within(fields.place);
    }
    return {fields.by_name.contains("name") ? field_of(fields, "name").text : "", access,
            read(field_of(fields, "weight", "1"), weight_of),
            steps_of(tile, access, fields, steps)};
}

Tile tile_from(const TileFields& fields) {
    const Tile tile{integer_of(field_of(fields, "rows"), {1, most_tile_elements}),
                    integer_of(field_of(fields, "cols"), {1, most_tile_elements}),
                    integer_of(field_of(fields, "element_bytes"), {.only = {1, 2, 4, 8, 16}})};
    if (tile.rows > most_tile_elements / tile.cols) {
        throw bad_input(std::to_string(tile.rows) + " x " + std::to_string(tile.cols) +
                        " is past the limit of " + counted(most_tile_elements, "element"))
            .within(fields.place);
    }
    return tile;
}

}  // namespace

LayoutTask task_from(const TileText& text) {
    LayoutTask task{tile_from(text.tile)};
    const auto& given = text.tile.by_name;
    if (given.contains("current")) {
        task.current = given.at("current");
    }
    if (given.contains("max_extra_bytes")) {
        task.most_extra_bytes = read(given.at("max_extra_bytes"), [](const std::string& bytes) {
            const std::int64_t value = parse_integer(bytes);
            require_in_domain(value, {0, std::int64_t{1} << 40});
            return value;
        });
    }
    const TileField constraint = field_of(text.tile, "constraint", "none");
    task.tma_only = word_of(constraint, {"none", "tma"}) == "tma";
    if (task.tma_only && task.tile.row_bytes() % 16 != 0) {
        throw bad_input("TMA moves rows that are a multiple of 16 bytes, and this tile's have " +
                        std::to_string(task.tile.row_bytes()))
            .within(constraint.place);
    }
    std::int64_t steps = 0;
    for (const TileFields& fields : text.accesses) {
        task.accesses.push_back(access_from(task.tile, fields, steps));
    }
    if (std::ranges::all_of(task.accesses, [](const TileAccess& one) { return one.weight == 0; })) {
        throw bad_input(task.accesses.empty() ? "it has no accesses" : "every access has weight 0")
            .within(text.tile.place);
    }
    return task;
}

}  // namespace gpuprobe
