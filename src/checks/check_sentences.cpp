#include "checks/check_sentences.hpp"

#include "gpuprobe/text.hpp"

namespace gpuprobe {
namespace {

const char* is_or_are(std::size_t count) {
    return count == 1 ? " is" : " are";
}

}  // namespace

std::string counts_sentence(const PointCounts& counts) {
    const auto [judged, outside, unsteady, disturbed] = counts;
    Strings sentences;
    if (outside > 0) {
        sentences.push_back(count_text(outside) + " of " + counted(judged, "point") +
                            is_or_are(outside) + " outside the tolerance.");
    } else if (judged > 0) {
        sentences.push_back(counted(judged, "point") + is_or_are(judged) +
                            " within the tolerance.");
    }
    for (const auto& [count, state] : {std::pair(unsteady, " too unsteady to judge."),
                                       {disturbed, " outside it, but may have been disturbed."}}) {
        if (count > 0) {
            sentences.push_back(counted(count, judged > 0 ? "more point" : "point") +
                                is_or_are(count) + state);
        }
    }
    return join(sentences, " ");
}

std::string worst_sentence(const Check& check, Claim::Kind bound, const std::string& row) {
    std::string wanted = check.kind == CheckKind::baseline ? "the baseline has " : "should be ";
    if (bound != Claim::Kind::close_to) {
        wanted += bound == Claim::Kind::at_least ? "at least " : "at most ";
    }
    return (check.verdict == Verdict::fail ? "The worst is at " : "The nearest to failing is at ") +
           row + ", where the figure is " + number_text(check.observed, 3) + " and " + wanted +
           number_text(check.expected, 3) +
           (check.tolerance > 0 ? ", to within " + number_text(check.tolerance, 3) : "") + ".";
}

std::string with_row_count(std::string sentence, std::size_t rows) {
    constexpr std::string_view mark = "ROWS";
    if (const std::size_t place = sentence.find(mark); place != std::string::npos) {
        sentence.replace(place, mark.size(), counted(rows, "row"));
    }
    return sentence;
}

}  // namespace gpuprobe
