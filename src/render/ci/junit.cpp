#include "render/ci/junit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpuprobe/text.hpp"
#include "render/markup.hpp"

namespace gpuprobe {
namespace {

struct Counts {
    std::size_t tests = 0;
    std::size_t failures = 0;
    std::size_t errors = 0;
    std::size_t skipped = 0;
    double seconds = 0;

    void add(const ReportSection& section) {
        seconds += std::fmax(section.seconds, 0);
        for (const ReportCase& one : section.cases) {
            ++tests;
            if (one.code != Exit::ok) {
                ++(one.code == Exit::failed ? failures : errors);
            } else if (one.skipped) {
                ++skipped;
            }
        }
    }

    [[nodiscard]] std::string attributes(const std::string& name) const {
        return fmt::format(
            R"(name="{}" tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3f}")",
            xml_text(name), tests, failures, errors, skipped, seconds);
    }
};

std::string case_xml(const ReportCase& one, const std::string& section) {
    const std::string opening = fmt::format(R"(    <testcase classname="{}" name="{}")",
                                            xml_text(section), xml_text(one.name));
    if (one.code == Exit::ok && !one.skipped) {
        return opening + "/>\n";
    }
    const std::string message = xml_text(one.message);
    const std::string inner = one.code == Exit::ok
                                  ? fmt::format(R"(<skipped message="{}"/>)", message)
                                  : fmt::format(R"(<{0} type="{1}" message="{2}">{2}</{0}>)",
                                                one.code == Exit::failed ? "failure" : "error",
                                                verdict_of(one.code), message);
    return opening + ">\n      " + inner + "\n    </testcase>\n";
}

}  // namespace

std::string junit_text(const Report& report) {
    std::vector<ReportSection> sections = report.sections;
    if (!report.passed_over.empty()) {
        sections.push_back({"passed over", "", Exit::ok, {}, report.passed_over});
    }
    const auto shows_the_code = [&](const ReportSection& section) {
        return std::ranges::count(section.cases, report.code, &ReportCase::code) > 0;
    };
    if (report.code != Exit::ok && std::ranges::none_of(sections, shows_the_code)) {
        Strings words{
            fmt::format("exit code {}: {}", static_cast<int>(report.code), overall_text(report))};
        append(words, report.notes);
        sections.push_back(
            {report.title, "", report.code, {}, {{"exit_code", report.code, join(words, "; ")}}});
    }
    Counts all;
    std::string body;
    for (const ReportSection& section : sections) {
        Counts own;
        own.add(section);
        all.add(section);
        body += "  <testsuite " + own.attributes(section.name) + ">\n";
        for (const ReportCase& one : section.cases) {
            body += case_xml(one, section.name);
        }
        if (!section.details.empty()) {
            body += "    <system-out>" + xml_text(join(section.details, " ")) + "</system-out>\n";
        }
        body += "  </testsuite>\n";
    }
    return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites " +
           all.attributes(report.title) + ">\n" + body + "</testsuites>\n";
}

}  // namespace gpuprobe
