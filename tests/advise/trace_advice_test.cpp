#include <fmt/format.h>

#include "advise/traced/cure_output.hpp"
#include "formats/result_reader.hpp"
#include "tests/support/tiles.hpp"
#include "tests/support/traces.hpp"

// Advice on what an H100 traced of examples/plain_kernels.cu and tests/gpu/traced/arrays.cu.
namespace gpuprobe::test {
namespace {

Trace recorded_trace(const std::string& name) {
    return trace_from(parse_result(read_text(source_file("results/traces/" + name + ".json"))));
}

class TraceAdvice : public ::testing::Test {
  protected:
    /// With `fields` as the flags give them.
    const KernelAdvice& advised(const std::string& kernel,
                                const std::map<std::string, std::string>& fields = {},
                                const std::string& array = "") {
        TraceRequest request{{kernel}, array, source, {}};
        for (const auto& [name, value] : fields) {
            request.given.by_name[name] = {value, name};
        }
        kernels_ = advise_on(trace, request);
        return kernels_.front();
    }

    std::string texts(const std::string& kernel) {
        const KernelAdvice& advice = advised(kernel);
        return join(array_texts(advice.arrays.back(), advice), " ");
    }

    /// Each array's name, rows, columns, pitch and element.
    Strings shapes(const std::string& kernel, const std::map<std::string, std::string>& fields = {},
                   const std::string& array = "") {
        return each(advised(kernel, fields, array).arrays, [](const ArrayAdvice& one) {
            const ArrayShape shape = one.shape.value_or(ArrayShape{});
            return fmt::format("{} {}x{}/{} {}B", array_title(one), shape.tile.rows,
                               shape.tile.cols, shape.pitch, shape.tile.element_bytes);
        });
    }

    void use_plain_kernels() {
        trace = recorded_trace("plain_kernels");
        source = source_file("examples");
    }

    /// As if it had been compiled without -lineinfo.
    void drop_lines() {
        for (TracedKernel& kernel : trace.kernels) {
            for (TracedInstruction& one : kernel.instructions) {
                one.place = {};
                one.source.clear();
            }
        }
    }

    TracedKernel& kernel_named(const std::string& name) {
        return *std::ranges::find(trace.kernels, name, kernel_title);
    }

    Trace trace = recorded_trace("arrays");
    std::string source = source_file("tests/gpu/traced");

