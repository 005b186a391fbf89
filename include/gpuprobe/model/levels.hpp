#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

/// The plateaus of a curve that rises in steps, such as latency against a working set's size.
namespace gpuprobe {

struct CurvePoint {
    double x = 0;
    double y = 0;
};

/// The curve leaves a level between two neighbouring points.
struct Edge {
    double last_on = 0;
    double first_off = 0;

    /// Their geometric mean.
    [[nodiscard]] double estimate() const;
};

struct Level {
    double value = 0;  ///< the median of its points
    double first_x = 0;
    double last_x = 0;
    /// Where it has risen a tenth of the way to what follows. None if nothing higher does.
    std::optional<Edge> edge{};
};

struct Levels {
    std::vector<Level> levels;
    /// The relative standard deviation of a point, judged by its neighbours.
    double noise = 0;
};

/// Parts the points into plateaus and the ramps between them, by least penalised squares on
/// logarithmic axes; it is not told how many there are. Levels differ by the share `least_step` or
/// more, and by more than the noise. Both x and y are above 0, and x rises.
Levels find_levels(std::span<const CurvePoint> points, double least_step);

}  // namespace gpuprobe
