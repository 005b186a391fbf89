#include "snippet/loop_source.hpp"

#include <cstddef>

namespace gpuprobe::snippet {
namespace {

constexpr int value_row_bytes = 8 * warp_lanes;
/// The rows of values that follow the operands'.
constexpr int true_row = most_operands;
constexpr int zero_row = most_operands + 1;

static_assert(sizeof(kernels::Span) == 48 && offsetof(kernels::Span, sm) == 32);
static_assert(sizeof(LoopArguments) == 48 && offsetof(LoopArguments, count) == 32);

constexpr const char* signature =
    ".visible .entry {}(.param .align 8 .b8 gp_arguments[48]) .maxntid {} ";

// Every lane loads its values from a place of its own, or the compiler would know them to be
// uniform and use the warp's scalar unit.
constexpr const char* opening = R"({
.reg .b64 gp_spans, gp_results, gp_values, gp_scratch, gp_cycles, gp_ns, gp_wide;
.reg .b32 gp_thread, gp_block, gp_count, gp_partner, gp_pass, gp_left, gp_word, gp_base, gp_fence;
.reg .b16 gp_undefined, gp_low, gp_high;
.reg .pred gp_true, gp_test;
ld.param.b64 gp_spans, [gp_arguments];
ld.param.b64 gp_results, [gp_arguments + 8];
ld.param.b64 gp_values, [gp_arguments + 16];
ld.param.b64 gp_scratch, [gp_arguments + 24];
ld.param.b32 gp_count, [gp_arguments + 32];
mov.u32 gp_thread, %tid.x;
mov.u32 gp_block, %ctaid.x;
mov.u32 gp_base, gp_shared;
and.b32 gp_word, gp_thread, 31;
mad.wide.u32 gp_values, gp_word, 8, gp_values;
mad.lo.u32 gp_fence, gp_word, 8, gp_base;
)";

// Arithmetic runs on past one barrier, and would begin before the first warp has read the clock.
constexpr const char* pass_start = R"(mov.u32 gp_pass, 0;
gp_passes:
.pragma "nounroll";
setp.eq.u32 gp_test, gp_pass, 0;
selp.b32 gp_left, 1, gp_count, gp_test;
mov.u64 gp_cycles, %clock64;
mov.u64 gp_ns, %globaltimer;
bar.sync 0;
bar.sync 0;
)";

// A reading of the clock runs on past a plain barrier, but not past one whose result it needs.
constexpr const char* pass_end = R"(gp_done:
setp.eq.u32 gp_test, gp_thread, 0;
bar.red.popc.u32 gp_word, 0, gp_test;
setp.le.u32 gp_test, gp_word, gp_thread;
@gp_test bra gp_next;
{
.reg .b64 gp_end_cycles, gp_end_ns;
mov.u64 gp_end_cycles, %clock64;
mov.u64 gp_end_ns, %globaltimer;
mov.u32 gp_word, %smid;
mad.wide.u32 gp_wide, gp_block, 48, gp_spans;
st.global.v2.b64 [gp_wide], {gp_cycles, gp_ns};
st.global.v2.b64 [gp_wide + 16], {gp_end_cycles, gp_end_ns};
st.global.b32 [gp_wide + 32], gp_word;
}
gp_next:
add.u32 gp_pass, gp_pass, 1;
setp.lt.u32 gp_test, gp_pass, 2;
@gp_test bra.uni gp_passes;
mad.wide.u32 gp_results, gp_thread, 8, gp_results;
)";

// The compiler takes what a shuffle gives to be the same in all lanes, and so adds no code for a
// warp that has split.
constexpr const char* choosing_roles = R"(ld.param.b32 gp_partner, [gp_arguments + 36];
ld.param.b32 gp_left, [gp_arguments + 40];
shfl.sync.idx.b32 gp_word, gp_thread, 0, 31, -1;
and.b32 gp_word, gp_word, 128;
setp.ne.u32 gp_test, gp_word, 0;
selp.b32 gp_count, gp_left, gp_count, gp_test;
selp.b32 gp_partner, gp_partner, -1, gp_test;
)";

constexpr const char* loop_start = "{}:\n.pragma \"nounroll\";\n";
constexpr const char* loop_end =
    "sub.s32 gp_left, gp_left, 1;\nsetp.gt.s32 gp_test, gp_left, 0;\n@gp_test bra.uni {};\n"
    "bra.uni gp_done;\n";
constexpr const char* shared_memory = ".extern .shared .align 16 .b8 gp_shared[];\n";

constexpr const char* scratch_registers =
    "{\n.reg .pred %p, %q;\n.reg .b16 %h, %g;\n.reg .b32 %t, %u;\n.reg .b64 %d;\n{\n";

constexpr int ballast_length = 96;
constexpr int partner_chains = 4;
constexpr int partner_length = 8;

/// ptxas drops even a volatile load if nothing reads its result.
bool is_loaded_again(const Operand& operand, Link link) {
    return operand.is_read && operand.bits > 1 &&
           (link == Link::isolated || (link == Link::fenced && operand.written_as != nullptr));
}

