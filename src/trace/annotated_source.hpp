#pragma once

#include "trace/trace.hpp"

namespace gpuprobe {

/// For the report: each kernel's source lines with what their accesses cost. The lines between them
/// are there if the file is on this machine and still has the traced lines.
std::string annotated_source_html(const Trace& trace);

}  // namespace gpuprobe
