#include <bit>
#include <random>
#include <set>

#include "gpuprobe/model/expression.hpp"
#include "gpuprobe/text.hpp"
#include "tests/support/tiles.hpp"

// The search against trying everything, with none of its short cuts.
namespace gpuprobe::test {
namespace {

using std::to_string;
using Indices = std::vector<int>;

constexpr double unsound = HUGE_VAL;

/// The weighted wavefronts, or `unsound` if an access is torn or misaligned.
double cost_of(const LayoutTask& task, const Indices& indices, std::int64_t extra_bytes) {
    const auto index_of = [&](int offset) {
        const int stage = offset / task.tile.elements();
        return stage * task.tile.stage_elements(extra_bytes) +
               indices[offset % task.tile.elements()];
    };
    const int element_bytes = task.tile.element_bytes;
    double total = 0;
    for (const TileAccess& one : task.accesses) {
        const int width = one.access.width_bytes;
        for (const TileStep& step : one.steps) {
            Lanes lanes = step.offsets;
            for (std::int32_t& offset : lanes) {
                if (offset == idle_lane) {
                    continue;
                }
                for (int next = 0; next * element_bytes < width; ++next) {
                    if (index_of(offset + next) != index_of(offset) + next ||
                        index_of(offset) * element_bytes % width != 0) {
                        return unsound;
                    }
                }
                offset = index_of(offset) * element_bytes + step.byte;
            }
            total += one.weight * bank_cost(one.access, lanes).wavefronts();
        }
    }
    return total;
}

int bits_below(int count) {
    return static_cast<int>(std::bit_width(static_cast<unsigned>(count - 1)));
}

/// The least (wavefronts, extra bytes) of all the layouts that the manual says are searched.
class BruteForce {
  public:
    explicit BruteForce(const LayoutTask& task) : task_(&task), tile_(task.tile) {
        const int line = 128 / tile_.unit_bytes();
        const int word = std::max(4 / tile_.unit_bytes(), 1);
        pad(tile_.cols, 1);
        for (int count = 1; count <= 32; ++count) {
            pad(count * tile_.cols, word);
            pad(count * line, word);
        }
        for (int period = word; period < tile_.elements(); period *= 2) {
            pad(period, word);
        }
        swizzle_as_cute();
        reorder(line);
        try_every_xor(tile_.cols, std::min(tile_.cols & -tile_.cols, line), word);
        try_every_xor(line, line, word);
    }

    [[nodiscard]] std::pair<double, std::int64_t> best() const { return best_; }

  private:
    template <class Map>
    void consider(Map index_of, int allocated = 0) {
        Indices indices(tile_.elements());
        for (int offset = 0; offset < tile_.elements(); ++offset) {
            indices[offset] = index_of(offset);
            allocated = std::max(allocated, indices[offset] + 1);
        }
        const std::int64_t extra =
            std::int64_t{allocated - tile_.elements()} * tile_.element_bytes * tile_.stages;
        if (extra <= task_->most.extra_bytes) {
            best_ = std::min(best_, {cost_of(*task_, indices, extra), extra});
        }
    }

    void pad(int period, int step) {
        for (int pad = 0; pad * tile_.unit_bytes() <= 160; pad += step) {
            const auto index_of = [&](int offset) { return offset + pad * (offset / period); };
            consider(index_of, index_of(tile_.elements()));
        }
    }

    void reorder(int line) {
        const int cols = tile_.cols;
        for (int pitch = tile_.rows; pitch < tile_.rows + line; ++pitch) {
            consider([&](int offset) { return offset % cols * pitch + offset / cols; },
                     pitch * cols);
        }
        for (const int every : {1, 2, 4, 8, 16}) {
            for (int shift = 0; shift < line; ++shift) {
                consider([&](int offset) {
                    return offset / cols * cols + (offset + offset / cols / every * shift) % cols;
                });
            }
        }
    }

    void swizzle_as_cute() {
        const int all = bits_below(tile_.elements());
        for (int bits = 1; bits < all; ++bits) {
            for (int base = 0; base < all; ++base) {
                for (int shift = bits; base + shift + bits <= all; ++shift) {
                    const int mask = ((1 << bits) - 1) << base;
                    consider([&](int offset) { return offset ^ (offset >> shift & mask); });
                }
            }
        }
    }

    /// Each bit of offset / `divisor` flips any multiple of `word` below `block`.
    void try_every_xor(int divisor, int block, int word) {
        const int sources = bits_below((tile_.elements() + divisor - 1) / divisor);
        const int targets = std::max(bits_below(block) - bits_below(word), 0);
        for (int matrix = 0; matrix < 1 << (sources * targets); ++matrix) {
            consider([&](int offset) {
                int flips = 0;
                for (int source = 0; source < sources; ++source) {
                    flips ^= (offset / divisor >> source & 1) * (matrix >> source * targets);
                }
                return offset ^ (flips & ((1 << targets) - 1)) * word;
            });
        }
    }

