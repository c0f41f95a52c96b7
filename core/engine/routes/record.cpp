#include "core/engine/routes/record.hpp"

#include <map>

#include "core/numerics/pack.hpp"

namespace riskcurve {
namespace {

template <class Value>
[[gnu::always_inline]] inline void tally(Sum& sum, Index count, Value value) {
  if (std::isnan(sum.shift)) sum.shift = value(0)[0];
  const Pack shift = splat(sum.shift);
  Pack even{}, odd{}, even_squares{}, odd_squares{};
  Index i = 0;
  for (; i + 4 * kPackSize <= count; i += 4 * kPackSize) {
    const Pack a = value(i) - shift, b = value(i + kPackSize) - shift, c = value(i + 2 * kPackSize) - shift,
               d = value(i + 3 * kPackSize) - shift;
    even += a + c;
    odd += b + d;
    even_squares = c * c + (a * a + even_squares);
    odd_squares = d * d + (b * b + odd_squares);
  }
  for (; i < count; i += kPackSize) {
    const Pack rest = lane_numbers() < static_cast<double>(count - i) ? value(i) - shift : Pack{};
    even += rest;
    even_squares += rest * rest;
  }
  sum.sum += lane_sum(even + odd);
  sum.squares += lane_sum(even_squares + odd_squares);
}

template <class Value>
[[gnu::always_inline]] inline void tally(Sum& sum, Index count, const double* weight, Value value) {
  if (weight) {
    tally(
        sum, count, [=](Index i) __attribute__((always_inline)) { return load(weight + i) * value(i); });
  } else {
    tally(sum, count, value);
  }
}

/// Adds offset + scale · e, given the sums of e.
void add_affine(Sum& sum, const Sum& of_form, Index count, double scale, double offset) {
  const double first = offset + scale * of_form.shift;
  if (std::isnan(sum.shift)) sum.shift = first;
  const double gap = first - sum.shift, total = scale * of_form.sum, n = static_cast<double>(count);
  sum.sum += total + n * gap;
  sum.squares += scale * scale * of_form.squares + gap * (2 * total + n * gap);
}

/// h_b(offset + scale · form).
void tally_loss(Sum& sum, const LossLanes& lanes, const double* form, double scale, double offset, double b) {
  if (b == 0) return tally(sum, lanes.count, lanes.weight, [=](Index i) { return offset + scale * load(form + i); });
  tally(
      sum, lanes.count, lanes.weight,
      [ form, slope = -b * scale, start = -b * offset, size = -1 / b ](Index i)
          __attribute__((always_inline)) { return size * exponential_minus_one(start + slope * load(form + i)); });
}

}  // namespace

void record_lanes(const Job& job, Index component, const LossLanes& lanes, Sum* sums) {
  const Slots& slots = job.slots;
  const auto& form = job.loss().form;
  const double offset = form ? form->offset : 0, b = form ? form->b : 0, constant = job.mle_risks[component];
  sums += component * slots.count;
  const auto sure = [=](Index i) {
    return constant + lanes.scale * (load(lanes.moved + i) - 2 * load(lanes.reduction + i));
  };
  if (b == 0 && lanes.error_sums) {
    if (std::isnan(lanes.error_sums->shift)) record_values(lanes.error, nullptr, lanes.count, *lanes.error_sums);
    add_affine(sums[0], *lanes.error_sums, lanes.count, lanes.error_scale, offset);
  } else {
    tally_loss(sums[0], lanes, lanes.error, lanes.error_scale, offset, b);
  }
  if (slots.sure >= 0) tally(sums[slots.sure], lanes.count, lanes.weight, sure);
  if (slots.sure_bias >= 0) {
    tally(sums[slots.sure_bias], lanes.count, lanes.weight,
          [=](Index i) { return sure(i) - (offset + lanes.error_scale * load(lanes.error + i)); });
  }
  if (slots.posterior >= 0) {
    tally(sums[slots.posterior], lanes.count, lanes.weight,
          [=](Index i) { return constant - lanes.scale * load(lanes.reduction + i); });
  }
  if (slots.mle >= 0) tally_loss(sums[slots.mle], lanes, lanes.mle, lanes.scale, offset, b);
  if (slots.weight >= 0) record_values(lanes.weight, nullptr, lanes.count, sums[slots.weight]);
}

void record_entries(const Job& job, const Block& noise, const Block& shift, Index count, Sum* sums) {
  const auto error = [noise = noise.data(), shift = shift.data()](Index at) {
    return load(noise + at) - load(shift + at);
  };
  for (const auto [i, j] : job.entries) {
    tally(*sums++, count, [=, first = i * noise.rows(), second = j * noise.rows()](Index lane) {
      return error(first + lane) * error(second + lane);
    });
  }
}

void record_means(const Job& job, Index component, const LossMeans& means, Index count, Sum* sums) {
  const Slots& slots = job.slots;
  const double constant = job.mle_risks[component], sure = constant + means.moved - 2 * means.reduction;
  sums += component * slots.count;
  sums[0].add_constant(means.loss, count);
  if (slots.sure >= 0) sums[slots.sure].add_constant(sure, count);
  if (slots.sure_bias >= 0) sums[slots.sure_bias].add_constant(sure - means.loss, count);
  if (slots.posterior >= 0) sums[slots.posterior].add_constant(constant - means.reduction, count);
}

void record_values(const double* values, const double* weight, Index count, Sum& sum) {
  tally(sum, count, weight, [values](Index i) { return load(values + i); });
}

std::vector<Jobs> by_estimator(const Jobs& jobs) {
  std::vector<Jobs> groups;
  std::map<const Estimator*, std::size_t> places;
  for (const Job* job : jobs) {
    const auto [place, added] = places.try_emplace(&job->estimator(), groups.size());
    (added ? groups.emplace_back() : groups[place->second]).push_back(job);
  }
  return groups;
}

}  // namespace riskcurve
