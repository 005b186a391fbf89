#include "formats/installed_files.hpp"

#include <glob.h>

#include <algorithm>
#include <span>

#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

/// What `pattern` matches below a folder, whose own name is no pattern. The last, and so for
/// versions mostly the newest, comes first.
std::vector<fs::path> matches_below(const fs::path& folder, const std::string& pattern) {
    std::string escaped;
    for (const char c : folder.string()) {
        escaped += c == '/' ? std::string("/") : std::string{'\\', c};
    }
    glob_t found{};
    glob((escaped + "/" + pattern).c_str(), 0, nullptr, &found);
    const std::span paths(found.gl_pathv, found.gl_pathc);
    std::vector<fs::path> all(paths.rbegin(), paths.rend());
    globfree(&found);
    return all;
}

/// The folders above the bin/ of a command, as it is named and where its links lead.
void add_prefixes_of(const std::string& command, std::vector<fs::path>& prefixes) {
    const std::string path =
        command.find('/') == std::string::npos ? environment_variable("PATH") : ".";
    for (const std::string_view folder : split(path, ':')) {
        if (const fs::path file = fs::path(folder) / command; is_file(file)) {
            for (const fs::path& place : {fs::absolute(file), fs::canonical(file)}) {
                prefixes.push_back(place.parent_path().parent_path());
            }
            return;
        }
    }
}

std::vector<fs::path> prefixes_for(Strings commands) {
    std::vector<fs::path> prefixes;
    for (const char* name : {"CUDA_HOME", "CUDA_PATH"}) {
        prefixes.emplace_back(environment_variable(name));
    }
    commands.emplace_back("python3");
    for (const std::string& command : commands) {
        add_prefixes_of(command, prefixes);
    }
    prefixes.insert(prefixes.end(),
                    {environment_variable("VIRTUAL_ENV"), environment_variable("CONDA_PREFIX"),
                     environment_variable("HOME") + "/.local", "/usr/local/cuda", "/opt/cuda"});
    std::ranges::copy(matches_below("/usr/local", "cuda-*"), std::back_inserter(prefixes));
    // The last is where scripts/setup.sh puts one.
    prefixes.insert(prefixes.end(), {"/usr/local", "/usr", own_folder().parent_path(),
                                     own_folder().parent_path() / ".tools/env"});
    std::erase(prefixes, fs::path());
    return prefixes;
}

/// From a wheel, the program is gpuprobe/bin/gpuprobe in the folder that holds NVIDIA's wheels too,
/// whatever that is called and whichever Python is on the PATH.
std::vector<fs::path> in_neighbouring_wheels(const Strings& patterns) {
    constexpr std::string_view packages = "-packages/";
    std::vector<fs::path> files;
    for (const std::string& pattern : patterns) {
        if (const std::size_t place = pattern.find(packages); place != std::string::npos) {
            std::ranges::copy(matches_below(own_folder().parent_path().parent_path(),
                                            pattern.substr(place + packages.size())),
                              std::back_inserter(files));
        }
    }
    return files;
}

}  // namespace

fs::path own_folder() {
    return fs::read_symlink("/proc/self/exe").parent_path();
}

bool is_file(const fs::path& path) {
    std::error_code error;
    return fs::is_regular_file(path, error);
}

std::vector<fs::path> installed_files(const Strings& patterns, const Strings& commands) {
    std::vector<fs::path> files = in_neighbouring_wheels(patterns);
    for (const fs::path& prefix : prefixes_for(commands)) {
        for (const std::string& pattern : patterns) {
            for (const fs::path& file : matches_below(prefix, pattern)) {
                files.push_back(fs::absolute(file));
            }
        }
    }
    return files;
}

}  // namespace gpuprobe