    const LayoutTask* task_;
    Tile tile_;
    std::pair<double, std::int64_t> best_{unsound, 0};
};

class RandomTasks {
  public:
    /// At most 2^12 matrices of either kind, and mostly enough bytes to have conflicts.
    LayoutTask next() {
        const std::vector<Tile> tiles{
            {4, 32, 4},  {8, 16, 4},  {16, 8, 4},  {8, 16, 8},    {16, 8, 16},   {4, 128, 1},
            {8, 32, 2},  {7, 12, 4},  {5, 24, 4},  {3, 40, 4},    {13, 6, 8},    {11, 10, 16},
            {15, 7, 4},  {9, 48, 1},  {10, 20, 2}, {21, 22, 1},   {2, 64, 4},    {30, 4, 4},
            {8, 16, 12}, {7, 10, 24}, {9, 4, 32},  {8, 16, 4, 2}, {5, 24, 4, 3}, {8, 32, 2, 2}};
        const Tile tile = tiles[below(static_cast<int>(tiles.size()))];
        Strings accesses(1 + below(3));
        std::ranges::generate(accesses, [&] { return access(tile); });
        text_ = to_string(tile.rows) + "x" + to_string(tile.cols) + " of " +
                to_string(tile.element_bytes) + ": " + join(accesses, " ; ");
        return below(3) == 0
                   ? tile_task(tile, accesses, {{"max_extra_bytes", to_string(below(3) * 32)}})
                   : tile_task(tile, accesses);
    }

    [[nodiscard]] const std::string& text() const { return text_; }

  private:
    int below(int limit) { return static_cast<int>(random_() % static_cast<unsigned>(limit)); }

    std::string coordinate(int size) {
        const std::string lane = "(lane >> " + to_string(below(4)) + ")";
        const Strings forms{lane,
                            lane + " * " + to_string(below(9)) + " + i",
                            "i",
                            "i * 4",
                            lane + " ^ i * 3",
                            "lane * lane * " + to_string(1 + below(99)) + " / 7"};
        return "(" + forms[below(6)] + ") % " + to_string(size);
    }

    std::string access(const Tile& tile) {
        int width = below(2) == 0 ? tile.element_bytes : 1 << below(5);
        width = tile.element_bytes > 16 || tile.element_bytes == 12 ? tile.element_bytes : width;
        while (tile.row_bytes() % width != 0) {
            width /= 2;
        }
        const int length = std::max(width / tile.element_bytes, 1);
        const Strings ops{"load",     "store",    "cp.async",    "atomic",
                          "ldmatrix", "stmatrix", "ldmatrix.x2", "stmatrix.x1.trans"};
        const int op = below(width == 16 ? 8 : 2 + 2 * static_cast<int>(width == 4 || width == 8));
        const Strings actives{"1", "1", "lane < 13", "lane % 3 != 1"};
        const std::string row = coordinate(tile.rows);
        const std::string col = coordinate(tile.cols / length) + " * " + to_string(length);
        const std::string steps = to_string(1 + below(3));
        const std::string weight = to_string(0.25 * (1 + below(8)));
        return ops[op == 3 && width == 16 ? 0 : op] + ",stage=(i + lane / " +
               to_string(tile.elements() % tile.bank_period() == 0 ? 12 : 32) + ") % " +
               to_string(tile.stages) + ",width=" + to_string(width) + ",row=" + row +
               ",col=" + col + ",steps=" + steps + ",weight=" + weight +
               ",active=" + actives[op < 4 ? below(4) : 0];
    }

    std::mt19937 random_{5};
    std::string text_;
};

void expect_sound(const LayoutTask& task, const Candidate& candidate) {
    const Tile& tile = task.tile;
    const Expression index(candidate.layout.index, row_and_col);
    Indices indices(tile.elements());
    for (int offset = 0; offset < tile.elements(); ++offset) {
        indices[offset] = static_cast<int>(index.at({offset / tile.cols, offset % tile.cols}));
    }
    const std::set distinct(indices.begin(), indices.end());
    EXPECT_EQ(distinct.size(), indices.size());
    EXPECT_GE(*distinct.begin(), 0);
    EXPECT_LT(*distinct.rbegin(), tile.stage_elements(candidate.layout.extra_bytes));
    EXPECT_LE(candidate.layout.extra_bytes, task.most.extra_bytes);
    EXPECT_EQ(cost_of(task, indices, candidate.layout.extra_bytes), candidate.wavefronts())
        << candidate.layout.index;
}

TEST(LayoutSearch, FindsWhatBruteForceFinds) {
    RandomTasks tasks;
    std::map<Family, int> winners;
    int short_of_bound = 0;
    for (int trial = 0; trial < 600 && !HasFailure(); ++trial) {
        const Advice advice = advise(tasks.next());
        SCOPED_TRACE(tasks.text());
        const auto rank = [](const Candidate& one) {
            return std::tuple(one.wavefronts(), one.layout.extra_bytes, one.layout.operations);
        };
        for (const Candidate& candidate : advice.candidates) {
            expect_sound(advice.task, candidate);
        }
        const Candidate& best = advice.best();
        EXPECT_TRUE(std::ranges::is_sorted(advice.candidates, {}, rank));
        EXPECT_EQ(std::pair(best.wavefronts(), best.layout.extra_bytes),
                  BruteForce(advice.task).best())
            << best.layout.index;
        EXPECT_TRUE(advice.exhaustive);
        EXPECT_GE(best.wavefronts(), advice.ideal_wavefronts());
        ++winners[best.layout.family];
        short_of_bound += best.reaches_bound() ? 0 : 1;
    }
    // The trials are worth something only if every family wins some, and some cannot be cured.
    EXPECT_EQ(winners.size(), 7);
    EXPECT_GT(short_of_bound, 10);
}

}  // namespace
}  // namespace gpuprobe::test
