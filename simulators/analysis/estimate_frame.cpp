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
    for (std::size_t cell = 0; cell < cells_->size(); ++cell) {
      for (const std::vector<Item>& items : (*cells_)[cell].parts) {
        parts_->push_back({items, cell, size_});
        size_ += items.size();
      }
    }
  }

  const std::vector<Estimates>& cells() const { return *cells_; }
  std::size_t size() const { return size_; }

  /// Of value(item, its cell).
  template <class T, class Value>
  Column::Source<T> source(Value value) const {
    return [list = *this, value](std::size_t first, std::span<T> out) {
      for (auto part = std::ranges::upper_bound(*list.parts_, first, {}, &Part::start) - 1; !out.empty(); ++part) {
        const std::span<const Item> items = part->items.subspan(first - part->start);
        const std::size_t count = std::min(items.size(), out.size());
        for (std::size_t i = 0; i < count; ++i) out[i] = static_cast<T>(value(items[i], part->cell));
        first += count;
        out = out.subspan(count);
      }
    };
  }

  template <class Code>
  Column coded(const std::string& name, Code code, std::vector<Field> levels = {}) const {
    return {name, nullptr, source<std::int64_t>(code), std::move(levels)};
  }

  /// `place` picks one of the names that `names_of` gives for the item's cell, or −1 for none.
  template <class Place, class Names>
  Column named(const char* name, Place place, Names names_of) const {
    std::vector<Field> levels{""};
    std::vector<std::int64_t> offsets;
    for (const Estimates& cell : *cells_) {
      offsets.push_back(std::ssize(levels));
      for (const std::string& text : names_of(cell)) levels.emplace_back(text);
    }
    if (std::ranges::count(levels, levels.front()) == std::ssize(levels))
      return Column::of(name, [](std::size_t) { return 0; }, {""});
    const auto code = [offsets, place](const Item& item, std::size_t cell) {
      const std::int64_t at = std::invoke(place, item);
      return at < 0 ? 0 : offsets[cell] + at;
    };
    return coded(name, code, std::move(levels));
  }

  /// From 1, and blank where it does not apply.
  Column coordinate(const char* name, std::int32_t Item::*place) const {
    std::vector<Field> levels(1);
    for (const Estimates& cell : *cells_) {
      while (levels.size() <= cell.labels.size()) levels.emplace_back(std::ssize(levels));
    }
    return coded(
        name, [place](const Item& item, std::size_t) { return item.*place + 1; }, std::move(levels));
  }

 private:
  struct Part {
    std::span<const Item> items;
    std::size_t cell, start;
  };
  std::shared_ptr<const std::vector<Estimates>> cells_;
  std::shared_ptr<std::vector<Part>> parts_ = std::make_shared<std::vector<Part>>();
  std::size_t size_ = 0;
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
  const auto cell_of = list.source<std::int64_t>([](const Item&, std::size_t cell) { return cell; });
  const auto row_of = list.source<std::int64_t>([](const Item& item, std::size_t) { return item.row; });
  return {
      concatenated(concatenated(label_columns(swept_keys, swept, cell_of), label_columns(row_keys, row_labels, row_of)),
                   {list.coded("row", [](const Item& item, std::size_t) { return item.row + 1; }),
                    list.named("estimator", &Item::estimator, rules), list.named("loss", &Item::loss, losses),
                    list.coded("quantity", [](const Item& item, std::size_t) { return item.quantity; },
                               {"estimate", "lower", "upper", "mse", "posterior_covariance", "unbiased_mse",
                                "posterior_loss", "sure", "prior_variance", "coefficient"}),
                    list.coordinate("i", &Item::i), list.coordinate("j", &Item::j),
                    Column{"value", list.source<double>([](const Item& item, std::size_t) { return item.value; })},
                    list.named("label", labelled, [](const Estimates& cell) { return cell.labels; })}),
      list.size()};
}

}  // namespace riskcurve
