#include "io/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <system_error>
#include <utility>

#include "gpuprobe/error.hpp"
#include "io/encoding.hpp"

namespace gpuprobe {
namespace {

/// The largest sweep writes about half of this.
constexpr std::size_t most_file_bytes = std::size_t{1} << 30;

/// Hidden, and not ending in .json, so that one left by a kill is never taken for a result.
fs::path temporary_in(const fs::path& folder) {
    const auto now = std::chrono::system_clock::now().time_since_epoch().count();
    return folder / (".gpuprobe-" + std::to_string(getpid()) + "-" + std::to_string(now) + ".tmp");
}

}  // namespace

Descriptor::Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
}

Descriptor::~Descriptor() {
    if (is_open()) {
        close(number_);
    }
}

Descriptor open_file(const fs::path& path, int flags) {
    return Descriptor(open(path.c_str(), flags | O_CLOEXEC, 0666));
}

bool write_all(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = write(descriptor, bytes.data(), bytes.size());
        if (written < 0 && errno != EINTR) {
            return false;
        }
        bytes.remove_prefix(written < 0 ? 0 : static_cast<std::size_t>(written));
    }
    return true;
}

std::string system_error_text() {
    return std::generic_category().message(errno);
}

std::string input_name(const fs::path& path) {
    return path == "-" ? "standard input" : path.string();
}

std::string read_text(const fs::path& path) {
    const Descriptor file = path == "-" ? Descriptor(dup(STDIN_FILENO)) : open_file(path, O_RDONLY);
    if (!file.is_open()) {
        throw bad_input("cannot be read: " + system_error_text());
    }
    std::string bytes;
    std::array<char, 1 << 16> block{};
    for (ssize_t count = 0; (count = read(file.number(), block.data(), block.size())) != 0;) {
        if (count < 0 && errno != EINTR) {
            throw bad_input("cannot be read: " + system_error_text());
        }
        bytes.append(block.data(), count < 0 ? 0 : static_cast<std::size_t>(count));
        if (bytes.size() > most_file_bytes) {
            throw bad_input("it is past the limit of 1 GiB");
        }
    }
    return to_utf8(std::move(bytes));
}

void write_whole(const fs::path& path, std::string_view text) {
    // A link is followed, not replaced.
    std::error_code error;
    const fs::path target = fs::weakly_canonical(fs::absolute(path), error);
    if (!error) {
        fs::create_directories(target.parent_path(), error);
    }
    if (!error) {
        const fs::path temporary = temporary_in(target.parent_path());
        const Descriptor file = open_file(temporary, O_WRONLY | O_CREAT | O_EXCL);
        // Some file systems cannot sync, and say so with EINVAL.
        if (file.is_open() && write_all(file.number(), text) &&
            (fsync(file.number()) == 0 || errno == EINVAL) &&
            rename(temporary.c_str(), target.c_str()) == 0) {
            return;
        }
        error.assign(errno, std::generic_category());
        unlink(temporary.c_str());
    }
    throw Error(Exit::broken, "write_failed",
                path.string() + " cannot be written: " + error.message());
}

void require_writable(const fs::path& folder) {
    std::error_code error;
    fs::path existing = folder;
    while (!existing.empty() && !fs::exists(fs::symlink_status(existing, error))) {
        if (error == std::errc::filename_too_long) {
            throw bad_input("cannot write in " + folder.string() + ": " + error.message());
        }
        existing = existing.parent_path();
    }
    existing = existing.empty() ? "." : existing;
    if (!fs::is_directory(existing, error)) {
        throw bad_input("cannot write in " + folder.string() + ": " + existing.string() +
                        " is not a folder");
    }
    const fs::path trial = temporary_in(existing);
    if (!open_file(trial, O_WRONLY | O_CREAT | O_EXCL).is_open()) {
        throw bad_input("cannot write in " + existing.string() + ": " + system_error_text());
    }
    unlink(trial.c_str());
}

}  // namespace gpuprobe