class LoopWriter {
  public:
    LoopWriter(const Step& step, const LoopShape& shape, std::string& text)
        : step_(&step), shape_(&shape), text_(&text) {}

    void write(const std::string& name) {
        add(signature, name, 1024);
        add("{}{}", opening, step_->kernel_text);
        load("gp_word", 32, true_row);
        add("setp.ne.u32 gp_true, gp_word, 0;\n");
        for_each_register([&](int number, int chain) { start(number, chain); });
        if (!shape_->partners.empty()) {
            start_partners();
        }
        add("{}", pass_start);
        write_partners();
        loop("gp_steps", [&] {
            for (int i = 0; i < shape_->length * shape_->chains; ++i) {
                write_step(i % shape_->chains);
            }
        });
        add("{}", pass_end);
        store_results();
        add("ret;\n}}\n");
    }

  private:
    template <class... Arguments>
    void add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        *text_ += fmt::format(format, std::forward<Arguments>(arguments)...);
    }

    [[nodiscard]] bool is_of_chain(int number) const {
        return step_->operands.at(number).written_as != nullptr ||
               (number == 1 && shape_->link == Link::recycled);
    }

    [[nodiscard]] std::string name_of(int number, int chain) const {
        return "gp_" + std::to_string(number) + "_" +
               std::to_string(is_of_chain(number) ? chain : 0);
    }

    /// %0 comes last.
    void for_each_register(const std::function<void(int number, int chain)>& use) const {
        for (const auto& [number, operand] : std::views::reverse(step_->operands)) {
            for (int chain = 0; chain < (is_of_chain(number) ? shape_->chains : 1); ++chain) {
                use(number, chain);
            }
        }
    }

    /// Volatile, so that no two registers are known to be equal.
    void load(const std::string& name, int bits, int row) {
        add("ld.volatile.global.b{} {}, [gp_values + {}];\n", bits, name, row * value_row_bytes);
    }

    void start(int number, int chain) {
        const Operand& operand = step_->operands.at(number);
        const std::string name = name_of(number, chain);
        if (operand.bits == 1) {
            load("gp_word", 32, number);
            add(".reg .pred {0};\nsetp.ne.u32 {0}, gp_word, 0;\n", name);
            return;
        }
        add(".reg .b{} {};\n", operand.bits, name);
        load(name, operand.bits, number);
        if (operand.space == Space::shared) {
            // The fences' words come first.
            add("mad.lo.u32 gp_word, gp_thread, {}, gp_base;\nadd.u32 gp_word, gp_word, {};\n"
                "st.volatile.shared.b32 [gp_word], gp_word;\ncvt.u64.u32 gp_wide, gp_word;\n",
                operand.stride, most_operands * value_row_bytes);
        } else if (operand.space == Space::global) {
            add("mad.wide.u32 gp_wide, gp_block, {}, gp_scratch;\n"
                "mad.wide.u32 gp_wide, gp_thread, {}, gp_wide;\n"
                "st.volatile.global.b64 [gp_wide], gp_wide;\n",
                scratch_bytes, operand.stride);
        }
        const bool is_shared = operand.space == Space::shared;
        for (int rest = is_shared ? 4 : 8; rest < operand.stride; rest += 4) {
            add("st.volatile.{}.b32 [gp_wide + {}], 0;\n", is_shared ? "shared" : "global", rest);
        }
        if (operand.space != Space::none) {
            add("{{ .reg .b{0} gp_address; cvt.u{0}.u64 gp_address, gp_wide; "
                "add.u{0} {1}, {1}, gp_address; }}\n",
                operand.bits, name);
        }
        if (shape_->link == Link::isolated) {
            add("st.volatile.shared.b{} [gp_fence + {}], {};\n", operand.bits,
                number * value_row_bytes, name);
        }
    }

    void loop(const std::string& label, const std::function<void()>& write_body) {
        add(loop_start, label);
        write_body();
        add(loop_end, label);
    }

    void write_step(int chain) {
        const auto named = [&](int number) { return name_of(number, chain); };
        const Link link = shape_->link;
        add("{}", scratch_registers);
        if (link == Link::recycled) {
            add(".reg .b{0} gp_earlier;\nmov.b{0} gp_earlier, {1};\n", step_->operands.at(0).bits,
                named(0));
        } else if (link == Link::repacked) {
            add("mov.b32 {{gp_low, gp_high}}, {0};\nmov.b32 {0}, {{gp_low, gp_high}};\n", named(0));
        }
        add("{}{}{}", with_operands(step_->first, named), link == Link::guarded ? "@gp_true " : "",
            with_operands(step_->last, named));
        if (link == Link::recycled) {
            add("mov.b{} {}, gp_earlier;\n", step_->operands.at(0).bits, named(1));
        }
        add("}}\n}}\n");
        for (const auto& [number, operand] : step_->operands) {
            const bool is_stored = link >= Link::fenced && operand.written_as != nullptr;
            const int place = number * value_row_bytes;
            if (is_stored) {
                add("st.volatile.shared.b{} [gp_fence + {}], {};\n", operand.bits, place,
                    named(number));
            }
            if (is_loaded_again(operand, link)) {
                add("ld.volatile.shared.b{} {}, [gp_fence + {}];\n", operand.bits, named(number),
                    place);
            }
        }
    }

    void start_partners() {
        for (const int bits : {32, 64}) {
            add(".reg .b{0} gp_p{0}_<{1}>;\n", bits, partner_chains + 1);
            for (int i = 0; i <= partner_chains; ++i) {
                load(fmt::format("gp_p{}_{}", bits, i), bits, zero_row);
            }
        }
        add("{}", choosing_roles);
    }

    void write_partners() {
        for (std::size_t which = 0; which < shape_->partners.size(); ++which) {
            const Partner& partner = shape_->partners[which];
            add("setp.ne.u32 gp_test, gp_partner, {0};\n@gp_test bra.uni gp_not{0};\n", which);
            loop(fmt::format("gp_partner{}", which), [&] {
                for (int i = 0; i < partner_chains * partner_length; ++i) {
                    add("{};\n", with_operands(partner.ptx, [&](int number) {
                            return fmt::format("gp_p{}_{}", partner.bits,
                                               number == 0 ? i % partner_chains : partner_chains);
                        }));
                }
            });
            add("gp_not{}:\n", which);
        }
    }

    void store(const std::string& name, int bits) {
        add("st.volatile.global.b{} [gp_results], {};\n", bits, name);
    }

    void store_results() {
        if (shape_->is_pinned) {
            // ptxas evens out the use of the pipes over a whole kernel. With this much for the
            // multiplier it adds on the ALU, and beside an mma it keeps FP16 off the tensor cores.
            for (int i = 0; i < ballast_length; ++i) {
                add("mad.lo.u32 gp_word, gp_word, gp_word, gp_thread;\n");
            }
            add("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {{gp_word, gp_left}}, "
                "{{gp_word, gp_word}}, {{gp_word}}, {{gp_word, gp_word}};\n");
            store("gp_word", 32);
        }
        for (int i = 0; i < (shape_->partners.empty() ? 0 : partner_chains); ++i) {
            store(fmt::format("gp_p32_{}", i), 32);
            store(fmt::format("gp_p64_{}", i), 64);
        }
        for_each_register([&](int number, int chain) {
            if (is_of_chain(number)) {
                store(name_of(number, chain), step_->operands.at(number).bits);
            }
        });
    }

    const Step* step_;
    const LoopShape* shape_;
    std::string* text_;
};

}  // namespace

