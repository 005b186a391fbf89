#include "gpuprobe/text.hpp"
#include "tests/gpu/on_gpu.hpp"
#include "tests/support/traces.hpp"

namespace gpuprobe::test {
namespace {

class TraceOnGpu : public OnGpu {
  protected:
    /// Expects that exit code, and the output of the plain program.
    [[nodiscard]] Trace traced(const std::string& program, const std::string& options = "",
                               int code = 0) const {
        const Ran ran = shell("timeout -k 1 15 gpuprobe trace --out t.json " + options +
                              " -- ../traced/" + program);
        EXPECT_EQ(ran.code, code) << ran.err;
        EXPECT_EQ(ran.out, shell("../traced/" + program).out);
        return trace_from(result("t.json"));
    }
};

TEST_F(TraceOnGpu, TheExampleHasItsConflictOnItsLineAndPaddingCuresIt) {
    const Trace trace = traced("conflicts", "--blocks all");
    const TracedKernel transpose = kernel_in(trace, "transpose");
    EXPECT_EQ(shared_loads_of(transpose), (Cost{1024L * 1024, 1024L * 32}));
    EXPECT_THAT(hotspots_of(transpose).at(0).worst->source, HasSubstr("= tile[x][y];"));
    EXPECT_EQ(cost_of(kernel_in(trace, "take_x"), Space::global, TracedOp::load),
              (Cost{8192L * 16, 8192L * 4}));
    EXPECT_EQ(status_of(kernel_in(trace, "scale")), KernelStatus::clean);

    ASSERT_EQ(shell("mv t.json plain.json").code, 0);
    EXPECT_EQ(status_of(kernel_in(traced("padded"), "transpose")), KernelStatus::clean);
    EXPECT_EQ(shell("gpuprobe compare plain.json t.json").code, 0);
    EXPECT_EQ(shell("gpuprobe compare t.json plain.json").code, 1);
}

TEST_F(TraceOnGpu, EveryKindOfAccessIsSeenOrNamed) {
    const Trace trace = traced("accesses");
    Strings kinds;
    for (const TracedKernel& kernel : trace.kernels) {
        EXPECT_THAT(launches_of(kernel), ElementsAre(1, 1, 1)) << kernel_title(kernel);
        for (const TracedInstruction& one : kernel.instructions) {
            place_in(kinds, name_of(one.access.space) + " " + name_of(one.access.op));
        }
    }
    EXPECT_THAT(kinds, ::testing::IsSupersetOf({"shared load", "shared store", "shared atomic",
                                                "shared ldmatrix", "global load", "global store",
                                                "global atomic"}));
    if (hopper()) {
        EXPECT_THAT(kinds, ::testing::IsSupersetOf(
                               {"shared stmatrix", "shared cp.async", "global cp.async"}));
        EXPECT_THAT(kernel_in(trace, "bulk_copy").unseen, ElementsAre("TMA copies"));
        EXPECT_THAT(kernel_in(trace, "read_neighbour").unseen,
                    ElementsAre(HasSubstr("another block's shared memory")));
    }
}

TEST_F(TraceOnGpu, ThreadsAndStreamsAreTracedTogether) {
    const Trace trace = traced("launches threads");
    EXPECT_THAT(launches_of(kernel_in(trace, "<2u>")), ElementsAre(100, 2, 2));
    EXPECT_THAT(launches_of(kernel_in(trace, "<8u>")), ElementsAre(50, 2, 2));
    // 2 launches, 4 blocks, 2 warps and 10 loads.
    EXPECT_EQ(shared_loads_of(kernel_in(trace, "<4u>")), (Cost{4L * 160, 160}));
    EXPECT_EQ(shared_loads_of(kernel_in(traced("launches threads", "--launches all"), "<4u>")),
              (Cost{4L * 4000, 4000}));
}

TEST_F(TraceOnGpu, ChildProcessesAndNewContextsAddUp) {
    for (const std::string way : {"children", "reset"}) {
        EXPECT_EQ(shared_loads_of(traced("launches " + way).kernels.at(0)), (Cost{320, 160}))
            << way;
    }
}

TEST_F(TraceOnGpu, TheNodesOfAGraphAreTraced) {
    const Trace trace = traced("launches graph");
    // Twice by itself, and twice as a node beside others that are traced.
    EXPECT_THAT(launches_of(kernel_in(trace, "<2u>")), ElementsAre(14, 4, 4));
    EXPECT_EQ(shared_loads_of(kernel_in(trace, "<4u>")), (Cost{4L * 160, 160}));
    EXPECT_THAT(launches_of(kernel_in(trace, "<4u>")), ElementsAre(10, 2, 2));
    EXPECT_EQ(shared_loads_of(kernel_in(trace, "<8u>")), (Cost{8L * 160, 160}));
    EXPECT_THAT(launches_of(kernel_in(trace, "<16u>")), ElementsAre(1, 1, 1));
    EXPECT_THAT(traced("launches graph", "--kernel 'conflict<8*'").kernels, ::testing::SizeIs(1));
    EXPECT_EQ(shared_loads_of(traced("launches first_graph").kernels.at(0)), (Cost{160, 80}));
}

TEST_F(TraceOnGpu, KernelsThatOverlapKeepTheirOwnCounts) {
    const Trace graph = traced("launches branches");
    EXPECT_THAT(launches_of(kernel_in(graph, "<2u>")), ElementsAre(6, 4, 4));
    EXPECT_EQ(shared_loads_of(kernel_in(graph, "<4u>")), (Cost{4L * 16'000, 16'000}));
    EXPECT_EQ(shared_loads_of(kernel_in(graph, "<8u>")), (Cost{8L * 16'000, 16'000}));
    EXPECT_EQ(shared_loads_of(kernel_in(graph, "<16u>")), (Cost{16L * 160, 160}));
    if (hopper()) {
        const Trace early = traced("launches dependent");
        EXPECT_EQ(shared_loads_of(kernel_in(early, "<2u>")), (Cost{2L * 16'000, 16'000}));
        EXPECT_EQ(shared_loads_of(kernel_in(early, "<4u>")), (Cost{4L * 160, 160}));
    }
}

TEST_F(TraceOnGpu, AKernelThatWaitsForLaterOnesStillEnds) {
    EXPECT_THAT(launches_of(kernel_in(traced("launches handshake"), "store")),
                ElementsAre(5, 2, 2));
    // Its module is restored for the first kernel, and cannot be patched while that runs.
    EXPECT_THAT(launches_of(traced("launches handshake", "--kernel store", 5).kernels.at(0)),
                ElementsAre(5, 0, 0));
}

TEST_F(TraceOnGpu, ALongKernelLosesNothing) {
    constexpr std::int64_t loads = 1024L * 2 * 5000;
    EXPECT_EQ(shared_loads_of(traced("launches long", "--blocks all").kernels.at(0)),
              (Cost{2 * loads, loads}));
}

TEST_F(TraceOnGpu, WhatWasTracedIsKeptHoweverTheProgramEnds) {
    for (const auto& [way, code] : {std::pair("abort", 134), {"fault", 9}}) {
        const Trace trace = traced(std::string("launches ") + way, "", code);
        EXPECT_EQ(trace.end.exit_code, code);
        EXPECT_EQ(shared_loads_of(kernel_in(trace, "conflict")), (Cost{160, 80})) << way;
    }
    EXPECT_THAT(launches_of(traced("launches no_wait").kernels.at(0)), ElementsAre(1, 1, 1));

    const Ran ran = shell(
        "gpuprobe trace --out t.json -- ../traced/launches pause > said & "
        "for i in $(seq 200); do [ -s said ] || sleep 0.05; done; kill $!; wait $!");
    EXPECT_EQ(ran.code, 143);
    EXPECT_EQ(shared_loads_of(trace_from(result("t.json")).kernels.at(0)), (Cost{160, 80}));
}

TEST_F(TraceOnGpu, AnEmptyTraceSaysWhy) {
    for (const auto& [arguments, message] :
         {std::pair("../traced/launches no_kernel", "started CUDA, but launched no kernel"),
          {"true", "did not start CUDA"},
          {"--kernel 'soft*' ../traced/conflicts", "launched transpose, take_x, scale"}}) {
        const Ran ran = shell(std::string("gpuprobe trace ") + arguments);
        EXPECT_EQ(ran.code, 5);
        EXPECT_THAT(ran.err, HasSubstr(message));
    }
    EXPECT_THAT(files(), IsEmpty());
}

}  // namespace
}  // namespace gpuprobe::test
