#include "runner/unfinished.hpp"

#include "io/result_writer.hpp"
#include "io/spec_file.hpp"
#include "runner/provenance.hpp"

namespace gpuprobe {

Unfinished Unfinished::starting(const Job& job, int device_index) {
    const Environment here = current_environment();
    return {job.name,
            job.probe->name,
            job.params,
            here.host,
            device_index,
            here.time,
            Error(Exit::inconclusive, "unfinished", "it was stopped, or is still running")};
}

Unfinished Unfinished::read(const fs::path& path) {
    const JsonNode node = JsonNode::parse(read_text(path));
    node.require_schema("gpuprobe.unfinished");
    const Spec spec = spec_from(node);
    const std::int64_t code = node.integer("exit_code");
    if (code < static_cast<int>(Exit::failed) || code > static_cast<int>(Exit::inconclusive)) {
        throw node.error("exit_code must be from 1 to 5");
    }
    return {spec.name,
            spec.probe->name,
            resolve_params(spec.probe->parameters, spec.assignments),
            node.text("host"),
            static_cast<int>(node.integer("device_index")),
            node.text("time"),
            Error(static_cast<Exit>(code), node.text("cause"), node.text("message"))};
}

fs::path Unfinished::path_in(const fs::path& folder) const {
    const Json identity = Json::array({probe, params_json(params), host, device_index});
    return folder / (name + "." + digest(identity.text()) + unfinished_extension);
}

void Unfinished::write_in(const fs::path& folder) const {
    write_whole(path_in(folder), Json::document({{"schema", "gpuprobe.unfinished/1"},
                                                 {"name", name},
                                                 {"probe", probe},
                                                 {"params", params_json(params)},
                                                 {"host", host},
                                                 {"device_index", device_index},
                                                 {"time", time},
                                                 {"exit_code", static_cast<int>(error.code())},
                                                 {"cause", error.cause()},
                                                 {"message", error.what()}}));
}

bool Unfinished::outdates(const Result& result, const fs::path& path) const {
    const Environment& made = result.environment;
    return result.probe == probe && result.params == params && made.host == host &&
           (!made.device || made.device->index == device_index) && made.time <= time &&
           path.filename().string().starts_with(name);
}

}  // namespace gpuprobe
