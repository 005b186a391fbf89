#include "cli/completion.hpp"

#include <algorithm>

#include "core/registry.hpp"
#include "gpuprobe/text.hpp"
#include "runner/jobs.hpp"
#include "runner/targets.hpp"

namespace gpuprobe {
namespace {

constexpr const char* any_file = "/";

/// Of the probes that the line names, or else of all.
Strings assignments(const Strings& words, const std::string& begun) {
    const auto is_named = [&](const Probe& probe) {
        return std::ranges::count(words, probe.name) + std::ranges::count(words, probe.family) > 0;
    };
    const bool any_named = std::ranges::any_of(all_probes(), is_named);
    const std::size_t equals = begun.find('=');
    Strings found;
    for (const Probe& probe : all_probes()) {
        for (const Parameter& parameter :
             any_named && !is_named(probe) ? std::span<const Parameter>() : probe.parameters) {
            const auto* domain = std::get_if<WordDomain>(&parameter.domain);
            if (equals == std::string::npos) {
                found.push_back(parameter.name + "=");
            } else if (domain != nullptr && parameter.name == begun.substr(0, equals)) {
                const std::string lead = begun.substr(0, begun.find_last_of("=,") + 1);
                std::ranges::transform(domain->choices, std::back_inserter(found),
                                       [&](const std::string& word) { return lead + word; });
            }
        }
    }
    return found;
}

Strings values_of(const std::string& option, const Strings& words, const std::string& begun) {
    if (option == "--set") {
        return assignments(words, begun);
    }
    if (option == "--format") {
        return contains(words, "profile") ? Strings{"markdown", "csv"}
                                          : Strings{"table", "csv", "markdown", "svg"};
    }
    const Strings of_files{"--out", "--baseline", "--junit", "--markdown", "--expect-hosts"};
    return std::ranges::count(of_files, option) > 0 ? Strings{any_file} : Strings{};
}

Strings candidates(const std::vector<CommandWords>& commands, const Strings& words,
                   const std::string& begun) {
    const auto first =
        std::ranges::find_if(words, [](const std::string& word) { return !word.starts_with('-'); });
    const auto command =
        std::ranges::find(commands, first == words.end() ? "" : *first, &CommandWords::name);
    if (command == commands.end()) {
        return {};
    }
    if (!words.empty() && std::ranges::count(command->options, words.back()) > 0) {
        return values_of(words.back(), words, begun);
    }
    Strings found;
    if (begun.starts_with('-')) {
        found = command->flags;
        found.insert(found.end(), command->options.begin(), command->options.end());
    } else if (command->name.empty()) {
        std::ranges::transform(commands, std::back_inserter(found), &CommandWords::name);
    } else if (command->operand == "PROBE") {
        found = probe_names();
    } else if (command->operand == "TARGET") {
        found = probe_names();
        std::ranges::copy(suite_names(), std::back_inserter(found));
        found.emplace_back(any_file);
    } else if (!command->operand.empty()) {
        found = {any_file};
    }
    return found;
}

}  // namespace

Strings completions(const std::vector<CommandWords>& commands, const std::string& line) {
    const std::vector<std::string_view> parts = split(line, ' ');
    const std::string begun(parts.size() > 1 ? parts.back() : "");
    Strings words;
    for (std::size_t i = 1; i + 1 < parts.size(); ++i) {
        if (!parts[i].empty()) {
            words.emplace_back(parts[i]);
        }
    }
    Strings found = candidates(commands, words, begun);
    std::erase_if(found, [&](const std::string& word) {
        return word.empty() || (word != any_file && !word.starts_with(begun));
    });
    std::ranges::sort(found);
    found.erase(std::ranges::unique(found).begin(), found.end());
    return found;
}

}  // namespace gpuprobe
