#pragma once

#include <fmt/format.h>

#include <functional>

#include "gpuprobe/error.hpp"
#include "gpuprobe/result.hpp"
#include "gpuprobe/rows.hpp"

namespace gpuprobe {

/// Chooses the rows to measure, before any kernel runs. So far they have only their axes.
class Plan {
  public:
    /// `find_device` is called at most once, and only if the rows depend on the GPU.
    Plan(const Params& given, const std::vector<Column>& columns,
         std::function<Device()> find_device);

    const Params& params;

    /// With no GPU, a typical one.
    const Device& device();

    /// The values of an axis in the grids that follow, in place of its parameter's.
    template <class T>
    void set(const PlannedAxis<T>& axis, const StoredAs<T>& values) {
        set({axis.column.name, Arity::list, values});
    }
    /// Likewise, unless the parameter is given.
    template <class T>
    void set_default(const Axis<T>& axis, const StoredAs<T>& values) {
        if (!params.has(axis)) {
            set(axis, values);
        }
    }

    /// Adds every combination of the axes' values that passes the test, the last axis changing
    /// fastest. Gives how many rows there are now. Throws `bad_input` past the limit of rows.
    std::size_t add_grid(const Formula& test = true);

    [[nodiscard]] bool has_grid() const { return has_grid_; }
    [[nodiscard]] Rows rows() { return Rows(axes_); }
    [[nodiscard]] const Table& axes() const { return axes_; }

  private:
    void set(Setting values);

    std::function<Device()> find_device_;
    std::optional<Device> device_;
    Params chosen_;
    Table axes_;
    bool has_grid_ = false;
};

/// Throws `bad_input` with that message.
template <class... Arguments>
void refuse_if(bool is_wrong, fmt::format_string<Arguments...> message, Arguments&&... arguments) {
    if (is_wrong) {
        throw bad_input(fmt::format(message, std::forward<Arguments>(arguments)...));
    }
}

/// 0, 1, ... `count` - 1. Throws `bad_input` past the limit of rows.
Integers integers_below(std::size_t count);

}  // namespace gpuprobe
