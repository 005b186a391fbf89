#include "tests/support/support.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "checks/assess.hpp"
#include "core/cells.hpp"
#include "core/registry.hpp"
#include "formats/baseline_file.hpp"
#include "formats/json_text.hpp"
#include "formats/result_reader.hpp"
#include "formats/result_writer.hpp"
#include "gpuprobe/rows.hpp"
#include "gpuprobe/statistics.hpp"
#include "gpuprobe/text.hpp"
#include "runner/jobs.hpp"

namespace gpuprobe::test {

fs::path source_file(const std::string& path) {
    return fs::path(SOURCE_FOLDER) / path;
}

fs::path toolkit_folder() {
    return TOOLKIT_FOLDER;
}

fs::path recording_path(const std::string& probe) {
    return source_file("results/h100/" + probe + ".json");
}

Strings recorded_probes(const std::string& family) {
    Strings names = probe_names();
    std::erase_if(names, [&](const std::string& name) {
        const Probe& probe = probe_named(name);
        return probe.family == "test" || probe.takes_code ||
               (!family.empty() && probe.family != family);
    });
    return names;
}

Result recording(const std::string& probe) {
    return parse_result(read_text(recording_path(probe)));
}

Result rechecked(Result result) {
    const Probe& probe = probe_named(result.probe);
    return reassess(probe, std::move(result), load_baselines(""));
}

Result on_other_architecture(Result result) {
    result.environment.device = Device{};
    result.environment.device->name = "Another GPU";
    result.environment.device->compute_capability = "8.6";
    return result;
}

Result with_rows(Result result, const std::vector<std::size_t>& rows) {
    Table table(result.table.columns(), rows.size());
    const auto pick = [&](auto from, auto to) {
        std::ranges::transform(rows, to.begin(), [&](std::size_t row) { return from[row]; });
    };
    for (const Column& column : table.columns()) {
        if (column.type == CellType::text) {
            pick(result.table.texts(column.name), table.texts(column.name));
        } else if (column.type == CellType::series) {
            pick(result.table.series(column.name), table.series(column.name));
        } else {
            pick(result.table.numbers(column.name), table.numbers(column.name));
        }
    }
    result.table = table;
    return result;
}

Result first_rows(Result result, std::size_t rows) {
    return with_rows(std::move(result), first_indices(rows));
}

Result scaled(Result result, const std::string& column, double factor, const std::string& where) {
    Table& table = result.table;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const std::string axes = row_text(table, axis_names(table), row) + " ";
        table.numbers(column)[row] *= axes.find(where + " ") != std::string::npos ? factor : 1;
    }
    return result;
}

Result predicted(const std::string& probe, const Strings& sets) {
    const Job job = plan_work({probe}, sets, "").jobs.at(0);
    return prediction(*job.probe, job.params);
}

Result narrowed(const std::string& probe, const Strings& sets) {
    const Result whole = recording(probe);
    const Result wanted = predicted(probe, sets);
    RowIndices rows;
    for (const std::size_t row : all_rows(wanted.table)) {
        rows.push_back(row_at(whole.table, row_text(wanted.table, axis_names(wanted.table), row)));
    }
    Result result = with_rows(whole, rows);
    result.params = wanted.params;
    return result;
}

RowIndices rows_with(const Table& table, const Strings& columns) {
    RowIndices rows = all_rows(table);
    for (const std::string& name : columns) {
        std::erase_if(rows, [cells = table.numbers(name)](std::size_t row) {
            return is_missing(cells[row]);
        });
    }
    return rows;
}

std::size_t row_at(const Table& table, const std::string& axes) {
    const Strings names = axis_names(table);
    for (std::size_t row = 0; row < table.rows(); ++row) {
        if (row_text(table, names, row) == axes) {
            return row;
        }
    }
    throw std::out_of_range("no row has " + axes);
}

double number_at(const Table& table, const std::string& axes, const std::string& column) {
    return table.numbers(column)[row_at(table, axes)];
}

Strings not_applicable_checks(const Result& result) {
    return each(result.calibration.not_applicable, &CheckNote::id);
}

Strings checks_with(const Result& result, Verdict verdict) {
    Strings ids;
    for (const Check& check : result.calibration.checks) {
        if (check.verdict == verdict) {
            ids.push_back(check.id);
        }
    }
    return ids;
}

Strings skipped_checks(const Result& result) {
    Strings ids;
    std::ranges::transform(result.calibration.skipped_checks, std::back_inserter(ids),
                           &CheckNote::id);
    return ids;
}

const Finding& finding(const Result& result, const std::string& id) {
    const auto found = std::ranges::find(result.findings, id, &Finding::id);
    if (found == result.findings.end()) {
        throw std::out_of_range("no finding is called " + id);
    }
    return *found;
}

const Datum& value_of(const Finding& finding, const std::string& name) {
    for (const auto& [key, value] : finding.values) {
        if (key == name) {
            return value;
        }
    }
    throw std::out_of_range(finding.id + " has no value called " + name);
}

