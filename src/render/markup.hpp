#pragma once

#include <string>

namespace gpuprobe {

/// Any bytes as text that XML and HTML take for nothing more, in an element or in an attribute.
std::string xml_text(const std::string& raw);

}  // namespace gpuprobe
