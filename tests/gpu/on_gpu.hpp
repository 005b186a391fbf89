#pragma once

#include "tests/support/support.hpp"

namespace gpuprobe::test {

/// Skips the test where there is no GPU.
class OnGpu : public ProgramTest {
  protected:
    void SetUp() override {
        ProgramTest::SetUp();
        const JsonNode answer = shell("gpuprobe devices --json").json();
        if (answer.items("devices").empty()) {
            GTEST_SKIP() << answer.at("problem").text("message");
        }
        hopper_ = answer.items("devices")[0].text("compute_capability") == "9.0";
    }

    /// Runs it, and expects a pass.
    [[nodiscard]] Result measured(const std::string& arguments) const {
        const Ran ran = shell("gpuprobe run --out x.json " + arguments);
        EXPECT_EQ(ran.code, 0) << ran.out << ran.err;
        return result("x.json");
    }

    [[nodiscard]] bool hopper() const { return hopper_; }

  private:
    bool hopper_ = false;
};

}  // namespace gpuprobe::test