double number_of(const Finding& finding, const std::string& name) {
    return std::get<double>(value_of(finding, name));
}

std::vector<double> numbers_of(const Finding& finding, const std::string& name) {
    return std::get<std::vector<double>>(value_of(finding, name));
}

std::vector<double> each_of(const Finding& finding, const std::string& name,
                            const std::string& key) {
    std::vector<double> values;
    for (const Record& record : std::get<std::vector<Record>>(value_of(finding, name))) {
        values.push_back(
            std::get<double>(std::ranges::find(record, key, &Record::value_type::first)->second));
    }
    return values;
}

Strings scheduler_groups(const Finding& schedulers) {
    return each(std::get<std::vector<Record>>(value_of(schedulers, "groups")),
                [](const Record& group) { return std::get<std::string>(group.at(1).second); });
}

std::string refusal_of(const std::string& probe, const Strings& sets) {
    return refusal([&] { (void)plan_work({probe}, sets, ""); });
}

std::string refusal(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        EXPECT_EQ(error.code(), Exit::bad_input) << error.what();
        return error.what();
    }
    return "accepted";
}

std::vector<ReferencePattern> reference_patterns(const std::string& file) {
    const std::string text = read_text(source_file("tests/data/" + file));
    const std::vector<std::string_view> lines = split(trim(text), '\n');
    std::vector<ReferencePattern> patterns;
    for (const std::string_view line : std::span(lines).subspan(1)) {
        const std::vector<std::string_view> views = split(line, ',');
        const Strings cells(views.begin(), views.end());
        ReferencePattern pattern{
            {from_name<Op>(cells.at(0)).value_or(Op::load), std::stoi(cells.at(1))},
            cells.at(2).empty() ? missing : std::stod(cells.at(2)),
            std::stod(cells.at(3))};
        std::istringstream offsets(cells.at(4));
        for (std::int32_t& offset : pattern.lanes) {
            offsets >> offset;
        }
        patterns.push_back(pattern);
    }
    return patterns;
}

JsonNode Ran::json() const {
    EXPECT_EQ(strict_json(out), out) << "comments or trailing commas";
    return JsonNode::parse(out);
}

Strings statuses(const Ran& ran, const std::string& array) {
    Strings all;
    for (const JsonNode& one : ran.json().items(array)) {
        all.push_back(one.text("status"));
    }
    return all;
}

void ProgramTest::SetUp() {
    std::string name = fs::temp_directory_path() / "gpuprobe-test-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    root_ = name;
    fs::create_directory(root_ / "work");
    fs::create_directory(root_ / "bin");
    fs::create_symlink(PROGRAM, root_ / "bin/gpuprobe");
    fs::create_symlink(PROGRAM_WITH_HOST_PROBE, root_ / "bin/with_host_probe");
    fs::create_symlink(PROGRAM_WITH_TROUBLE, root_ / "bin/with_trouble");
    fs::create_symlink(PROGRAM_WITH_EXAMPLE, root_ / "bin/with_example");
    fs::create_symlink(LOAD_PROGRAM, root_ / "bin/gpuprobe_load");
    fs::create_symlink(TRANSPOSE_PROGRAM, root_ / "bin/gpuprobe_transpose");
    fs::create_symlink(SOURCE_FOLDER, root_ / "source");
    fs::create_symlink(TRACED_FOLDER, root_ / "traced");
}

void ProgramTest::TearDown() {
    fs::remove_all(root_);
}

Ran ProgramTest::shell(const std::string& line) const {
    write_whole(root_ / "line.sh",
                "cd \"$(dirname \"$0\")/work\" || exit 99\nunset COLUMNS LINES\n"
                "export PATH=\"$PWD/../bin:$PATH\" TMPDIR=\"$PWD\" LC_ALL=C\n"
                "export GPUPROBE_CACHE=\"$PWD/../cache\"\n"
                "exec </dev/null >../out 2>../err\n" +
                    line + "\n");
    // NOLINTNEXTLINE(cert-env33-c): the tests use the program as a shell's user does
    const int status = std::system(("sh '" + (root_ / "line.sh").string() + "'").c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_text(root_ / "out"),
            read_text(root_ / "err")};
}

void ProgramTest::write(const std::string& name, const std::string& text) const {
    write_whole(path(name), text);
}

void ProgramTest::write(const std::string& name, const Result& result) const {
    write(name, result_text(result));
}

Result ProgramTest::result(const std::string& name) const {
    return parse_result(read_text(path(name)));
}

Strings ProgramTest::files(const std::string& folder) const {
    Strings names;
    for (const fs::directory_entry& entry : fs::directory_iterator(path(folder))) {
        names.push_back(entry.path().filename());
    }
    std::ranges::sort(names);
    return names;
}

}  // namespace gpuprobe::test
