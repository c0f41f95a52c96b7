#include <algorithm>

#include "simulators/analysis/estimate.hpp"

namespace riskcurve {
namespace {

using Item = Estimates::Item;

/// The items of all cells, as one list.
class ItemList {
 public:
  explicit ItemList(std::vector<Estimates> estimates)
      : cells_(std::make_shared<const std::vector<Estimates>>(std::move(estimates))) {
    for (const Estimates& cell : *cells_) starts_.push_back(starts_.back() + cell.items.size());
  }

  const std::vector<Estimates>& cells() const { return *cells_; }
  std::size_t size() const { return starts_.back(); }
  std::size_t cell_of(std::size_t i) const { return std::ranges::upper_bound(starts_, i) - starts_.begin() - 1; }
  const Item& at(std::size_t i, std::size_t cell) const { return (*cells_)[cell].items[i - starts_[cell]]; }
  const Item& operator[](std::size_t i) const { return at(i, cell_of(i)); }

  /// `place` picks one of the names that `names_of` gives for the item's cell, or −1 for none.
  template <class Place, class Names>
  Column named(const char* name, Place place, Names names_of) const {
    std::vector<Field> levels{""};
    std::vector<std::int64_t> offsets;
    for (const Estimates& cell : *cells_) {
      offsets.push_back(std::ssize(levels));
      for (const std::string& text : names_of(cell)) levels.emplace_back(text);
    }
    const auto code = [list = *this, offsets, place](std::size_t i) {
      const std::size_t cell = list.cell_of(i);
      const std::int64_t at = std::invoke(place, list.at(i, cell));
      return at < 0 ? 0 : offsets[cell] + at;
    };
    return Column::of(name, code, std::move(levels));
  }

  /// From 1, and blank where it does not apply.
  Column coordinate(const char* name, std::int32_t Item::*place) const {
    std::vector<Field> levels(1);
    for (const Estimates& cell : *cells_) {
      while (levels.size() <= cell.labels.size()) levels.emplace_back(std::ssize(levels));
    }
    return Column::of(
        name, [list = *this, place](std::size_t i) { return list[i].*place + 1; }, std::move(levels));
  }

 private:
  std::shared_ptr<const std::vector<Estimates>> cells_;
  std::vector<std::size_t> starts_{0};
};

}  // namespace

Frame estimate_frame(const std::vector<std::string>& swept_keys, std::vector<Estimates> estimates,
                     const std::vector<std::string>& row_keys, const std::vector<std::vector<Field>>& row_labels) {
  const ItemList list(std::move(estimates));
  std::vector<std::vector<Field>> swept;
  for (const Estimates& cell : list.cells()) swept.push_back(cell.swept);
  const auto rules = [](const Estimates& cell) { return distinct(cell.cell.estimators, &Bound<EstimatorPtr>::name); };
  const auto losses = [](const Estimates& cell) { return distinct(cell.cell.losses, &Bound<Loss>::name); };
  const auto labelled = [](const Item& item) {
    return (item.j < 0 || item.j == item.i) && item.quantity != Quantity::coefficient ? item.i : -1;
  };
  return {concatenated(concatenated(label_columns(swept_keys, swept, [list](std::size_t i) { return list.cell_of(i); }),
                                    label_columns(row_keys, row_labels, [list](std::size_t i) { return list[i].row; })),
                       {Column::of("row", [list](std::size_t i) { return list[i].row + 1; }),
                        list.named("estimator", &Item::estimator, rules), list.named("loss", &Item::loss, losses),
                        Column::of("quantity", [list](std::size_t i) { return list[i].quantity; },
                                   {"estimate", "lower", "upper", "mse", "posterior_covariance", "unbiased_mse",
                                    "posterior_loss", "sure", "prior_variance", "coefficient"}),
                        list.coordinate("i", &Item::i), list.coordinate("j", &Item::j),
                        Column::of("value", [list](std::size_t i) { return list[i].value; }),
                        list.named("label", labelled, [](const Estimates& cell) { return cell.labels; })}),
          list.size()};
}

}  // namespace riskcurve