  private:
    std::list<KernelAdvice> kernels_;
};

TEST_F(TraceAdvice, TheSecondTraceOfEachPlainKernelIsAsPredicted) {
    use_plain_kernels();
    const Trace cured = recorded_trace("plain_kernels_cured");
    EXPECT_EQ(cured.kernels.size(), 5);
    for (const TracedKernel& second : cured.kernels) {
        const std::string name = kernel_title(second);
        const KernelAdvice& advice = advised(name);
        std::int64_t predicted = 0;
        for (const ArrayAdvice& one : advice.arrays) {
            predicted += one.predicted_wavefronts();
            EXPECT_TRUE(one.cure() == nullptr || one.is_in_patch()) << name;
        }
        EXPECT_EQ(cost_in(second, Space::shared), (Cost{predicted, predicted})) << name;
        // The hand-written tile is one block's work on the kernel's last array.
        const Advice by_hand = advise(task_from(
            parse_tile(read_text(source_file("tests/data/tiles/" + name + ".json")), name)));
        EXPECT_EQ(advice.arrays.back().predicted_wavefronts(),
                  by_hand.best().wavefronts() * static_cast<double>(second.counts.traced_blocks))
            << name;
    }
}

TEST_F(TraceAdvice, SoIsThatOfEveryOtherWayToKeepAnArrayUnlessItWarns) {
    const Trace cured = recorded_trace("arrays_cured");
    for (const TracedKernel& second : cured.kernels) {
        const std::string name = kernel_title(second);
        std::int64_t predicted = 0;
        bool may_reload = false;
        for (const ArrayAdvice& one : advised(name).arrays) {
            predicted += one.predicted_wavefronts();
            may_reload = may_reload || !one.rewrite.with_reuse.empty();
        }
        EXPECT_EQ(may_reload, name == "reused");
        // That is one more load in each of 8 warps. The patch leaves out one instance of a
        // template.
        if (name != "swizzled<3>") {
            EXPECT_EQ(cost_in(second, Space::shared).actual, predicted + (may_reload ? 8 : 0))
                << name;
        }
    }
}

TEST_F(TraceAdvice, ArraysAndTheirShapesFollowFromTheAddressesAlone) {
    drop_lines();
    EXPECT_THAT(shapes("small_block"), ElementsAre("array 1 16x16/16 4B"));
    EXPECT_THAT(shapes("badly_padded"), ElementsAre("array 1 32x32/34 4B"));
    EXPECT_THAT(shapes("swizzled<3>"), ElementsAre("array 1 32x32/32 4B"));
    EXPECT_THAT(shapes("halo"), ElementsAre("array 1 18x18/18 4B"));
    EXPECT_THAT(shapes("dynamic"),
                ElementsAre("array 1 32x64/64 4B", "array 2 1x32/32 4B", "array 3 32x16/16 8B"));
    EXPECT_THAT(texts("small_block"),
                AllOf(HasSubstr("inferred from the addresses"), HasSubstr("-lineinfo")));
    EXPECT_THAT(cure_code(advised("small_block").arrays[0]),
                ElementsAre("__shared__ __align__(4) float array1[256];",
                            HasSubstr("array1_index(int row, int col)"),
                            "    return row * 16 + (col ^ row);", "}"));
    use_plain_kernels();
    drop_lines();
    EXPECT_THAT(shapes("ldmatrix_gemm").back(), HasSubstr("64x64/64 2B"));
    EXPECT_THAT(shapes("scan"), ElementsAre("array 1 1x1024/1024 4B"));
    EXPECT_THAT(shapes("fft"), ElementsAre("array 1 1x512/512 8B"));
}

TEST_F(TraceAdvice, TheSourceGivesNamesTypesAndRows) {
    EXPECT_THAT(shapes("dynamic"),
                ElementsAre("wide 32x64/64 4B", "weights 1x32/32 4B", "narrow 32x16/16 8B"));
    EXPECT_THAT(shapes("twins"), ElementsAre("re 1x512/512 4B", "im 1x512/512 4B"));
    EXPECT_THAT(shapes("points"), ElementsAre(HasSubstr(" 12B")));
    EXPECT_THAT(shapes("staged"), ElementsAre("stages 64x32/32 4B"));
    EXPECT_THAT(texts("well_padded"),
                AllOf(HasSubstr("as the source declares"), HasSubstr("padded to 33 already"),
                      HasSubstr("nothing can be gained")));
    // PAD is only a default, so the rows are not taken from it.
    EXPECT_THAT(texts("badly_padded"),
                AllOf(HasSubstr("rows inferred from the addresses"), HasSubstr("128 bytes less")));
    EXPECT_THAT(texts("swizzled<3>"), HasSubstr("swizzled already"));
    EXPECT_THAT(texts("small_block"), Not(HasSubstr("already")));
}

TEST_F(TraceAdvice, FlagsOverrideWhatWasInferred) {
    drop_lines();
    EXPECT_THAT(shapes("points", {{"element_bytes", "12"}, {"elements", "256"}}),
                ElementsAre("array 1 1x256/256 12B"));
    EXPECT_THAT(shapes("dynamic", {{"rows", "64"}, {"cols", "32"}}, "1"),
                ElementsAre("array 1 64x32/32 4B"));
    EXPECT_EQ(advised("swizzled<3>", {{"current", "row * 32 + (col ^ (row & 3))"}})
                  .arrays[0]
                  .search.cures.at(0)
                  .layout.index,
              "row * 32 + (col ^ row)");
    EXPECT_THAT(refusal([&] { advised("small_block", {{"rows", "8"}, {"cols", "8"}}); }),
                HasSubstr("its accesses span 1,024 bytes"));
    EXPECT_THAT(refusal([&] { advised("small_block", {}, "2"); }),
                HasSubstr("no array has the name or number '2'"));
    EXPECT_THAT(refusal([&] { advised("soft*"); }),
                AllOf(HasSubstr("no kernel matches 'soft*'"), HasSubstr("merged_loads")));
}

TEST_F(TraceAdvice, OnlyWideAccessesThatTheCompilerMadeAreTakenApart) {
    EXPECT_TRUE(advised("merged_loads").arrays[0].search.cures.at(0).splits_accesses);
    EXPECT_THAT(advised("staged").arrays[0].search.cures,
                ::testing::Each(::testing::Field(&Cure::splits_accesses, false)));
    drop_lines();
    EXPECT_EQ(advised("merged_loads").arrays[0].status, ArrayStatus::improved);
    EXPECT_THAT(texts("merged_loads"), HasSubstr("wide accesses are kept whole"));
}

TEST_F(TraceAdvice, ItSaysWhenNothingCanBeGainedOrItCannotTell) {
    EXPECT_THAT(texts("histogram"),
                AllOf(HasSubstr("Nothing can be gained"), HasSubstr("take turns")));
    EXPECT_THAT(texts("lookup"), AllOf(HasSubstr("cannot tell"), HasSubstr("followed the data")));
    EXPECT_EQ(advised("small_block", {{"max_operations", "2"}, {"max_extra_bytes", "0"}})
                  .arrays[0]
                  .status,
              ArrayStatus::no_gain);
    kernel_named("small_block").unseen = {"TMA copies"};
    EXPECT_THAT(texts("small_block"), AllOf(HasSubstr("cannot tell"), HasSubstr("TMA copies")));
    for (TracedInstruction& one : kernel_named("badly_padded").instructions) {
        one.patterns.clear();
    }
    EXPECT_THAT(texts("badly_padded"), HasSubstr("no room for its addresses"));
}

TEST_F(TraceAdvice, ColumnsThatOnlySomeBlocksLeftUntouchedAreKept) {
    drop_lines();
    EXPECT_THAT(texts("badly_padded"), HasSubstr("256 bytes less"));
    kernel_named("badly_padded").counts.blocks = 100;
    EXPECT_THAT(texts("badly_padded"),
                AllOf(HasSubstr("The last 2 elements of each row stayed untouched"),
                      HasSubstr("--tile 32x32")));
    EXPECT_THAT(shapes("badly_padded"), ElementsAre("array 1 32x34/34 4B"));
}

TEST_F(TraceAdvice, ArraysThatNoLineNamesFollowTheOrderOfTheirDeclarations) {
    // As if a helper made all the accesses to shared memory.
    for (TracedInstruction& one : kernel_named("twins").instructions) {
        one.place = one.access.space == Space::shared ? SourceLine{} : one.place;
    }
    EXPECT_THAT(shapes("twins"), ElementsAre("re 1x512/512 4B", "im 1x512/512 4B"));
    EXPECT_THAT(texts("twins"), HasSubstr("order of the declarations"));
}

TEST_F(TraceAdvice, SomeOfThePatternsGiveAnEstimate) {
    for (TracedInstruction& one : kernel_named("small_block").instructions) {
        one.executions *= 3;
        one.cost = {3 * one.cost.actual, 3 * one.cost.ideal};
    }
    EXPECT_THAT(texts("small_block"), HasSubstr("about 48 wavefronts instead of 216"));
}

TEST_F(TraceAdvice, ACostlyIndexComesWithASimplerOne) {
    use_plain_kernels();
    EXPECT_THAT(texts("fft"), HasSubstr("may cost more time than it saves"));
    EXPECT_THAT(texts("scan"), Not(HasSubstr("may cost more")));
}

using AdviseOnTrace = ProgramTest;

TEST_F(AdviseOnTrace, TheManualsExampleIsWhatItPrints) {
    const Ran ran = shell(
        "cd ../source && gpuprobe advise results/traces/plain_kernels.json --source examples "
        "--kernel transpose");
    ASSERT_EQ(ran.code, 0) << ran.err;
    const std::string manual = read_text(source_file("docs/cures.md"));
    for (const std::string_view line : split(ran.out, '\n')) {
        EXPECT_THAT(manual, HasSubstr(std::string(line)));
    }
}

TEST_F(AdviseOnTrace, ItsPatchMakesTheSourceThatWasTracedAgain) {
    if (shell("command -v patch").code != 0) {
        GTEST_SKIP() << "it needs patch";
    }
    const std::string advise = "gpuprobe advise ../source/results/traces/plain_kernels";
    // As Windows saves it.
    ASSERT_EQ(shell("mkdir 'a b' && sed 's/$/\\r/' ../source/examples/plain_kernels.cu > 'a "
                    "b/plain_kernels.cu' && " +
                    advise + ".json --source 'a b' --patch | patch --binary -p0")
                  .code,
              0);
    EXPECT_THAT(shell(advise + "_cured.json --source 'a b' --kernel transpose").out,
                AllOf(HasSubstr("(as the source"), Not(HasSubstr("swizzled"))));
    const Ran stale = shell(advise + ".json --source 'a b' --kernel scan");
    EXPECT_THAT(stale.out,
                AllOf(HasSubstr("changed since the trace"), HasSubstr("sums_index(int i)")));
    EXPECT_THAT(shell(advise + ".json --source 'a b' --kernel scan --patch").err,
                HasSubstr("leaves out sums of scan"));
}

TEST_F(AdviseOnTrace, JsonAndHeadersAreForScripts) {
    const std::string advise =
        "gpuprobe advise ../source/results/traces/plain_kernels.json --source ../source/examples ";
    const JsonNode document = shell(advise + "--kernel transpose --json").json();
    EXPECT_EQ(document.text("schema"), "gpuprobe.trace_advice/1");
    const JsonNode kernel = document.items("kernels").at(0);
    EXPECT_EQ(kernel.number("predicted_wavefronts"), 256);
    EXPECT_EQ(kernel.items("arrays").at(0).text("status"), "cured");
    EXPECT_EQ(kernel.items("edits").at(0).text("after"), "    __shared__ float tile[32][33];");
    EXPECT_THAT(shell(advise + "--kernel ldmatrix_gemm --array b_tile --header b").out,
                AllOf(HasSubstr("b_elements = 4608"), HasSubstr("return row * 72 + col;")));
    for (const auto& [flags, message] : {std::pair("--header", "choose with --kernel and --array"),
                                         {"--block 32", "goes with a tile"},
                                         {"--patch --json", "give one"}}) {
        const Ran ran = shell(advise + flags);
        EXPECT_EQ(ran.code, 2);
        EXPECT_THAT(ran.err, HasSubstr(message));
    }
}

}  // namespace
}  // namespace gpuprobe::test
