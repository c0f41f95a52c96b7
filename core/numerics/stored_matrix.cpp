#include "core/numerics/dense_map.hpp"
#include "core/numerics/panels.hpp"

namespace riskcurve {
namespace {

/// What the views of one matrix share.
struct Storage {
  Matrix entries;
  MatrixFacts facts;
  Lazy<Matrix> inverse;
  std::array<Lazy<Matrix>, 2> transposes;  // of it, and of its inverse
  std::array<Lazy<PackMap>, 2> packs;      // of it, and of its transpose
  std::array<Lazy<PackSolve>, 2> solves;
};

/// A stored matrix, its transpose or, if it is triangular, the inverse of either.
class StoredView final : public DenseMap {
 public:
  StoredView(std::shared_ptr<const Storage> storage, bool transposed, bool inverted)
      : DenseMap(storage->entries.rows()), storage_(std::move(storage)), transposed_(transposed), inverted_(inverted) {}

  double cost() const override { return static_cast<double>(storage_->entries.size()) / (facts().lower ? 2 : 1); }
  bool is_lower() const override { return facts().lower && !transposed_; }

  bool same_as(const DenseMap& other) const override {
    const StoredView* view = sibling(other);
    return view && view->transposed_ == transposed_ && view->inverted_ == inverted_;
  }

  const Matrix& entries() const override {
    if (!transposed_) return upright();
    return storage_->transposes[inverted_ ? 1 : 0].get([this] { return transpose_of(upright()); });
  }
  double entry(Index i, Index j) const override { return transposed_ ? upright()(j, i) : upright()(i, j); }
  double trace() const override { return upright().trace(); }

  Matrix times(const MatrixView& columns) const override {
    const Matrix& a = storage_->entries;
    if (inverted_) return (transposed_ ? solve_upper : solve_lower)(a, evaluated(columns));
    return (transposed_ ? inner_product : product)(a, columns);
  }

  Block apply(const Block& in, Scratch& scratch) const override {
    Block out = scratch.block(in.rows(), size());
    const Matrix& a = storage_->entries;
    const std::size_t side = transposed_ ? 1 : 0;
    if (inverted_) {
      storage_->solves[side].get([&] { return PackSolve(a, transposed_); }).apply(in, out);
    } else {
      storage_->packs[side].get([&] { return transposed_ ? PackMap::of_transpose(a) : PackMap(a); }).apply(in, out);
    }
    return out;
  }

  Operator transposed() const override { return view(!transposed_, inverted_); }

  std::optional<Operator> direct_inverse() const override {
    if (facts().lower) return view(transposed_, !inverted_);
    return facts().orthogonal ? std::optional(transposed()) : std::nullopt;
  }

  std::optional<Operator> merged_with(const DenseMap& map) const override {
    const auto* right = dynamic_cast<const StoredView*>(&map);
    if (!right) return std::nullopt;
    if (sibling(map)) {
      const bool turned = transposed_ != right->transposed_;
      if (facts().orthogonal ? turned : !turned && inverted_ != right->inverted_) return Operator::identity(size());
      const auto square = facts().square.lock();
      if (square && turned && !transposed_ && !inverted_ && !right->inverted_) return Operator(square);  // LLᵗ
    }
    if (inverted_ && !transposed_ && is_root_of(*right)) return view(true, false);  // L⁻¹Σ
    if (right->inverted_ && right->transposed_ && right->is_root_of(*this)) return right->view(false, false);  // ΣL⁻ᵗ
    return std::nullopt;
  }

 private:
  const MatrixFacts& facts() const { return storage_->facts; }

  const Matrix& upright() const {
    if (!inverted_) return storage_->entries;
    return storage_->inverse.get(
        [this] { return solve_lower(storage_->entries, evaluated(Matrix::Identity(size(), size()))); });
  }

  Operator view(bool transposed, bool inverted) const {
    return Operator(std::make_shared<const StoredView>(storage_, transposed, inverted));
  }

  const StoredView* sibling(const DenseMap& other) const {
    const auto* view = dynamic_cast<const StoredView*>(&other);
    return view && view->storage_ == storage_ ? view : nullptr;
  }

  /// A matrix with a root is symmetric, so either view of it will do.
  bool is_root_of(const StoredView& other) const {
    const auto square = facts().square.lock();
    return square && !other.inverted_ && other.sibling(*square);
  }

  std::shared_ptr<const Storage> storage_;
  bool transposed_, inverted_;
};

}  // namespace

Operator stored_matrix(Matrix entries, MatrixFacts facts) {
  auto storage = std::make_shared<Storage>();
  storage->entries = std::move(entries);
  storage->facts = std::move(facts);
  return Operator(std::make_shared<const StoredView>(std::move(storage), false, false));
}

}  // namespace riskcurve