std::vector<std::uint64_t> loop_values(const Step& step) {
    std::vector<std::uint64_t> values(std::size_t{zero_row + 1} * warp_lanes);
    const auto set_row = [&](std::ptrdiff_t row, std::uint64_t value) {
        std::fill_n(values.begin() + row * warp_lanes, warp_lanes, value);
    };
    for (const auto& [number, operand] : step.operands) {
        set_row(number, operand.value);
    }
    set_row(true_row, 1);
    return values;
}

std::string loop_module(const Step& step, const std::vector<LoopShape>& shapes) {
    std::string text = shared_memory + step.module_text;
    for (std::size_t place = 0; place < shapes.size(); ++place) {
        LoopWriter(step, shapes[place], text).write(loop_name(place));
    }
    return text;
}

std::string fma_module(int sums, int length) {
    std::string text = shared_memory + fmt::format(signature, loop_name(0), 512) + opening +
                       fmt::format(".reg .f32 r<{}>;\n", sums + 2);
    for (int i = 0; i < sums + 2; ++i) {
        text += fmt::format("ld.volatile.global.f32 r{}, [gp_values];\n", i);
    }
    text += pass_start + fmt::format(loop_start, "gp_steps");
    for (int i = 0, sum = 0; i < length; ++i, sum = sum + 1 < sums ? sum + 1 : 0) {
        text += fmt::format("fma.rn.f32 r{0}, r{1}, r{2}, r{0};\n", sum, sums, sums + 1);
    }
    text += fmt::format(loop_end, "gp_steps") + pass_end +
            "mov.u32 gp_word, %ntid.x;\nmul.lo.u32 gp_word, gp_word, gp_block;\n"
            "mad.wide.u32 gp_results, gp_word, 8, gp_results;\nmov.u32 gp_left, 0;\n";
    for (int i = 0; i < sums; ++i) {
        text +=
            fmt::format("cvt.rni.u32.f32 gp_word, r{};\nadd.u32 gp_left, gp_left, gp_word;\n", i);
    }
    return text + "st.global.u32 [gp_results], gp_left;\nret;\n}\n";
}

std::string loop_name(std::size_t place) {
    return "loop" + std::to_string(place);
}

std::pair<int, int> fence_accesses(const Step& step, Link link) {
    int loads = 0;
    int stores = 0;
    for (const auto& [number, operand] : step.operands) {
        stores += operand.written_as != nullptr ? 1 : 0;
        loads += is_loaded_again(operand, link) ? 1 : 0;
    }
    return {loads, stores};
}

}  // namespace gpuprobe::snippet
