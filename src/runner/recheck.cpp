#include "runner/recheck.hpp"

#include <algorithm>

#include "calibration/assess.hpp"
#include "core/registry.hpp"
#include "core/text.hpp"
#include "io/result_reader.hpp"
#include "runner/unfinished.hpp"

namespace gpuprobe {
namespace {

Result judged(Result stored, std::span<const Baseline> baselines) {
    if (stored.source == Source::predicted) {
        throw Error(Exit::inconclusive, "predicted",
                    "it is a prediction, so there is nothing to judge");
    }
    const Probe& probe = probe_named(stored.probe);
    return reassess(probe, std::move(stored), baselines);
}

Error error_of(const Unfinished& note) {
    return note.error.within("the run of " + note.time + " gave no result");
}

/// Naming a file, as `check folder/*.json` does, must not get round the folder's notes.
Result read_current(const fs::path& path) {
    Result stored = parse_result(read_text(path));
    std::error_code error;
    for (const fs::path& other : fs::directory_iterator(fs::absolute(path).parent_path(), error)) {
        if (other.extension() == unfinished_extension) {
            if (const Unfinished note = Unfinished::read(other); note.outdates(stored, path)) {
                throw error_of(note).within("it is outdated, says " + other.filename().string());
            }
        }
    }
    return stored;
}

class Checker {
  public:
    Checker(std::span<const Baseline> baselines, bool strict)
        : baselines_(baselines), strict_(strict) {}

    void check(const fs::path& path) {
        std::error_code error;
        if (fs::is_directory(path, error)) {
            check_folder(path);
        } else {
            guarded(path, [&](Outcome& outcome) { return judge(read_current(path), outcome); });
        }
    }

    Rechecked take() { return std::move(found_); }

  private:
    /// Runs `step`, which says whether the file counts, and keeps what came of it.
    template <class Step>
    void guarded(const fs::path& path, Step step) {
        Outcome outcome{.name = path.stem().string(), .path = path.string()};
        try {
            if (!step(outcome)) {
                return;
            }
        } catch (const fs::filesystem_error& error) {
            outcome.fail(bad_input("cannot be read: " + error.code().message()));
        } catch (const Error& error) {
            outcome.fail(error);
        }
        found_.outcomes.push_back(std::move(outcome));
    }

    bool judge(Result stored, Outcome& outcome) const {
        outcome.probe = stored.probe;
        const Calibration calibration = judged(std::move(stored), baselines_).calibration;
        outcome.code = exit_code_of(calibration, strict_);
        outcome.calibration = calibration;
        return true;
    }

    bool pass_over(const fs::path& path, const std::string& reason) {
        found_.passed_over.emplace_back(path.string(), reason);
        return false;
    }

    Unfinished take_note(const fs::path& path, Outcome& outcome) const {
        Unfinished note = Unfinished::read(path);
        outcome.name = note.name;
        outcome.probe = note.probe;
        const Error error = error_of(note);
        if (error.cause() == unsupported_cause) {
            outcome.skip(error, strict_);
        } else {
            outcome.fail(error);
        }
        return note;
    }

    bool judge_found(const fs::path& path, const std::vector<Unfinished>& notes, Outcome& outcome) {
        std::string text = read_text(path);
        if (!looks_like_result(text)) {
            return pass_over(path, "not a gpuprobe result");
        }
        Result stored = parse_result(std::move(text));
        if (std::ranges::any_of(
                notes, [&](const Unfinished& note) { return note.outdates(stored, path); })) {
            return pass_over(path, "older than a run that gave no result");
        }
        return judge(std::move(stored), outcome);
    }

    // NOLINTNEXTLINE(*-no-recursion): as deep as the folders, whose links are not followed
    void check_folder(const fs::path& folder) {
        std::vector<fs::path> entries;
        guarded(folder, [&](Outcome&) {
            entries.assign(fs::directory_iterator(folder), {});
            return false;
        });
        std::erase_if(entries, [](const fs::path& path) {
            return path.filename().string().starts_with('.');
        });
        std::ranges::sort(entries);
        std::vector<Unfinished> notes;
        for (const fs::path& path : entries) {
            if (path.extension() == unfinished_extension) {
                guarded(path, [&](Outcome& outcome) {
                    notes.push_back(take_note(path, outcome));
                    return true;
                });
            }
        }
        for (const fs::path& path : entries) {
            std::error_code error;
            if (fs::is_directory(fs::symlink_status(path, error))) {
                check_folder(path);
            } else if (canonical(path.extension().string()) == ".json" &&
                       !fs::is_other(path, error)) {
                guarded(path, [&](Outcome& outcome) { return judge_found(path, notes, outcome); });
            } else if (path.extension() != unfinished_extension) {
                pass_over(path, "not a .json file");
            }
        }
    }

    std::span<const Baseline> baselines_;
    bool strict_;
    Rechecked found_;
};

}  // namespace

Result recheck_file(const fs::path& path, std::span<const Baseline> baselines) {
    try {
        return judged(read_current(path), baselines);
    } catch (const Error& error) {
        throw error.within(input_name(path));
    }
}

Rechecked recheck_paths(const Words& paths, std::span<const Baseline> baselines, bool strict) {
    Checker checker(baselines, strict);
    for (const std::string& path : paths) {
        checker.check(path);
    }
    return checker.take();
}

}  // namespace gpuprobe
