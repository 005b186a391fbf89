#include "snippet/kernel/variant.hpp"

#include <cstring>

#include "gpuprobe/plan.hpp"
#include "gpuprobe/values.hpp"
#include "model/c_text.hpp"
#include "model/c_words.hpp"
#include "snippet/compile/machine_code.hpp"
#include "snippet/compile/nvrtc.hpp"
#include "snippet/macros.hpp"
#include "snippet/value_type.hpp"

namespace gpuprobe::snippet {
namespace {

using kernels::Filling;
using kernels::FillRule;
using kernels::NumberKind;

/// The types of number that a buffer can be filled with, in C++ and in PTX.
constexpr auto number_types = std::to_array<std::pair<const char*, const char*>>({
    {"void", "b8"},
    {"float", "f32"},
    {"double", "f64"},
    {"__half", "f16"},
    {"__nv_bfloat16", "bf16"},
    {"char", "s8"},
    {"signed char", "s8"},
    {"unsigned char", "u8"},
    {"short", "s16"},
    {"unsigned short", "u16"},
    {"int", "s32"},
    {"unsigned", "u32"},
    {"long", "s64"},
    {"unsigned long", "u64"},
    {"long long", "s64"},
    {"unsigned long long", "u64"},
});

// gp_number gives a type's place among those, and for a vector such as float4 that of its parts.
// gp_parameter says what holds a parameter's value until the host reads it.
constexpr const char* type_traits = R"(struct __half; struct __nv_bfloat16;
typedef unsigned uint; typedef unsigned short ushort;
template <class T, class = void> struct gp_number { enum { place = 0 }; };
template <class T> struct gp_number<T, decltype(void(T::x))> {
    enum { place = sizeof(T) <= 4 * sizeof(T::x) ? gp_number<decltype(T::x)>::place : 0 };
};
template <class T> struct gp_element { enum { size = sizeof(T), place = gp_number<T>::place }; };
template <> struct gp_element<void> { enum { size = 1, place = 0 }; };
template <class T> struct gp_element<const T> : gp_element<T> {};
template <class T> struct gp_element<volatile T> : gp_element<T> {};
template <class T, class Held, int points> struct gp_passed { using element = T; using held = Held; enum { is_pointer = points }; };
template <class T> struct gp_parameter : gp_passed<T, T, 0> {};
template <class T> struct gp_parameter<T*> : gp_passed<T, long long, 1> {};
template <class T> struct gp_parameter<T* __restrict__> : gp_parameter<T*> {};
template <> struct gp_parameter<__half> : gp_passed<__half, double, 0> {};
template <> struct gp_parameter<__nv_bfloat16> : gp_passed<__nv_bfloat16, double, 0> {};
template <int n, class... All> struct gp_nth : gp_parameter<double> {};
template <class T, class... Rest> struct gp_nth<0, T, Rest...> : gp_parameter<T> {};
template <int n, class T, class... Rest> struct gp_nth<n, T, Rest...> : gp_nth<n - 1, Rest...> {};
template <class F> struct gp_signature;
template <class... All> struct gp_signature<void (*)(All...)> {
    enum { count = sizeof...(All) };
    template <int n> using at = gp_nth<n, All...>;
};
)";

std::string opening_text() {
    std::string text = type_traits;
    for (std::size_t place = 1; place < number_types.size(); ++place) {
        text += fmt::format("template <> struct gp_number<{}> {{ enum {{ place = {} }}; }};\n",
                            number_types.at(place).first, place);
    }
    return text + fmt::format("extern \"C\" __global__ void {}() {{}}\n", empty_kernel);
}

/// TYPE[COUNT]=FILL, or else a value.
struct ArgumentText {
    bool is_buffer = false;
    std::string type{};
    std::string count = "0";
    std::string fill{};
    FillRule rule = FillRule::random;
    Strings bounds{};  ///< the constant, or those of a random fill; if they are given
};

ArgumentText argument_text(const std::string& text) {
    refuse_if(text.empty(), "it is empty");
    const std::size_t opening = text.find_first_of("[({");
    if (opening == std::string::npos || text[opening] != '[') {
        return {};
    }
    const std::size_t end = std::min(end_of_brackets(text, opening), text.size());
    const std::string_view rest = trim(std::string_view(text).substr(end));
    refuse_if(text[end - 1] != ']' || end == opening + 2 || rest == "=" ||
                  (!rest.empty() && rest[0] != '='),
              "a buffer is [COUNT], TYPE[COUNT] or either with =FILL, unlike {}", in_quotes(text));
    ArgumentText buffer{true, text.substr(0, opening), text.substr(opening + 1, end - opening - 2),
                        std::string(trim(rest.substr(rest.empty() ? 0 : 1)))};
    const std::string& fill = buffer.fill;
    constexpr std::string_view drawn = "random(";
    if (fill.starts_with(drawn) && fill.ends_with(')')) {
        buffer.bounds =
            split_outside(fill.substr(drawn.size(), fill.size() - drawn.size() - 1), "(");
        refuse_if(buffer.bounds.size() != 2, "random takes two bounds, as in random(-1,1)");
    } else if (fill == "index") {
        buffer.rule = FillRule::index;
    } else if (!fill.empty() && fill != "random") {
        buffer.rule = FillRule::constant;
        buffer.bounds = {fill};
    }
    return buffer;
}

/// With 1LL before each term, so that a product of ints is a long one.
std::string in_64_bits(const std::string& value) {
    refuse_if(value.find('^') != std::string::npos,
              "^ in {} is C++'s exclusive or; a power of two is written 1 << 20", in_quotes(value));
    std::string text = "1LL * ";
    for (std::size_t at = 0; at < value.size(); ++at) {
        text += value[at];
        const std::string_view rest = trim(std::string_view(value).substr(at + 1));
        const char before = character_before(value, at);
        const bool is_exponent =
            at > 1 && (before == 'e' || before == 'E') && is_digit(value[at - 2]);
        const bool adds =
            value[at] == '+' && !is_exponent && (is_name_character(before) || before == ')');
        const bool groups =
            value[at] == '(' && !is_name_character(before) && !rest.empty() && is_digit(rest[0]);
        text += adds || groups ? "1LL * " : "";
    }
    return text;
}

/// An array that the host reads from the cubin.
std::string constants(const char* type, const std::string& name, const Strings& values) {
    const auto whole = [&](const std::string& value) {
        return type == std::string("double") ? "double(" + in_64_bits(value) + ")"
                                             : in_64_bits(value);
    };
    return fmt::format("__device__ {} gp_{}[] = {{ {} }};\n", type, name,
                       join(each(values, whole), ", "));
}

/// "16x16", "(16, 16)" and "dim3(16, 16)" too.
Strings extents_in(std::string text) {
    if (text.find_first_not_of("0123456789x") == std::string::npos && !text.starts_with('0')) {
        std::ranges::replace(text, 'x', ',');
    }
    const std::size_t opening = text.find_first_of("({");
    if (opening != std::string::npos && end_of_brackets(text, opening) == text.size() &&
        (opening == 0 || trim(text.substr(0, opening)) == "dim3")) {
        text = text.substr(opening + 1, text.size() - opening - 2);
    }
    return split_outside(text, "([{");
}

std::string argument_source(std::size_t place, const std::string& text) {
    const ArgumentText argument = argument_text(text);
    const std::string parameter = fmt::format("gp_kernel::at<{}>", place);
    const std::string element =
        "gp_element<" + (trim(argument.type).empty() ? parameter + "::element" : argument.type) +
        ">";
    const std::string mark = line_directive(fmt::format("--arg {}", place + 1));
    std::string source = mark + constants("long long", fmt::format("about{}", place),
                                          {parameter + "::is_pointer", element + "::size",
                                           element + "::place", argument.count});
    if (!argument.bounds.empty()) {
        source += mark + constants("double", fmt::format("bounds{}", place), argument.bounds);
    }
    if (!argument.is_buffer) {
        // Braces refuse a value that the type cannot hold, and = one that is only a struct's first
        // member.
        const std::string value = text == "nullptr" || text == "NULL" ? "0" : text;
        source += mark + fmt::format("__device__ {}::held gp_value{} {};\n", parameter, place,
                                     value.starts_with('{') ? value : "{" + value + "}");
        source +=
            mark + fmt::format("__device__ {}::held gp_same{} = {};\n", parameter, place, value);
    }
    return source;
}

std::string launch_source(const VariantSource& source) {
    // An overflow, and a value that its parameter cannot hold, would otherwise be only warnings.
    std::string text = "#pragma nv_diag_error 61, 69, 2361, 2362\n" + line_directive("--kernel") +
                       "using gp_kernel = gp_signature<decltype(&" + source.kernel + ")>;\n" +
                       constants("long long", "count", {"gp_kernel::count"});
    const auto add = [&](const char* type, const std::string& name, const Strings& values) {
        text += values.front().empty()
                    ? ""
                    : line_directive("--" + name) + constants(type, name, values);
    };
    add("long long", "grid", extents_in(source.grid));
    add("long long", "block", extents_in(source.block));
    const bool is_size = is_digit(source.shared[0]) && source.shared.ends_with("iB");
    add("long long", "shared",
        {is_size ? std::to_string(parse_integer(source.shared)) : source.shared});
    add("double", "bytes", {source.bytes});
    add("double", "flops", {source.flops});
    for (std::size_t place = 0; place < source.arguments.size(); ++place) {
        try {
            text += argument_source(place, source.arguments[place]);
        } catch (const Error& error) {
            throw error.within(fmt::format("--arg {}", place + 1));
        }
    }
    return text;
}

template <class T>
std::vector<T> constants_in(const std::string& cubin, const std::string& name) {
    const std::string bytes = initial_bytes(cubin, "gp_" + name);
    std::vector<T> values(bytes.size() / sizeof(T));
    std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
    return values;
}

std::array<unsigned, 3> extents_of(const std::string& cubin, const std::string& name) {
    const Integers values = constants_in<std::int64_t>(cubin, name);
    std::array<unsigned, 3> extents{1, 1, 1};
    refuse_if(values.size() > extents.size(), "--{} has at most three parts", name);
    for (std::size_t i = 0; i < values.size(); ++i) {
        refuse_if(values[i] < 1 || values[i] > INT32_MAX, "a part of --{} comes to {}", name,
                  values[i]);
        extents.at(i) = static_cast<unsigned>(values[i]);
    }
    return extents;
}

Argument buffer_of(const ArgumentText& given, const ValueType& type, std::int64_t bytes,
                   Reals bounds) {
    const bool is_known = type.name != "b8";
    refuse_if(!is_known && !given.fill.empty() && bounds != Reals{0},
              "the type of its elements is not known; give one, as in float[COUNT]");
    if (bounds.empty()) {
        bounds = {0, type.is_float() ? 1.0 : 100.0};
    }
    const NumberKind integer =
        type.name[0] == 's' ? NumberKind::signed_integer : NumberKind::unsigned_integer;
    const NumberKind real = type.name == "bf16" ? NumberKind::bfloat : NumberKind::ieee_float;
    const Filling filling{.count = bytes / (type.element_bits / 8),
                          .number_bytes = type.element_bits / 8,
                          .kind = type.is_float() ? real : integer,
                          .rule = is_known ? given.rule : FillRule::constant,
                          .low = bounds.front(),
                          .high = bounds.back()};
    refuse_if(filling.rule == FillRule::random && !(filling.low < filling.high),
              "the first bound of random must be the lower");
    const std::array fills{fmt::format("random({},{})", filling.low, filling.high),
                           std::string("index"), fmt::format("{}", filling.low)};
    return {filling, "",
            fmt::format("{}[{}]={}", type.name, filling.count,
                        fills.at(static_cast<std::size_t>(filling.rule)))};
}

Argument argument_of(const std::string& cubin, std::size_t place, const std::string& text) {
    constexpr std::int64_t most_buffer_bytes = std::int64_t{1} << 40;
    const ArgumentText given = argument_text(text);
    const Integers about = constants_in<std::int64_t>(cubin, fmt::format("about{}", place));
    const auto [is_pointer, size, count] = std::tuple(about.at(0) != 0, about.at(1), about.at(3));
    const ValueType& type = *find_ptx_type(number_types.at(about.at(2)).second);
    if (given.is_buffer) {
        refuse_if(!is_pointer, "the kernel takes a value there, and {} is a buffer",
                  in_quotes(text));
        refuse_if(count < 1 || count > most_buffer_bytes / size, "its count comes to {}", count);
        return buffer_of(given, type, count * size,
                         given.bounds.empty()
                             ? Reals{}
                             : constants_in<double>(cubin, fmt::format("bounds{}", place)));
    }
    std::string value = initial_bytes(cubin, fmt::format("gp_value{}", place));
    std::uint64_t bits = 0;
    std::memcpy(&bits, value.data(), std::min(value.size(), sizeof bits));
    if (is_pointer) {
        refuse_if(bits != 0, "the kernel takes a pointer there; give a buffer, as in '[{}]'", text);
        return {{}, value, "nullptr"};
    }
    if (std::ssize(value) != size) {  // a 16-bit float, which no constant expression can make
        bits = type.encode(fmt::format("{}", std::bit_cast<double>(bits)));
        value = {static_cast<char>(bits), static_cast<char>(bits >> 8)};
    }
    return {{}, value, 8 * size == type.element_bits ? type.text_of(bits) : text};
}

}  // namespace

