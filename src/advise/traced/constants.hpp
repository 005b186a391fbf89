#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpuprobe/params.hpp"

namespace gpuprobe {

/// The macros, constants and template arguments that are in scope, as a file is read line by line.
/// One that the compiler's command line may have changed is not known.
class Constants {
  public:
    /// A line without comments.
    void read(std::string_view code);

    /// `head` is what stands before a kernel's body, and `name` has its template's arguments.
    void bind_template(std::string_view head, const std::string& name);

    [[nodiscard]] std::optional<std::int64_t> value_of(std::string_view expression) const;
    /// A template's argument, or else the name itself.
    [[nodiscard]] std::string type_named(const std::string& name) const;

  private:
    void define(const std::string& name, std::string_view expression);

    /// By the depth of braces. An empty text hides an outer one.
    std::vector<std::map<std::string, std::string>> scopes_{1};
    std::map<std::string, std::string> arguments_;
    std::set<std::string> tested_;  ///< by #if and its kin
};

}  // namespace gpuprobe
