#include "simulators/store/tables.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstring>

#include "core/numerics/errors.hpp"
#include "core/numerics/panels.hpp"
#include "simulators/store/run_record.hpp"
#include "simulators/study/parallel.hpp"
#include "simulators/study/sheet.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve {
namespace {

constexpr std::size_t kNpyHeader = 128;

/// NumPy's format 1.0: a row for each row of the table, padded with NaN.
std::string batches_npy(const std::vector<Row>& rows) {
  std::size_t width = 0;
  for (const Row& row : rows) width = std::max(width, row.batches.size());
  const std::string shape =
      fmt::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({}, {}), }}", rows.size(), width);
  std::string bytes = std::string("\x93NUMPY\x01\x00\x76\x00", 10) + fmt::format("{:<117}\n", shape);
  bytes.reserve(kNpyHeader + rows.size() * width * sizeof(double));
  std::vector<double> padded_row;
  for (const Row& row : rows) {
    padded_row = row.batches;
    padded_row.resize(width, kNaN);
    bytes.append(reinterpret_cast<const char*>(padded_row.data()), width * sizeof(double));
  }
  return bytes;
}

Row row_of(const Sheet& sheet, std::size_t r, std::size_t first, std::size_t cell) {
  const auto text = [&](std::size_t c) { return std::string(without_guard(sheet.cell(r, first + c))); };
  const auto number = [&](std::size_t c) { return parse_number(sheet.cell(r, first + c)).value_or(kNaN); };
  const auto measure = static_cast<Measure>(std::ranges::find(kMeasureNames, text(4)) - kMeasureNames.begin());
  return {{number(5), number(6), number(9), static_cast<std::int64_t>(number(7))},
          cell,
          static_cast<std::int64_t>(number(0)) - 1,
          number(1),
          text(2),
          text(3),
          measure,
          text(8)};
}

}  // namespace

Files table_files(const Results& results) {
  Files files;
  const std::array contents{&files["batches.npy"], &files["risk.csv"]};
  for_each_index(2,
                 [&](std::size_t i) { *contents[i] = i == 0 ? batches_npy(results.rows) : to_csv(results.frame()); });
  return files;
}

void update_table(const std::filesystem::path& file, const Results& results) {
  const std::filesystem::path target = std::filesystem::weakly_canonical(std::filesystem::absolute(file));
  std::filesystem::create_directories(target.parent_path());
  write_whole(target, to_csv(results.frame()), fmt::format("{}.{}.partial", target.string(), getpid()), true);
}

Results load_results(const std::filesystem::path& folder) {
  RunRecord record = read_record(folder);
  if (record.shard.count > 1)
    throw InputError(folder.string() + ": is one shard of a run; join them all with `riskcurve merge`");
  const auto verified = [&](const std::string& name) {
    std::string bytes = read_bytes(folder / name, kNoLimit);
    if (!record.hashes.contains(name) || content_hash(bytes) != record.hashes.at(name)) {
      throw InputError((folder / name).string() +
                       ": has been changed since the run; move it away and give the run's command again, which reuses "
                       "the saved work");
    }
    return bytes;
  };
  std::optional<Sheet> table;
  std::string batches;
  for_each_index(2, [&](std::size_t file) {
    if (file == 0) table.emplace((folder / "risk.csv").string(), verified("risk.csv"));
    if (file == 1) batches = verified("batches.npy");
  });
  const Sheet& sheet = table.value();
  Results results = std::move(record.outline);
  for (std::size_t cell = 0; cell < results.cells.size(); ++cell) {
    if (record.rows_of_cell[cell] >= sheet.rows() - results.rows.size())
      throw InputError((folder / "run.json").string() + ": counts more rows than risk.csv has");
    results.rows.resize(results.rows.size() + record.rows_of_cell[cell], Row{{}, cell});
  }
  const std::size_t width = (batches.size() - kNpyHeader) / sizeof(double) / (sheet.rows() - 1);
  for_each_task(
      std::ssize(results.rows),
      [&](Index r) {
        Row& row = results.rows[r];
        row = row_of(sheet, r + 1, results.swept_keys.size(), row.cell);
        row.batches.resize(width);
        if (width > 0)
          std::memcpy(row.batches.data(), batches.data() + kNpyHeader + r * width * sizeof(double),
                      width * sizeof(double));
        std::erase_if(row.batches, [](double value) { return std::isnan(value); });
      },
      kPanel);
  return results;
}

}  // namespace riskcurve
