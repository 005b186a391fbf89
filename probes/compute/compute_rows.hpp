#pragma once

#include "probes/common/figures.hpp"

/// Parameters, columns and checks that the compute probes share.
namespace gpuprobe {

Parameter heat_parameter();

/// Appends STEM_per_cycle_per_sm and its spread.
void add_per_cycle(std::vector<Column>& columns, const std::string& stem, std::string help,
                   double relative_tolerance, bool by_events = false);
/// Appends `tflops` and its spread.
void add_tflops(std::vector<Column>& columns, std::string help, bool by_events);
Column clock_column();

/// Stores a measured figure, and its spread as that share of it.
void store_figure(Table& table, const std::string& column, std::size_t row, double figure,
                  double spread_share);

/// A row's reason if the GPU is older than `least_sm`, such as 80; otherwise nothing.
std::string needs_sm(const Device& device, int least_sm);
/// Likewise if it is not the one architecture with wgmma, or if a block cannot have that much.
std::string needs_wgmma(const Device& device);
std::string needs_shared(const Device& device, std::int64_t bytes);

/// Of those rows, the one with the highest figure above 0.
std::optional<std::size_t> best_row(const Table& table, const RowIndices& rows,
                                    const std::string& column);

/// The range of the rows' clocks, if any has one.
void note_clocks(std::vector<Finding>& findings, const Table& table);

/// A plan with those rows, each of which gives every axis.
Table table_of(const std::vector<Column>& columns, const std::vector<Record>& rows);

}  // namespace gpuprobe
