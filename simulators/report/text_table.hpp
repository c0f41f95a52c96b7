#pragma once

#include "simulators/study/results.hpp"

namespace riskcurve {

/// Part of the risk table for people to read: a row for each point and a column for each rule, rounded to the se.
struct TextTable {
  std::string caption;
  std::vector<std::vector<std::string>> rows;  // the first is the header
};

struct TextTables {
  std::vector<TextTable> tables;
  std::size_t left_out = 0;
};

/// One for each cell, loss and measure, up to `most_tables`. Past `most_points`, evenly spaced points are kept.
TextTables text_tables(const Results& results, std::size_t most_tables, std::size_t most_points);

std::string to_plain(const TextTable& table);
std::string to_markdown(const TextTable& table);
std::string to_latex(const TextTable& table);
std::string to_html(const TextTable& table);

}  // namespace riskcurve
