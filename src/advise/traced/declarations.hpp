#pragma once

#include <set>

#include "advise/traced/constants.hpp"
#include "advise/traced/kernel_source.hpp"

namespace gpuprobe {

/// The arrays that a line with `__shared__` declares.
std::vector<Declaration> shared_declarations(const CodeLine& line, const Constants& constants);

/// Adds a function's lines to a source, with its shared arrays and its pointers into them.
class FunctionReader {
  public:
    /// `outer` are those that were declared outside any function.
    FunctionReader(std::vector<Declaration> outer, KernelSource& source);

    void add(CodeLine line, const Constants& constants);
    void finish();

  private:
    void add_assignment(const CodeLine& line, std::size_t equals, const Constants& constants);

    KernelSource* source_;
    std::vector<Declaration> own_;
    std::set<std::string> varying_{"threadIdx", "blockIdx"};
};

}  // namespace gpuprobe