double Variant::reported(std::string_view words) const {
    std::string_view log = compiled.log;
    log.remove_prefix(std::min(log.find("entry function '" + compiled.symbol + "'"), log.size()));
    log = log.substr(0, log.find('\n', log.find("Used ")));
    const std::size_t end = log.find(words);
    return end == std::string_view::npos
               ? 0
               : parse_count(split(trim(log.substr(0, end)), ' ').back()).value_or(0);
}

Variant compile_variant(const VariantSource& source, int sm) {
    Variant variant{compile_cuda(
        {opening_text() + source.text + launch_source(source), sm, source.options, source.kernel})};
    const std::string& cubin = variant.compiled.code;
    if (cubin.empty()) {
        const std::string errors = nvrtc_errors(variant.compiled.log);
        const bool may_be_hosts =
            !errors.starts_with("--") && (errors.find("is undefined") != std::string::npos ||
                                          errors.find("cannot open") != std::string::npos);
        if (errors.starts_with("--") && errors.find("is undefined") != std::string::npos) {
            throw compile_error(
                "its launch does not compile:\n" + errors +
                "\nA launch can use the file's macros and the constants outside its "
                "functions. Give any other name a value with --set NAME=VALUE.");
        }
        throw compile_error(
            "it does not compile:\n" + errors +
            (may_be_hosts ? "\nIf that is for the host, put #ifndef __CUDACC_RTC__ around it."
                          : ""));
    }
    const std::int64_t wanted = constants_in<std::int64_t>(cubin, "count").at(0);
    refuse_if(
        wanted != std::ssize(source.arguments),
        "{} takes {}, and {} given; give them in order, as in --arg '[N], [N]=0, N'", source.kernel,
        counted(wanted, "argument"),
        std::to_string(source.arguments.size()) + (source.arguments.size() == 1 ? " is" : " are"));
    const std::int64_t shared = constants_in<std::int64_t>(cubin, "shared").at(0);
    refuse_if(shared < 0 || shared > INT32_MAX, "--shared comes to {}", shared);
    variant.shape = {extents_of(cubin, "grid"), extents_of(cubin, "block"),
                     static_cast<int>(shared)};
    const auto amount = [&](const std::string& name, const std::string& text) {
        const double value = text.empty() ? missing : constants_in<double>(cubin, name).at(0);
        refuse_if(value <= 0 || std::isinf(value), "--{} comes to {}", name, value);
        return value;
    };
    variant.bytes = amount("bytes", source.bytes);
    variant.flops = amount("flops", source.flops);
    for (const std::string& text : source.arguments) {
        const std::size_t place = variant.arguments.size();
        try {
            variant.arguments.push_back(argument_of(cubin, place, text));
        } catch (const Error& error) {
            throw error.within(fmt::format("--arg {}", place + 1));
        }
    }
    return variant;
}

}  // namespace gpuprobe::snippet
