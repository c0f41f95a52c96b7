#include "simulators/analysis/observations.hpp"

#include <fmt/format.h>

#include "core/numerics/dense.hpp"
#include "core/numerics/errors.hpp"
#include "simulators/study/columns.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve {
namespace {

const Value* model_key(const Study& study, const std::string& key) {
  return study.tree().find("model") ? study.tree().find("model")->find(key) : nullptr;
}

bool model_is(const Study& study, const std::string& kind) {
  const Value* value = model_key(study, "kind");
  return value && value->text() && *value->text() == kind;
}

/// The columns of named files that give the model's variances.
std::vector<std::string> variance_columns(const Study& study) {
  const Value* source = model_key(study, "covariance");
  if (source && source->find("sd")) source = source->find("sd");
  const Value* column = source ? source->find("column") : nullptr;
  return column && column->text() ? std::vector{*column->text()} : std::vector<std::string>();
}

Data read_areas(const Study& study, const std::filesystem::path& file, const Sheet& sheet, const std::string& column,
                const std::string& label) {
  const NamedColumns table(sheet, column);
  const std::size_t value_column = table.require(column), label_column = label.empty() ? 0 : table.require(label);
  const std::vector<std::string> variances = variance_columns(study);
  const auto variance_column = variances.empty() ? std::nullopt : table.find(variances.front());
  Data data{sheet.name()};
  std::vector<double> values;
  std::set<std::size_t> unobserved;
  for (const std::size_t r : table.rows()) {
    // A blank beside a standard error is a slip, and is refused.
    const bool absent =
        variance_column && is_missing(sheet.cell(r, value_column)) && is_missing(sheet.cell(r, *variance_column));
    if (absent) unobserved.insert(r);
    if (!absent) values.push_back(sheet.number(r, value_column, column));
    if (absent || !label.empty())
      (absent ? data.unobserved_names : data.row_names)
          .emplace_back(label.empty() ? "" : without_guard(sheet.cell(r, label_column)));
  }
  if (values.empty()) throw InputError(fmt::format("{}: the column `{}` has no numbers", sheet.name(), column));
  data.values = Eigen::Map<const Vector>(values.data(), std::ssize(values));
  study.inputs().hold_out(file, std::move(unobserved));
  return data;
}

/// The mean, and the A for which (sample covariance)/n = (LA)(LA)ᵗ.
void summarise_sample(const Model& model, const Data& data, Observations& out) {
  const Index p = model.length(), n = static_cast<Index>(model.df()) + 1;
  if (data.values.rows() != n || data.values.cols() != p) {
    throw InputError(
        fmt::format("{}: needs the n = {} raw observations, with p = {} numbers in each row, and has {} rows of {}",
                    data.name, n, p, data.values.rows(), data.values.cols()));
  }
  out.x = data.values.colwise().mean();
  const Matrix white = model.whiten().times((data.values.rowwise() - out.x.row(0)).transpose()).transpose();
  if (!has_full_column_rank(white))
    throw InputError(data.name +
                     ": the sample covariance is singular: one column is constant, or a combination of the others");
  const Matrix upper = thin_qr(white).r / std::sqrt(static_cast<double>(n * (n - 1)));
  out.wishart.resize(1, wishart_column(p, 0));
  for (Index i = 0; i < p; ++i)
    out.wishart.row(0).segment(wishart_column(i, 0), i + 1) = upper.col(i).head(i + 1).transpose();
}

}  // namespace

Data read_data(const Study& study, const std::filesystem::path& file, const std::string& column,
               const std::string& label) {
  const Sheet sheet(file.string(), read_text(file, kMaxDataBytes));
  if (!column.empty()) return read_areas(study, file, sheet, column, label);
  if (!label.empty()) throw InputError("--label goes with --column, which names the column of observations");
  const Value* p = model_key(study, "p");
  NumberBlock block(
      sheet, p && p->is_number() ? std::optional(static_cast<Index>(std::clamp(p->number(), 0.0, 1e9))) : std::nullopt);
  return {sheet.name(), std::move(block.values), std::move(block.column_names), std::move(block.row_names)};
}

Index implied_dimension(const Study& study, const Data& data) {
  if (model_is(study, "unknown-covariance")) return data.values.cols();
  const Index length =
      (data.values.cols() == 1 ? data.values.rows() : data.values.cols()) - (model_key(study, "df") ? 1 : 0);
  return model_is(study, "two-sample") ? length / 2 : length;
}

Observations::Observations(const Model& model, const Data& data) : labels(data.column_names) {
  const Index length = model.length(), width = length + (model.scale() == Scale::unknown_variance ? 1 : 0);
  if (!data.values.allFinite()) throw InputError(data.name + ": holds a value that is not a finite number");
  if (model.scale() == Scale::unknown_covariance) {
    summarise_sample(model, data, *this);
    return;
  }
  const bool is_column = data.values.cols() == 1 && data.values.rows() == width && width > 1;
  if (!is_column && data.values.cols() != width) {
    throw InputError(
        fmt::format("{}: needs {} numbers in each row{}, or one column of them, and has {} rows of {}; --column NAME "
                    "picks one column of a table",
                    data.name, width, width > length ? " (X, then s)" : "", data.values.rows(), data.values.cols()));
  }
  const Matrix rows = is_column ? data.values.transpose() : data.values;
  if (is_column) labels = data.row_names;
  x = rows.leftCols(length);
  if (width == length) return;
  s = rows.col(length);
  if (Index row = 0; !(s.minCoeff(&row) > 0))
    throw InputError(fmt::format("{}: in observation {} the last value, s, is {}, and must be positive", data.name,
                                 row + 1, s[row]));
}

Observations::Observations(const Model& model, Matrix rows) : x(std::move(rows)) {
  if (model.scale() == Scale::unknown_variance) s.setConstant(x.rows(), model.variance());
  if (model.scale() != Scale::unknown_covariance) return;
  wishart.setZero(1, wishart_column(x.cols(), 0));
  for (Index i = 0; i < x.cols(); ++i) wishart(0, wishart_column(i, i)) = 1;
}

Observed Observations::block(Index first, Index count, Scratch& scratch) const {
  Block factor = scratch.block(padded(count), wishart.cols());
  if (wishart.size() > 0) factor.rowwise() = wishart.row(0).array();
  return {block_of(x.middleRows(first, count), scratch),
          s.size() > 0 ? block_of(s.segment(first, count), scratch).data() : nullptr, factor};
}

}  // namespace riskcurve
