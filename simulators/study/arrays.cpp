#include "simulators/study/arrays.hpp"

#include <fmt/format.h>

#include "core/numerics/dense.hpp"
#include "core/numerics/errors.hpp"
#include "core/numerics/panels.hpp"
#include "simulators/study/columns.hpp"

namespace riskcurve {
namespace {

constexpr Index kMaxArrayEntries = kMaxDenseLength * kMaxDenseLength;

bool is_flat_list(const Value& value) { return value.is_list() && std::ranges::all_of(value.items, &Value::is_number); }

Vector listed_numbers(const Setting& setting) {
  if (!setting.value.is_list()) setting.refuse("must be a list of numbers");
  Vector values(static_cast<Index>(setting.value.items.size()));
  for (Index i = 0; i < values.size(); ++i) values[i] = setting.item(i).number();
  return values;
}

void require_room(const Setting& setting, Index rows, Index cols) {
  if (rows * cols > kMaxArrayEntries) {
    setting.refuse(
        fmt::format("would need a {} × {} array, and the limit is {} × {}; a diagonal matrix has no such limit", rows,
                    cols, kMaxDenseLength, kMaxDenseLength));
  }
}

Matrix listed_rows(const Setting& setting) {
  const std::size_t count = setting.value.items.size();
  if (count == 0) setting.refuse("is empty");
  const auto width = static_cast<Index>(setting.value.items.front().items.size());
  require_room(setting, static_cast<Index>(count), width);
  Matrix rows(count, width);
  for (std::size_t i = 0; i < count; ++i) {
    const Vector row = listed_numbers(setting.item(i));
    if (row.size() != width)
      setting.item(i).refuse(fmt::format("row {} has {} entries, and row 1 has {}", i + 1, row.size(), width));
    rows.row(static_cast<Index>(i)) = row.transpose();
  }
  return rows;
}

/// Accepts a matrix that is symmetric up to the digits it was printed with.
Operator symmetrised(const Setting& setting, Matrix a) {
  for_each_task(
      a.cols(),
      [&](Index j) {
        for (Index i = 0; i < j; ++i) {
          if (a(i, j) == a(j, i)) continue;
          const double gap = std::abs(a(i, j) - a(j, i)), scale = std::sqrt(std::abs(a(i, i) * a(j, j)));
          const auto unit = [](double x) { return 2 * printed_rounding(to_text(x)); };
          if (gap > 1e-6 * scale && gap > 1.01 * std::min(0.01 * scale, std::max(unit(a(i, j)), unit(a(j, i))))) {
            setting.refuse(fmt::format("is not symmetric: row {}, column {} is {}, and row {}, column {} is {}", i + 1,
                                       j + 1, a(i, j), j + 1, i + 1, a(j, i)));
          }
          a(i, j) = a(j, i) = (a(i, j) + a(j, i)) / 2;
        }
      },
      kPanel);
  return Operator::dense(std::move(a));
}

Operator correlation_matrix(const Setting& setting, Index size, bool autoregressive) {
  const double rho = setting.number();
  if (rho == 0) return Operator::identity(size);
  if (!(std::abs(rho) <= 1)) setting.refuse("is a correlation, and must be between -1 and 1");
  require_room(setting, size, size);
  Vector by_lag = Vector::Constant(size, rho);
  by_lag[0] = 1;
  // Tiny entries are dropped: products of them are denormal, and many times slower.
  for (Index lag = 2; lag < size && autoregressive; ++lag)
    by_lag[lag] = std::abs(by_lag[lag - 1]) > 1e-40 ? by_lag[lag - 1] * rho : 0;
  return Operator::dense(
      evaluated(Matrix::NullaryExpr(size, size, [&](Index i, Index j) { return by_lag[std::abs(i - j)]; })));
}

}  // namespace

ArrayReader::FileNumbers ArrayReader::from_file(const Setting& setting, const FileRequest& request) {
  if (setting.has("column") && setting.has("columns"))
    setting["columns"].refuse("cannot be given together with `column`");
  std::vector<std::string> names;
  for (const char* key : {"column", "columns"}) {
    for (const Setting& name : setting.has(key) ? setting[key].one_or_many() : std::vector<Setting>())
      names.push_back(name.text());
  }
  const std::string& name = setting["file"].text();
  if (const Matrix* given = inputs_.provided(name)) {
    if (!(given->array().abs() < 1e150).all())
      setting.refuse("the array's entries must be finite, and below 1e150 in size");
    return {evaluated(*given), {}, fmt::format("the array has {} rows of {} numbers", given->rows(), given->cols())};
  }
  try {
    const auto& [sheet, fingerprint, unobserved] = inputs_.get(name);
    fingerprint_.add(fingerprint);
    const char* not_positive = "a standard error or a variance must be positive";
    if (names.empty()) {
      NumberBlock block(sheet, request.rows);
      Index i = 0, j = 0;
      if (request.variances && block.is_vector() && block.values.minCoeff(&i, &j) <= 0)
        sheet.refuse(block.first_row + i, block.first_column + j, {}, not_positive);
      std::string shape = block.shape(sheet);
      return {std::move(block.values), {}, std::move(shape)};
    }
    const NamedColumns table(sheet, names.front());
    const auto count = static_cast<Index>(table.rows().size() - unobserved.size());
    FileNumbers numbers{Matrix(count, names.size()), Matrix(unobserved.size(), names.size()),
                        fmt::format("{} has {} rows", sheet.name(), count)};
    for (Index j = 0; const std::string& column : names) {
      const std::size_t c = table.require(column);
      for (Index i = 0, held = 0; const std::size_t r : table.rows()) {
        if (!unobserved.contains(r)) {
          numbers.values(i, j) = sheet.number(r, c, column);
          if (request.variances && names.size() == 1 && numbers.values(i, j) <= 0)
            sheet.refuse(r, c, column, not_positive);
          ++i;
        } else if (!request.variances) {
          numbers.unobserved(held++, j) = sheet.number(r, c, column);
        }
      }
      ++j;
    }
    return numbers;
  } catch (const InputError& error) {
    setting.refuse(error.what());
  }
}

Vector ArrayReader::vector(const Setting& setting, Index length) { return vector(setting, length, false); }

Vector ArrayReader::vector(const Setting& setting, Index length, bool variances) {
  const Value& value = setting.value;
  if (value.is_number()) return Vector::Constant(length, setting.number());
  if (value.is_list()) {
    if (static_cast<Index>(value.items.size()) != length)
      setting.refuse(fmt::format("has {} entries, and needs {}", value.items.size(), length));
    return listed_numbers(setting);
  }
  if (const std::string* text = value.text()) {
    if (*text == "ones") return Vector::Ones(length);
    const double axis = text->starts_with('e') ? parse_number(text->substr(1)).value_or(0) : 0;
    if (axis >= 1 && axis <= static_cast<double>(length) && axis == std::floor(axis))
      return Vector::Unit(length, static_cast<Index>(axis) - 1);
    setting.refuse(
        fmt::format(R"({} is not a vector; the named ones are "ones" and "e1" to "e{}")", value.inline_toml(), length));
  }
  if (!value.is_table())
    setting.refuse(R"(must be a number, a list, "ones", "e1", { first = 5 } or { file = "x.csv" })");
  setting.allow_only(setting.has("first") ? std::vector<std::string>{"first"}
                                          : std::vector<std::string>{"first", "file", "column"});
  if (setting.has("first")) {
    Vector ones = Vector::Zero(length);
    ones.head(setting["first"].whole(0, length)).setOnes();
    return ones;
  }
  const FileNumbers file = from_file(setting, {length, variances});
  if (file.values.size() != length || std::min(file.values.rows(), file.values.cols()) != 1) {
    setting.refuse(fmt::format("needs one row or column of {} numbers, and {}", length, file.shape));
  }
  return file.values.reshaped();
}

Operator ArrayReader::unchecked_matrix(const Setting& setting, Index size, Definite need) {
  const Value& value = setting.value;
  const auto square = [&](Matrix entries, const std::string& shape) {
    if (entries.rows() != size || entries.cols() != size)
      setting.refuse(fmt::format("must be {0} × {0}, or a diagonal of {0}, and {1}", size, shape));
    return symmetrised(setting, std::move(entries));
  };
  if (value.is_number()) return Operator::identity(size, setting.number());
  if (is_flat_list(value)) return Operator::diagonal(vector(setting, size));
  if (value.is_list())
    return square(listed_rows(setting),
                  fmt::format("has {} rows of {}", value.items.size(), value.items.front().items.size()));
  if (!value.is_table()) setting.refuse("must be a number, a list, a list of rows, or a table such as { ar1 = 0.5 }");

  setting.allow_only({"ar1", "equicorrelated", "linspace", "sd", "file", "column", "columns", "scale"});
  const auto forms = std::ranges::count_if(std::array{"ar1", "equicorrelated", "linspace", "sd", "file"},
                                           [&](const char* key) { return setting.has(key); });
  if (forms != 1) setting.refuse("needs exactly one of ar1, equicorrelated, linspace, sd and file");
  if (!setting.has("file") && (setting.has("column") || setting.has("columns")))
    setting.refuse("has a column but no file; write { sd = { file = …, column = … } }");
  const double scale = setting.has("scale") ? setting["scale"].number() : 1;
  if (setting.has("ar1")) return correlation_matrix(setting["ar1"], size, true) * scale;
  if (setting.has("equicorrelated")) return correlation_matrix(setting["equicorrelated"], size, false) * scale;
  if (setting.has("linspace")) {
    const Vector ends = listed_numbers(setting["linspace"]);
    if (ends.size() != 2) setting["linspace"].refuse("must be [first, last]");
    return Operator::diagonal(size > 1 ? Vector(Vector::LinSpaced(size, ends[0], ends[1])) : ends.head(1)) * scale;
  }
  if (setting.has("sd")) {
    const Vector deviations = vector(setting["sd"], size, true);
    if (Index i = 0; !(deviations.minCoeff(&i) > 0))
      setting["sd"].refuse(
          fmt::format("entry {} is {}, and a standard deviation must be positive", i + 1, deviations[i]));
    return Operator::diagonal(deviations.cwiseAbs2()) * scale;
  }
  FileNumbers file = from_file(setting, {size, need == Definite::positive});
  if (file.values.size() == size && std::min(file.values.rows(), file.values.cols()) == 1)
    return Operator::diagonal(file.values.reshaped()) * scale;
  return square(std::move(file.values), file.shape) * scale;
}

Operator ArrayReader::matrix(const Setting& setting, Index size, Definite need) {
  Operator result = unchecked_matrix(setting, size, need);
  const double mean = result.trace() / static_cast<double>(size);
  if (mean > 1e150 || (mean > 0 && mean < 1e-150)) setting.refuse("must have entries between 1e-150 and 1e150 in size");
  if (result.try_root()) return result;
  if (need == Definite::positive) setting.refuse("is not positive definite");
  const Vector values = result.eigenvalues();
  if (!(values.minCoeff() >= -1e-9 * values.maxCoeff())) setting.refuse("is not positive semidefinite");
  return result;
}

std::optional<Index> ArrayReader::size_of(const Setting& setting) {
  if (setting.value.is_list()) return static_cast<Index>(setting.value.items.size());
  if (setting.has("sd")) return size_of(setting["sd"]);
  if (!setting.has("file")) return std::nullopt;
  const FileNumbers file = from_file(setting, {std::nullopt, true});
  return file.values.rows() == 1 ? file.values.cols() : file.values.rows();
}

Target ArrayReader::regression(const Setting& setting, Index length) {
  setting.allow_only({"regressors", "intercept"});
  const Setting given = setting["regressors"];
  FileNumbers numbers;
  if (given.value.is_list()) {
    numbers.values = is_flat_list(given.value) ? Matrix(listed_numbers(given)) : listed_rows(given);
    numbers.shape = fmt::format("has {}", numbers.values.rows());
  } else {
    given.allow_only({"file", "column", "columns", "intercept"});
    numbers = from_file(given, {length});
    if (numbers.values.rows() == 1 && length > 1) numbers.values.transposeInPlace();
  }
  if (numbers.values.rows() != length) given.refuse(fmt::format("needs {} rows, and {}", length, numbers.shape));
  numbers.unobserved.conservativeResize(numbers.unobserved.rows(), numbers.values.cols());
  const bool intercept = (setting.has("intercept") && setting["intercept"].flag()) ||
                         (given.has("intercept") && given["intercept"].flag());
  const auto with_intercept = [&](const Matrix& rows) {
    return side_by_side(Matrix::Ones(rows.rows(), intercept ? 1 : 0), rows);
  };
  Target target{Vector::Zero(length), with_intercept(numbers.values), with_intercept(numbers.unobserved)};
  if (target.rank() == 0) given.refuse("has no columns");
  if (target.rank() < length && !has_full_column_rank(target.regressors))
    given.refuse("has collinear columns: one is a combination of the others");
  return target;
}

Target ArrayReader::target(const Setting& setting, const Model& model) {
  const Index length = model.length();
  const std::string name = setting.value.text() ? *setting.value.text() : "";
  if (!name.empty() && name != "ones" && !name.starts_with('e')) setting.choice({"mean", "trend", "pooled"});
  Target target{Vector::Zero(length), Matrix(length, 0)};
  if (name == "mean" || name == "trend") {
    target.regressors.setOnes(length, name == "mean" ? 1 : 2);
    if (name == "trend") target.regressors.col(1).setLinSpaced(1, static_cast<double>(length));
    if (name == "mean") target.unobserved.setOnes(inputs_.unobserved_count(), 1);
  } else if (name == "pooled") {
    if (!model.two_sample()) setting.refuse(R"("pooled" needs the two-sample model)");
    target.pooled = true;
  } else if (setting.value.is_table() && !setting.has("file") && !setting.has("first")) {
    target = regression(setting, length);
  } else {
    target.point = vector(setting, length);
  }
  target.unobserved.conservativeResize(target.unobserved.rows(), target.rank());
  if (target.residual_dimension() < 1)
    setting.refuse(
        fmt::format("has {} columns, which leaves nothing to shrink in {} dimensions", target.rank(), length));
  return target;
}

Matrix ArrayReader::points(const Setting& setting, Index length) {
  if (setting.value.is_list()) {
    if (is_flat_list(setting.value))
      setting.refuse("is ambiguous as a flat list of numbers; write [[…]] for one point, or use `norm` for a ray");
    require_room(setting, length, static_cast<Index>(setting.value.items.size()));
    Matrix points(length, setting.value.items.size());
    for (Index j = 0; j < points.cols(); ++j) points.col(j) = vector(setting.item(j), length);
    return points;
  }
  setting.allow_only({"file", "column", "columns"});
  const FileNumbers file = from_file(setting, {});
  if (file.values.cols() == length) return file.values.transpose();
  if (file.values.rows() != length || file.values.cols() != 1)
    setting.refuse(fmt::format("needs {} numbers in each row, and {}", length, file.shape));
  return file.values;
}

}  // namespace riskcurve
