#include "render/html/page.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "core/build_info.hpp"
#include "core/description.hpp"
#include "core/params.hpp"
#include "core/registry.hpp"
#include "gpuprobe/names.hpp"
#include "gpuprobe/text.hpp"
#include "render/html/assets.hpp"
#include "render/html/elements.hpp"
#include "render/html/sheet_html.hpp"
#include "render/markup.hpp"
#include "render/svg/charts.hpp"
#include "render/terminal/view.hpp"

namespace gpuprobe::page {
namespace {

/// The results of one probe.
struct Group {
    std::string probe;
    const Description* description = nullptr;  ///< of the first
    std::vector<const Entry*> entries{};
    Strings labels{};  ///< empty texts if there is one result
};

/// From the SM outward, and then the user's own code.
constexpr std::array<std::pair<const char*, const char*>, 9> family_titles{
    {{"shared", "Shared memory"},
     {"warp", "Warps and their schedulers"},
     {"memory", "Global memory"},
     {"cache", "Constant, instruction and texture caches"},
     {"compute", "Compute"},
     {"code", "The shape of code"},
     {"sync", "Synchronisation and contention"},
     {"launch", "Launches"},
     {"time", "Timed code"}}};

std::size_t family_place(const Group& group) {
    const auto is_own = [&](const auto& one) { return group.description->family == one.first; };
    return std::ranges::find_if(family_titles, is_own) - family_titles.begin();
}

std::string family_title(const Group& group) {
    if (const std::size_t place = family_place(group); place < family_titles.size()) {
        return family_titles.at(place).second;
    }
    if (!group.entries.front()->source_html.empty()) {
        return "Traced programs";
    }
    return group.description->family.empty() ? "Other probes"
                                             : capitalised(group.description->family);
}

Device gpu_of(const Entry& entry) {
    Device host;
    host.name = "the host";
    return entry.result.environment.device.value_or(host);
}

/// Each result's GPU where they differ, and where that does not tell them apart its name or its
/// path.
Strings labels_of(const std::vector<const Entry*>& entries) {
    const auto labelled = [&](auto label_of) {
        Strings labels;
        std::ranges::transform(entries, std::back_inserter(labels),
                               [&](const Entry* entry) { return label_of(*entry); });
        return labels;
    };
    const auto distinct = [](const Strings& labels) {
        return std::set(labels.begin(), labels.end()).size();
    };
    const Strings gpus = labelled([](const Entry& entry) { return gpu_of(entry).name; });
    if (distinct(gpus) == gpus.size()) {
        return gpus.size() == 1 ? Strings{""} : gpus;
    }
    Strings labels;
    for (const Strings& runs :
         {labelled(
              [](const Entry& entry) { return std::filesystem::path(entry.path).stem().string(); }),
          labelled([](const Entry& entry) {
              return std::filesystem::path(entry.path).parent_path().filename().string();
          }),
          labelled([](const Entry& entry) { return entry.path; })}) {
        labels = runs;
        for (std::size_t i = 0; i < runs.size() && distinct(gpus) > 1; ++i) {
            labels[i] += ", " + gpus[i];
        }
        if (distinct(labels) == labels.size() && std::ranges::none_of(runs, &std::string::empty)) {
            break;
        }
    }
    return labels;
}

/// Family by family.
std::vector<Group> groups_of(const std::vector<Entry>& entries) {
    std::map<std::string, Group> by_probe;
    for (const Entry& entry : entries) {
        const Result& result = entry.result;
        by_probe.try_emplace(result.probe, Group{result.probe, &result.description})
            .first->second.entries.push_back(&entry);
    }
    std::vector<Group> groups;
    for (auto& [probe, group] : by_probe) {
        group.labels = labels_of(group.entries);
        groups.push_back(std::move(group));
    }
    std::ranges::stable_sort(groups, {}, [](const Group& group) {
        return std::pair(family_place(group), family_title(group));
    });
    return groups;
}

std::string verdict_html(Verdict verdict, const std::string& text) {
    return text_in("span", text, "verdict " + name_of(verdict));
}

std::string verdict_html(const Calibration& calibration) {
    return verdict_html(calibration.verdict, verdict_text(calibration));
}

std::string heading_html(const std::vector<Entry>& entries, const Strings& omissions) {
    Strings names;
    Strings cards;
    std::map<Verdict, std::size_t> counts;
    for (const Entry& entry : entries) {
        const Device gpu = gpu_of(entry);
        const Environment& environment = entry.result.environment;
        place_in(names, gpu.name);
        place_in(cards, device_text(gpu) + "; " + gpu.uuid + " in " + environment.host +
                            (gpu.driver.empty() ? "" : "; driver " + gpu.driver) + "; nvcc " +
                            environment.nvcc + "; " +
                            environment.time.substr(0, environment.time.find('T')));
        ++counts[entry.result.calibration.verdict];
    }
    Strings verdicts;
    for (const Verdict verdict : {Verdict::fail, Verdict::inconclusive, Verdict::pass}) {
        if (counts[verdict] > 0) {
            verdicts.push_back(
                verdict_html(verdict, count_text(counts[verdict]) + " " + name_of(verdict)));
        }
    }
    if (!omissions.empty()) {
        verdicts.push_back(verdict_html(Verdict::inconclusive,
                                        count_text(omissions.size()) + " without a result"));
    }
    const std::string title =
        "gpuprobe: " +
        (names.size() > 3 ? counted(names.size(), "model") + " of GPU" : join(names, " and "));
    const std::string listed =
        cards.size() > 2 ? element("details", text_in("summary", "The GPUs") + list_of(cards))
                         : list_of(cards);
    return text_in("title", title) + "\n<style>" + styles + svg::styles +
           "</style></head><body>\n" + text_in("h1", title) + element("div", listed, "faint") +
           element("p", join(verdicts, " &nbsp; "), "question") + list_of(omissions);
}

std::string overview_line(const Group& group, std::size_t own) {
    const Result& result = group.entries[own]->result;
    Strings said =
        result.calibration.verdict == Verdict::pass ? Strings{} : trouble_texts(result.calibration);
    std::ranges::transform(result.findings, std::back_inserter(said), &Finding::text);
    return element("div", element("span", link_to(result.probe, xml_text(result.probe)) +
                                              text_in("small", group.labels[own])) +
                              verdict_html(result.calibration) +
                              text_in("span", said.empty() ? "" : said.front())) +
           "\n";
}

/// What did not pass, and why.
std::string trouble_html(const std::vector<Group>& groups, bool has_sheet) {
    std::string lines;
    for (const Group& group : groups) {
        for (std::size_t i = 0; i < group.entries.size(); ++i) {
            lines += group.entries[i]->result.calibration.verdict == Verdict::pass
                         ? ""
                         : overview_line(group, i);
        }
    }
    const std::string note =
        has_sheet ? text_in("p", "The data sheet has no figure of these results.", "faint") : "";
    return lines.empty() ? ""
                         : element("section", text_in("h2", "What did not pass") + note +
                                                  element("div", lines, "overview"));
}

/// Each result's main finding, family by family.
std::string overview_html(const std::vector<Group>& groups) {
    std::string lines;
    std::string family;
    for (const Group& group : groups) {
        if (std::exchange(family, family_title(group)) != family_title(group)) {
            lines += text_in("h3", family);
        }
        for (std::size_t i = 0; i < group.entries.size(); ++i) {
            lines += overview_line(group, i);
        }
    }
    return element("section", text_in("h2", "Main findings") + element("div", lines, "overview"));
}

std::string checks_html(const Calibration& calibration) {
    std::string rows;
    for (const char* name :
         {"check", "verdict", "kind", "observed", "expected", "tolerance", "detail"}) {
        rows += text_in("th", name);
    }
    rows = element("tr", rows);
    for (const Check& check : calibration.checks) {
        std::string cells = text_in("td", check.id) +
                            element("td", verdict_html(check.verdict, name_of(check.verdict)));
        for (const std::string& text :
             {name_of(check.kind), svg::figure_text(check.observed),
              svg::figure_text(check.expected), svg::figure_text(check.tolerance), check.detail}) {
            cells += text_in("td", text);
        }
        rows += element("tr", cells) + "\n";
    }
    const auto passed = static_cast<std::size_t>(
        std::ranges::count(calibration.checks, Verdict::pass, &Check::verdict));
    const std::string summary =
        ": " + count_text(passed) + " of " + counted(calibration.checks.size(), "check") +
        " passed" + (calibration.baseline.empty() ? "" : "; baseline " + calibration.baseline);
    return element("details", element("summary", verdict_html(calibration) + xml_text(summary)) +
                                  element("div", element("table", rows), "wide")) +
           list_of(trouble_texts(calibration));
}

std::string entry_html(const Entry& entry, const std::string& label) {
    // A listing says all that they do.
    const std::size_t most_findings = entry.listing.empty() ? 12 : 0;
    const Result& result = entry.result;
    Strings findings;
    std::ranges::transform(result.findings, std::back_inserter(findings), &Finding::text);
    const auto first_hidden =
        findings.begin() + static_cast<std::ptrdiff_t>(std::min(findings.size(), most_findings));
    const Strings more(first_hidden, findings.end());
    std::string origin = entry.path + ", " + result.environment.time;
    origin += is_missing(result.health.clock_mhz)
                  ? ""
                  : ", " + number_text(result.health.clock_mhz, 0) + " MHz";
    origin += entry.recorded == result.calibration.verdict
                  ? ""
                  : "; when it was recorded, its verdict was " + name_of(entry.recorded);
    origin += entry.is_drawn ? "" : "; not drawn";
    return text_in("h4", label.empty() ? "Findings" : label) + entry.source_html +
           (entry.listing.empty()
                ? ""
                : element(
                      "details",
                      text_in("summary", "The listing, with each conflict's lanes over the banks") +
                          element("pre", join(each(entry.listing, xml_text), "\n"), "listing"))) +
           list_of({findings.begin(), first_hidden}) +
           (more.empty()
                ? ""
                : element("details",
                          text_in("summary", counted(more.size(), most_findings > 0 ? "more finding"
                                                                                    : "finding")) +
                              list_of(more))) +
           sortable_table(result.table, result.description.view) + checks_html(result.calibration) +
           text_in("pre",
                   entry.command.empty() ? repeat_command(result, entry.path) : entry.command) +
           text_in("p", origin, "faint") + "\n";
}

/// A curve's label says what its file's name may not: that it did not pass, or is of another
/// experiment than its neighbours.
std::string curve_label(const Group& group, std::size_t own) {
    const auto settings_of = [&](const Entry* entry) { return experiment_settings(entry->result); };
    Strings notes = settings_of(group.entries[own]);
    std::erase_if(notes, [&](const std::string& setting) {
        return std::ranges::all_of(group.entries, [&](const Entry* other) {
            return std::ranges::count(settings_of(other), setting) > 0;
        });
    });
    if (const Verdict verdict = group.entries[own]->result.calibration.verdict;
        verdict != Verdict::pass && group.entries.size() > 1) {
        notes.insert(notes.begin(), name_of(verdict));
    }
    return group.labels[own] + (notes.empty() ? "" : " (" + join(notes, ", ") + ")");
}

/// `places` keeps a label's colour the same from probe to probe.
std::string section_html(const Group& group, Strings& places) {
    std::vector<svg::Labelled> drawn;
    std::string entries;
    for (std::size_t i = 0; i < group.entries.size(); ++i) {
        if (const std::string& label = group.labels[i]; group.entries[i]->is_drawn) {
            drawn.push_back({&group.entries[i]->result, curve_label(group, i),
                             label.empty() ? 0 : place_in(places, label)});
        }
        entries += entry_html(*group.entries[i], group.labels[i]);
    }
    if (std::ranges::any_of(drawn,
                            [](const svg::Labelled& one) { return one.place >= svg::colours; })) {
        for (std::size_t i = 0; i < drawn.size(); ++i) {
            drawn[i].place = i;
        }
    }
    std::string charts;
    for (const std::vector<svg::Canvas>& panels : svg::draw_charts(drawn)) {
        for (const svg::Canvas& panel : panels) {
            charts += svg::inline_svg(panel);
        }
    }
    const Description& description = *group.description;
    const std::string absence =
        find_probe(group.probe) != nullptr || !group.entries.front()->command.empty()
            ? ""
            : text_in("p", "This build lacks the probe, so its results are as they were stored.",
                      "faint");
    return "<section id=\"" + group.probe + "\">" + text_in("h3", group.probe) +
           text_in("p", description.question, "question") + absence + "\n" +
           element("div", charts, "charts") +
           element("p", text_in("b", "How to read it. ") + xml_text(description.reading)) + "\n" +
           entries + "</section>\n";
}

}  // namespace

bool is_report(std::string_view text) {
    return text.starts_with(opening);
}

std::string repeat_command(const Result& result, const std::string& path) {
    constexpr std::size_t longest = 1000;
    const Probe* probe = find_probe(result.probe);
    std::string of_file = "gpuprobe run " + shell_word(path.starts_with('-') ? "./" + path : path);
    if (probe != nullptr && probe->takes_code) {
        return of_file;
    }
    std::vector<Assignment> given;
    std::string command = "gpuprobe run " + result.probe;
    // A default may follow the parameters before it.
    for (const Setting& setting : result.params.settings) {
        const Params usual = probe != nullptr ? resolve_params(probe->parameters, given) : Params{};
        if (const Setting* own = usual.find(setting.name); own == nullptr || *own != setting) {
            given.push_back({setting.name, setting_text(setting)});
            command += " --set " + shell_word(setting.name + "=" + given.back().text);
        }
    }
    return command.size() <= longest ? command : of_file;
}

std::string html_of(const std::vector<Entry>& entries, const Strings& omissions, const Sheet& sheet,
                    const Strings& remarks) {
    const std::vector<Group> groups = groups_of(entries);
    std::string html = opening + (head + heading_html(entries, omissions)) + list_of(remarks);
    const bool has_sheet = !sheet.sections.empty();
    html += trouble_html(groups, has_sheet) + (has_sheet ? sheet_html(sheet) : "") +
            overview_html(groups);
    Strings places;
    std::string family;
    for (const Group& group : groups) {
        if (std::exchange(family, family_title(group)) != family_title(group)) {
            html += text_in("h2", family, "family");
        }
        html += section_html(group, places);
    }
    const std::string footer = std::string("The results were judged again by gpuprobe ") +
                               build_info().version +
                               ". A whisker is the spread between repeats, where that is large "
                               "enough to see. Point at a plot for its values.";
    return html + element("section", text_in("p", footer, "faint")) +
           "<div id=\"tip\" hidden></div><script>" + script + "</script></body></html>\n";
}

}  // namespace gpuprobe::page
