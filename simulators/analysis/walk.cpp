#include "simulators/analysis/walk.hpp"

#include "core/numerics/errors.hpp"

namespace riskcurve {

Walk::Walk(const Study& study, const std::vector<std::string>& vectors, const std::string& origin, double to,
           int points)
    : names(vectors) {
  const ModelPtr model = study.bind(0).model.product;
  if (model->scale() != Scale::known) throw InputError("--ray needs a model whose covariance is known");
  if (!(to > 0 && std::isfinite(to))) throw InputError("--to must be a positive number");
  if (points < 2 || static_cast<double>(points) * static_cast<double>(model->length() * std::ssize(vectors)) > 1e7) {
    throw InputError("--points must be at least 2, and points × p × rays at most 1e7");
  }
  const auto vector_of = [&](const std::string& option, const std::string& text) {
    const Value value = parse_argument(text, option + " " + text);
    return ArrayReader(study.inputs()).vector({value, option}, model->length());
  };
  from = vector_of("--from", origin);
  for (const std::string& text : vectors) rays.push_back(vector_of("--ray", text));
  for (int i = 0; i < points; ++i) steps.push_back(to * i / (points - 1));
}

Data Walk::data() const {
  Data data{"--ray", Matrix(rays.size() * steps.size(), from.size())};
  for (Index row = 0; const Vector& ray : rays) {
    for (const double t : steps) data.values.row(row++) = (from + t * ray).transpose();
  }
  return data;
}

std::vector<std::vector<Field>> Walk::row_labels() const {
  std::vector<std::vector<Field>> labels;
  for (std::int64_t ray = 1; ray <= std::ssize(rays); ++ray) {
    for (const double t : steps) labels.push_back({ray, t});
  }
  return labels;
}

}  // namespace riskcurve
