#include "core/warnings.hpp"
#include "gpuprobe/model/peaks.hpp"
#include "gpuprobe/parallel.hpp"
#include "gpuprobe/plan.hpp"
#include "gpuprobe/values.hpp"
#include "model/c_text.hpp"
#include "snippet/compile/headers.hpp"
#include "snippet/compile/machine_code.hpp"
#include "snippet/compile/nvrtc.hpp"
#include "snippet/kernel/kernel_columns.hpp"
#include "snippet/kernel/source_file.hpp"
#include "snippet/kernel/variant_timer.hpp"

namespace gpuprobe::snippet::kernel {
namespace {

constexpr int most_block_threads = 1024;

const ListParam<std::string> files("file", "CUDA C++ with a kernel", TextDomain{"a path", true},
                                   unless_given("none"), Part::sampling);
const ListParam<std::string> sources("source", "the text of each file, which is then not read",
                                     TextDomain{}, unless_given("what the file holds"),
                                     Part::sampling);
const ListParam<std::string> defines("define", "NAME=VALUES: a macro or a constant to sweep",
                                     TextDomain{}, unless_given("none"));
const ListParam<std::string> kernel_names("kernel", "as C++ names it", TextDomain{},
                                          unless_given("the file's own"));
const ListParam<std::string> argument_texts("arg", "the kernel's arguments, in order", TextDomain{},
                                            unless_given("the file's own"), Part::sampling);

Param<std::string> launch_parameter(const char* name, const char* help) {
    return {name, help, TextDomain{"constant expressions of C++"}, unless_given("the file's own"),
            Part::sampling};
}

const std::array launch_parameters{launch_parameter("grid", "X, Y and Z, in blocks"),
                                   launch_parameter("block", "likewise, in threads"),
                                   launch_parameter("shared", "the bytes of dynamic shared memory"),
                                   launch_parameter("bytes", "what a launch reads and writes"),
                                   launch_parameter("flops", "its arithmetic")};

const PlannedAxis<std::string> file_axis("file", "", "that holds the kernel");
const PlannedAxis<std::string> kernel_axis("kernel", "", "as C++ names it");

const Columns fixed_columns{kernel_axis,      l2,        time_ms,      speedup,     gb_per_s,
                            gflop_per_s,      registers, shared_bytes, spill_bytes, stack_bytes,
                            blocks_per_sm,    occupancy, outputs,      differing,   output_error,
                            first_difference, changed,   not_finite,   grid,        block,
                            arguments,        bytes,     flops,        code_bytes,  code_hash,
                            launches,         empty_ms,  pin_rate,     clock_mhz,   compiler};

template <class T>
PlannedAxis<T> macro_axis(const Macro& macro) {
    return {macro.name, "", "a macro"};
}

/// Their names, unless two are alike.
Strings file_labels(const Params& params) {
    const Strings paths = texts_of(params, files);
    Strings names;
    for (const std::string& path : paths) {
        place_in(names, fs::path(path).filename());
    }
    return names.size() == paths.size() ? names : paths;
}

/// One file gives no axis, so that results of two files can be compared.
Columns swept_axes(const Params& params) {
    Columns axes = texts_of(params, files).size() > 1 ? Columns{file_axis} : Columns{};
    for (const Macro& macro : macros_of(texts_of(params, defines))) {
        refuse_if(contains(each(fixed_columns.all, &Column::name), macro.name) ||
                      contains(Strings{file_axis, reason_column}, macro.name),
                  "--set {}: a column has that name; a macro needs another, and a flag such as "
                  "--block 256 describes the launch",
                  macro.name);
        axes.all.push_back(macro.numbers().empty() ? macro_axis<std::string>(macro).column
                                                   : macro_axis<std::int64_t>(macro).column);
    }
    return axes;
}

Strings compiler_options_for(const Params& params, const std::string& path) {
    Strings options = texts_of(params, compiler_options);
    options.insert(options.begin(), "-I" + fs::path(path).parent_path().string());
    return options;
}

/// A misspelt name would time the same code again and again.
void refuse_unused_macros(const Params& params, const Strings& paths, const Strings& texts) {
    std::string all = join(texts, "\n");
    for (std::size_t i = 0; i < paths.size(); ++i) {
        const std::optional<std::string> headers =
            included_text(texts[i], compiler_options_for(params, paths[i]));
        if (!headers) {
            return;
        }
        all += "\n" + *headers;
    }
    for (const Setting& setting : params.settings) {
        const auto* words = std::get_if<Strings>(&setting.values);
        all += words != nullptr && setting.name != defines.name ? "\n" + join(*words, "\n") : "";
    }
    const std::vector<Macro> macros = macros_of(texts_of(params, defines));
    for (const Macro& macro : macros) {
        all += "\n" + join(macro.values, "\n");
    }
    for (const Macro& macro : macros) {
        refuse_if(find_word(all, macro.name) == std::string::npos,
                  "--set {}: neither the code nor its launch has that name", macro.name);
    }
}

Strings read_sources(const Params& params) {
    Strings paths;
    refuse_if(!params.has(files), "give a file, as in: gpuprobe time transpose.cu");
    for (const std::string& path : params[files]) {
        place_in(paths, fs::absolute(path).lexically_normal());
    }
    refuse_if(paths.size() < params[files].size(), "a file is given twice");
    const Strings texts = params.has(sources) ? params[sources] : each(params[files], read_source);
    refuse_if(texts.size() != paths.size(), "source has a text for each file");
    refuse_unused_macros(params, paths, texts);
    return {"file=" + joined_texts(paths), "source=" + joined_texts(texts)};
}

Strings kernels_to_time(const Params& params, const CudaFile& file) {
    const std::optional<std::string> given =
        params.has(kernel_names) ? join(params[kernel_names], ",") : file.setting("kernel");
    Strings names;
    if (given) {
        for (const std::string& name : split_outside(*given, "(<")) {
            refuse_if(name.empty(), "a kernel's name is empty");
            place_in(names, name);
        }
        return names;
    }
    constexpr std::size_t most_named = 20;
    for (const CudaFile::Kernel& one : file.kernels() | std::views::take(most_named)) {
        place_in(names, one.name + (one.is_template ? "<...>" : ""));
    }
    refuse_if(names.empty(), "no __global__ function is seen in it; name one with --kernel");
    refuse_if(names.size() > 1, "choose with --kernel among {}{}", join(names, ", "),
              file.kernels().size() > most_named ? " and others" : "");
    refuse_if(file.kernels().front().is_template,
              "its kernel is a template; give the arguments with --kernel '{}'", names.front());
    return names;
}

/// As the flag gives it, or else the file; or empty.
std::string launch_text(const Params& params, const CudaFile& file, const std::string& name,
                        const std::string& key) {
    return params.find(key) != nullptr ? join(params.values<Strings>(key), ",")
                                       : file.setting(key, name).value_or("");
}

void plan_variants(Plan& plan) {
    const Params& params = plan.params;
    const Strings labels = file_labels(params);
    refuse_if(labels.empty() || texts_of(params, sources).size() != labels.size(),
              "source has a text for each file");
    tolerance_of(params);
    std::size_t combinations = 1;
    for (const Macro& macro : macros_of(texts_of(params, defines))) {
        combinations = std::min(combinations * macro.values.size(), most_rows);
        if (const Integers numbers = macro.numbers(); numbers.empty()) {
            plan.set(macro_axis<std::string>(macro), macro.values);
        } else {
            plan.set(macro_axis<std::int64_t>(macro), numbers);
        }
    }
    std::size_t variants = 0;
    for (std::size_t i = 0; i < labels.size(); ++i) {
        try {
            const CudaFile file(params.values<Strings>(sources.name)[i]);
            const Strings names = kernels_to_time(params, file);
            for (const char* key : {"grid", "block"}) {
                refuse_if(launch_text(params, file, names.front(), key).empty(),
                          "say how {} is launched: give --grid, --block and --arg, or write "
                          "comments such as // gpuprobe: {} = 256",
                          names.front(), key);
            }
            variants += combinations * names.size();
            refuse_if(variants > most_variants, "the variants are past the limit of {}",
                      count_text(most_variants));
            plan.set(kernel_axis, names);
        } catch (const Error& error) {
            throw error.within(labels[i]);
        }
        plan.set(file_axis, {labels[i]});
        plan.add_grid();
    }
}

Variant variant_for(const Params& params, const std::vector<CudaFile>& all_files, Row row, int sm) {
    const Strings labels = file_labels(params);
    const auto place =
        labels.size() > 1 ? std::ranges::find(labels, row[file_axis]) - labels.begin() : 0;
    const CudaFile& file = all_files.at(place);
    const Definitions definitions =
        each(macros_of(texts_of(params, defines)), [&](const Macro& macro) {
            return std::pair(macro.name,
                             macro.numbers().empty()
                                 ? row[macro_axis<std::string>(macro)]
                                 : std::to_string(row[macro_axis<std::int64_t>(macro)]));
        });
    const auto text =
        std::bind_front(launch_text, std::cref(params), std::cref(file), row[kernel_axis]);
    Variant variant = compile_variant(
        {.text = file.device_text(definitions, labels.at(place)),
         .kernel = row[kernel_axis],
         .grid = text("grid"),
         .block = text("block"),
         .shared = text("shared").empty() ? "0" : text("shared"),
         .arguments = text("arg").empty() ? Strings{} : split_outside(text("arg"), "([{"),
         .bytes = text("bytes"),
         .flops = text("flops"),
         .options = compiler_options_for(params, params[files].at(place))},
        sm);
    for (const auto& [name, value] : definitions) {
        refuse_if(
            variant.compiled.log.find("redefinition of macro \"" + name + "\"") !=
                std::string::npos,
            "a header defines {0} again, so --set would change nothing; put #ifndef {0} around it",
            name);
    }
    return variant;
}

void describe(Row row, const Variant& variant) {
    const auto extents_text = [](const std::array<unsigned, 3>& extents) {
        std::string text = fmt::format("{}x{}x{}", extents[0], extents[1], extents[2]);
        while (text.ends_with("x1")) {
            text.resize(text.size() - 2);
        }
        return text;
    };
    const std::string_view code = code_of(variant.compiled.code, variant.compiled.symbol);
    row.set(registers, variant.reported(" registers"));
    row.set(shared_bytes, variant.reported(" bytes smem") + variant.shape.shared_bytes);
    row.set(spill_bytes, variant.reported(" bytes spill stores"));
    row.set(stack_bytes, variant.reported(" bytes stack frame"));
    row.set(grid, extents_text(variant.shape.grid));
    row.set(block, extents_text(variant.shape.block));
    row.set(arguments, join(each(variant.arguments, &Argument::text), ", "));
    row.set(bytes, variant.bytes);
    row.set(flops, variant.flops);
    row.set(code_bytes, code.size());
    row.set(code_hash, fmt::format("{:016x}", std::hash<std::string_view>{}(code)));
    row.set(compiler, nvrtc_name());
    if (variant.shape.threads() > most_block_threads) {
        row.admit(fmt::format("its block of {} has more than {} threads", row[block],
                              most_block_threads));
    }
}

/// One for each run of rows that differ only in the state of L2.
std::vector<Variant> compile_rows(const Params& params, const Rows& rows, int sm) {
    const std::size_t states = params[l2].size();
    std::vector<Variant> variants(rows.size() / states);
    const std::vector<CudaFile> all_files =
        each(params[sources], [](const std::string& text) { return CudaFile(text); });
    nvrtc_name();  // so that its absence is not blamed on a variant
    parallel_for(variants.size(), 1, [&](std::size_t i) {
        try {
            variants[i] = variant_for(params, all_files, rows[i * states], sm);
        } catch (const Error& error) {
            Strings axes = naming_axes(params);
            std::erase(axes, l2.name);
            throw variants.size() > 1 ? error.within(rows[i * states].name(axes)) : error;
        }
    });
    for (const Row row : rows) {
        describe(row, variants[row.index() / states]);
    }
    return variants;
}

void measure(Bench& bench) {
    const std::vector<Variant> variants =
        compile_rows(bench.params, bench.rows, sm_version(bench.device()));
    time_variants(bench, [&](Row row) -> const Variant& {
        return variants.at(row.index() / bench.params[l2].size());
    });
}

void compile_alone(const Params& params, const Rows& rows, int sm) {
    compile_rows(params, rows, sm);
    const Strings axes = naming_axes(params);
    for (const Rows& same : alike_in_code(rows)) {
        warn(same[0].name(axes) + " and " + same[1].name(axes) +
             " compile to the same machine code");
    }
}

View view_of(const Params& params) {
    Strings listed = naming_axes(params);
    listed.insert(listed.end(), {time_ms, time_ms.spread, speedup, outputs, gb_per_s, gflop_per_s,
                                 registers, shared_bytes, occupancy});
    Strings tabulated = listed;
    tabulated.insert(tabulated.end(), {spill_bytes, blocks_per_sm, grid, block, reason_column});
    return {.charts = {bars(time_ms), bars(gb_per_s), bars(gflop_per_s)},
            .listed = listed,
            .decimals = 4,
            .tabulated = tabulated};
}

const Probe& registered = register_probe({
    .name = "kernel",
    .family = "time",
    .question = "How long does each variant of this kernel take, and do they give the same output?",
    .reading = "Every launch starts from the same buffers. A variant is faster only if it wins by "
               "more than the spreads, and is a cure only if its output agrees.",
    .columns = fixed_columns,
    .parameters = {files, defines, kernel_names, launch_parameters[0], launch_parameters[1],
                   launch_parameters[2], argument_texts, launch_parameters[3], launch_parameters[4],
                   l2, compiler_options, repeats, tolerance, launch_timeout, sources},
    .takes_code = true,
    .axes_for = swept_axes,
    .read_inputs = read_sources,
    .plan = plan_variants,
    .measure = measure,
    .compile = compile_alone,
    .analyse = analyse,
    .view_for = view_of,
});

}  // namespace

double tolerance_of(const Params& params) {
    if (!params.has(tolerance) || canonical(params[tolerance]) == "off") {
        return params.has(tolerance) ? HUGE_VAL : missing;
    }
    try {
        const std::string text = params[tolerance];
        const bool is_percent = text.ends_with('%');
        const double share = parse_number(text.substr(0, text.size() - (is_percent ? 1 : 0)));
        refuse_if(share < 0, "it is below 0");
        return is_percent ? share / 100 : share;
    } catch (const Error& error) {
        throw error.within(tolerance.name);
    }
}

Strings naming_axes(const Params& params) {
    Strings axes = texts_of(params, files).size() > 1 ? Strings{file_axis} : Strings{};
    for (const Macro& macro : macros_of(texts_of(params, defines))) {
        if (macro.values.size() > 1) {
            axes.push_back(macro.name);
        }
    }
    const auto has_several = [&](const std::string& text) {
        return kernels_to_time(params, CudaFile(text)).size() > 1;
    };
    if (axes.empty() || std::ranges::any_of(texts_of(params, sources), has_several)) {
        axes.push_back(kernel_axis);
    }
    if (params[l2].size() > 1) {
        axes.push_back(l2.name);
    }
    return axes;
}

}  // namespace gpuprobe::snippet::kernel

const gpuprobe::Probe& gpuprobe::snippet::kernel_probe() {
    return kernel::registered;
}
