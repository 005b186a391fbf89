#include "runner/destination.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/names.hpp"
#include "core/text.hpp"
#include "io/result_reader.hpp"
#include "io/result_writer.hpp"
#include "runner/provenance.hpp"
#include "runner/signals.hpp"

namespace gpuprobe {
namespace {

/// What two results have in common if the newer may replace the older.
std::string identity_of(const Result& result) {
    const auto& device = result.environment.device;
    return Json::array({result.probe, name_of(result.source), params_json(result.params),
                        device ? device->uuid : ""})
        .text();
}

bool is_taken(const fs::path& path) {
    std::error_code error;
    return fs::exists(fs::symlink_status(path, error));
}

/// STEM.json, STEM-2.json and so on: the first that is free or that `may_replace` accepts.
template <class MayReplace>
fs::path first_free(const fs::path& folder, const std::string& stem, MayReplace may_replace) {
    fs::path path = folder / (stem + ".json");
    for (int number = 2; is_taken(path) && !may_replace(path); ++number) {
        path = folder / (stem + "-" + std::to_string(number) + ".json");
    }
    return path;
}

fs::path stamped_path(const fs::path& folder, const std::string& name, const Result& result) {
    std::string stamp = result.environment.time;
    std::erase_if(stamp, [](char c) { return c == '-' || c == ':'; });
    return first_free(folder, name + "-" + stamp, [](const fs::path&) { return false; });
}

fs::path named_path(const fs::path& folder, const std::string& name, const Result& result) {
    const std::string identity = identity_of(result);
    const auto is_same_run = [&](const fs::path& path) {
        const std::optional<Result> stored = read_result_head(path);
        return stored && identity_of(*stored) == identity;
    };
    const fs::path plain = folder / (name + ".json");
    const fs::path suffixed = first_free(folder, name + "-" + digest(identity), is_same_run);
    return !is_taken(suffixed) && (!is_taken(plain) || is_same_run(plain)) ? plain : suffixed;
}

void require_replaceable(const fs::path& file, const Words& inputs) {
    std::error_code error;
    const fs::file_status status = fs::status(file, error);
    if (error == std::errc::filename_too_long ||
        error == std::errc::too_many_symbolic_link_levels) {
        throw bad_input(error.message());
    }
    if (fs::exists(status) && !fs::is_regular_file(status)) {
        throw bad_input("it is there already, and is not a plain file");
    }
    if (fs::exists(status) && access(file.c_str(), W_OK) != 0) {
        throw bad_input("it cannot be written: " + system_error_text());
    }
    for (const std::string& input : inputs) {
        if (fs::equivalent(input, file, error) && !read_result_head(file)) {
            throw bad_input("this is also an input, which would be lost");
        }
    }
    require_writable(
        (fs::is_symlink(file, error) ? fs::weakly_canonical(file, error) : file).parent_path());
}

}  // namespace

Destination::Destination(const std::optional<std::string>& out, const Work& work,
                         const Words& inputs) {
    if (!out) {
        try {
            require_writable(path_);
        } catch (const Error& error) {
            throw bad_input(std::string(error.what()) + "; choose another place with --out");
        }
        return;
    }
    if (out->empty() || *out == "-") {
        throw bad_input("--out takes a .json file or a folder; --json prints to standard output");
    }
    path_ = *out;
    kind_ = canonical(*out).ends_with(".json") ? Kind::file : Kind::folder;
    try {
        if (kind_ == Kind::folder) {
            require_writable(path_);
        } else if (work.single) {
            require_replaceable(path_, inputs);
        } else {
            throw bad_input("a suite or several targets need a folder, not one file");
        }
    } catch (const Error& error) {
        throw error.within("--out " + *out);
    }
}

std::optional<fs::path> Destination::folder() const {
    return kind_ == Kind::folder ? std::optional(path_) : std::nullopt;
}

fs::path Destination::write(const std::string& name, const Result& result,
                            const std::string& text) const {
    if (kind_ == Kind::file) {
        write_whole(path_, text);
        return path_;
    }
    std::error_code error;
    fs::create_directories(path_, error);  // if this fails, the write says why
    // Two runs into one folder must not choose the same name.
    const Descriptor lock = open_file(path_, O_RDONLY | O_DIRECTORY);
    flock(lock.number(), LOCK_EX);
    fs::path path = (kind_ == Kind::folder ? named_path : stamped_path)(path_, name, result);
    write_whole(path, text);
    return path;
}

fs::path Destination::save(const std::string& name, const Result& result) const {
    const SignalsHeld held;
    const std::string text = result_text(result);
    try {
        return write(name, result, text);
    } catch (const Error& failure) {
        std::string rescue;
        try {
            const fs::path path = stamped_path(fs::temp_directory_path(), name, result);
            write_whole(path, text);
            rescue = "; the result is kept in " + path.string();
        } catch (const std::runtime_error&) {
            rescue = "; nor could it be kept among the temporary files";
        }
        throw Error(failure.code(), failure.cause(), failure.what() + rescue);
    }
}

}  // namespace gpuprobe
