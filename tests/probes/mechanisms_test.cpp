#include "tests/support/damage.hpp"

/// What the families cache, code, sync and launch make of their recordings.
namespace gpuprobe::test {
namespace {

Result judged(const std::string& probe) {
    return rechecked(recording(probe));
}

bool has_finding(const Result& result, const std::string& id) {
    return std::ranges::count(result.findings, id, &Finding::id) > 0;
}

TEST(ConstantCache, FindsTwoLevelsAndTheCostOfEachAddress) {
    const Result result = judged("constant_cache");
    EXPECT_THAT(each_of(finding(result, "levels"), "levels", "first_bytes"),
                ElementsAre(256, 2560));
    EXPECT_NEAR(number_of(finding(result, "addresses"), "cycles_per_address"), 11, 0.2);
    EXPECT_EQ(predicted("constant_cache", {"addresses=2,4"}).table.rows(), 2);
    EXPECT_THAT(refusal_of("constant_cache", {"bytes=128KiB"}), HasSubstr("bytes"));
}

TEST(InstructionCache, UnrollingEndsBeforeTheFirstSlowLoopThoughALaterOneIsFast) {
    const Result result = judged("instruction_cache");
    EXPECT_EQ(each_of(finding(result, "levels"), "levels", "first_bytes").size(), 3);
    EXPECT_EQ(number_of(finding(result, "unrolling"), "bytes"), 32 << 10);
    Result lucky = result;
    lucky.table.numbers("busy_cycles_per_instruction")[row_at(result.table, "bytes=98304")] = 1.05;
    EXPECT_EQ(number_of(finding(rechecked(lucky), "unrolling"), "bytes"), 32 << 10);
    EXPECT_FALSE(
        has_finding(rechecked(flat(result, "busy_cycles_per_instruction", 1)), "unrolling"));
}

TEST(InstructionCache, ASweepWithNoSmallLoopSaysNothingOfUnrolling) {
    const Result result = recording("instruction_cache");
    RowIndices large = all_rows(result.table);
    std::erase_if(large,
                  [&](std::size_t row) { return result.table.numbers("bytes")[row] < 0x1p15; });
    EXPECT_FALSE(has_finding(rechecked(with_rows(result, large)), "unrolling"));
}

TEST(TextureCache, HoldsTheFetchAgainstAPlainLoad) {
    const Result result = judged("texture_cache");
    EXPECT_NEAR(number_of(finding(result, "against_loads"), "latency_ratio"), 88.0 / 32, 0.05);
    EXPECT_NEAR(number_of(finding(result, "against_loads"), "rate_ratio"), 0.25, 0.02);
}

TEST(RegisterBanks, TheCostFollowsTheBusierBankAndAnEvenCostIsNoCollision) {
    const Result result = judged("register_banks");
    for (const std::size_t row : all_rows(result.table)) {
        EXPECT_NEAR(result.table.numbers("cycles_per_instruction")[row],
                    std::max(result.table.numbers("bank_reads")[row], 1.0), 0.06);
    }
    EXPECT_THAT(finding(result, "reuse").text, HasSubstr("hides the collision"));
    const Result even = rechecked(flat(result, "cycles_per_instruction", 2));
    EXPECT_TRUE(has_finding(even, "no_collisions"));
    EXPECT_FALSE(has_finding(even, "collisions"));
}

TEST(CodeShape, NamesHowManyAccumulatorsAreEnough) {
    EXPECT_EQ(number_of(finding(judged("code_shape"), "accumulators"), "accumulators"), 4);
    const Result few = rechecked(narrowed("code_shape", {"accumulators=1,2"}));
    EXPECT_THAT(finding(few, "accumulators").text, HasSubstr("the most that were tried"));
    EXPECT_THAT(refusal_of("code_shape", {"accumulators=0"}), HasSubstr("1 to 16"));
    EXPECT_THAT(refusal_of("code_shape", {"shape=fused", "bytes=0"}), HasSubstr("from 4KiB"));
}

TEST(Sweeps, ValuesThatNoKernelHonoursAreRefused) {
    EXPECT_THAT(refusal_of(occupancy_probe, {"sweep=spills", "registers=33"}),
                HasSubstr("multiples of 8"));
    EXPECT_THAT(refusal_of("cluster_shared_memory", {"cluster_blocks=3"}),
                HasSubstr("multiple of 2"));
}

TEST(SyncCost, MostOfAClustersBarrierIsItsFence) {
    const Result result = judged("sync_cost");
    EXPECT_NEAR(number_of(finding(result, "cluster_fence"), "fence_cycles"),
                number_at(result.table, "primitive=fence_gpu", "latency_cycles"), 60);
}

TEST(AtomicContention, PlansOnlyAtomicsThatExist) {
    EXPECT_EQ(predicted("atomic_contention", {"space=shared", "lanes=3"}).table.rows(), 8);
    EXPECT_THAT(refusal_of("atomic_contention", {"op=max", "type=f64"}),
                HasSubstr("no such atomic"));
    EXPECT_NEAR(number_of(finding(judged("atomic_contention"), "collisions"), "slowdown"), 32, 1);
}

TEST(MemoryContention, AStarvedObserverHasNoLatencyAndAnyOtherMustHaveOne) {
    Result result = recording("memory_contention");
    const std::size_t row = row_at(result.table, "crowd=sms op=load lines=dispersed");
    result.table.numbers("latency_cycles")[row] = missing;
    EXPECT_EQ(rechecked(result).calibration.verdict, Verdict::inconclusive);
    result.table.numbers("observer_loads")[row] = 2;
    EXPECT_EQ(rechecked(result).calibration.verdict, Verdict::pass);
    EXPECT_THAT(finding(rechecked(result), "starved").text, HasSubstr("2 loads"));
}

TEST(MemoryContention, StoresOfAllSmsToTheSameLinesStarveOnlyAnObserverThatMakesFewLoads) {
    Result result = narrowed("memory_contention", {"crowd=sms", "op=store", "lines=same"});
    EXPECT_TRUE(is_missing(result.table.numbers("latency_cycles")[0]));
    result.table.numbers("observer_loads")[0] = 24;
    EXPECT_THAT(finding(rechecked(result), "starved").text, HasSubstr("24 loads"));
    result.table.numbers("observer_loads")[0] = 400;
    EXPECT_THAT(rechecked(result).findings, IsEmpty());
    EXPECT_EQ(rechecked(result).calibration.verdict, Verdict::pass);
}

TEST(LaunchTransients, CountsTheLaunchesThatAreNotYetSteady) {
    const Result result = narrowed("launch_transients", {"after=other_kernel", "work=l2_read"});
    EXPECT_EQ(number_of(finding(rechecked(result), "warm_up"), "warm_up_launches"), 1);
    EXPECT_EQ(number_of(finding(rechecked(scaled(result, "time_us", 1.2, "step=3")), "warm_up"),
                        "warm_up_launches"),
              3);
    EXPECT_THAT(finding(rechecked(scaled(result, "time_us", 1.2, "step=8")), "warm_up").text,
                HasSubstr("still not steady"));
}

TEST(LaunchTransients, TellsAnOffsetThatPersistsFromOneThatGrowsOrVanishes) {
    for (const auto& [work, fate] : {std::pair("dependent_alu", "persists"),
                                     {"independent_alu", "grows"},
                                     {"barrier", "vanishes"}}) {
        const Result result =
            narrowed("launch_transients", {"after=late_start", std::string("work=") + work});
        EXPECT_THAT(finding(rechecked(result), "offset").text, HasSubstr(fate));
    }
}

TEST(AsyncCopy, AdvisesTheFewestStagesAndTheSimplestMethodThatKeepUp) {
    const Result level = flat(recording(copy_probe), "overlapped_gb_per_s", 100);
    EXPECT_THAT(finding(rechecked(level), "choice").text, HasSubstr("use plain with 1 stage"));
    const Result one_ahead =
        scaled(level, "overlapped_gb_per_s", 1.1, "tma_bulk tile_bytes=32768 stages=4");
    EXPECT_THAT(finding(rechecked(one_ahead), "choice").text,
                HasSubstr("use tma_bulk with 4 stages"));
}

}  // namespace
}  // namespace gpuprobe::test
