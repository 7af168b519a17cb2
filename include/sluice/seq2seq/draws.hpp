#pragma once
#include <sluice/core/seed.hpp>
#include <sluice/seq2seq/logits.hpp>

// The random draws of the samplers, in TensorFlow's order.
namespace sluice::inline SLUICE_ABI::detail {

/// Which classes a categorical draw may give, and how sharply.
struct draw_rule {
  std::optional<float> temperature{};
  std::optional<index_t> top_k{};
  std::optional<double> top_p{};

  SLUICE_ON_DEMAND
  void validate(const char* operation) const {
    if (temperature && !(*temperature > 0 && std::isfinite(*temperature)))
      fail(operation, ": expected a temperature above 0, got ", *temperature);
    if (top_p && !(*top_p > 0 && *top_p <= 1)) fail(operation, ": expected a top_p in (0, 1], got ", *top_p);
    (void)positive(operation, "a top_k", top_k.value_or(1));
  }
};

template <class T>
class class_drawer {
  using class_ids = deferred<token_ids, T>;

public:
  class_drawer(std::span<const T> logits, T largest, const draw_rule& rule)
      : logits_(logits), largest_(largest), rule_(rule) {}

  /// The first class whose running weight exceeds `point` times the total.
  [[nodiscard]] std::int32_t draw(double point) const {
    const index_t count = std::min<index_t>(rule_.top_k.value_or(max_index), std::ssize(logits_));
    if (count == std::ssize(logits_) && rule_.top_p.value_or(1) == 1)
      return pick(weights(borrow<dyn>(logits_.data(), count)), point);
    const class_ids kept = rule_.top_p ? nucleus(count) : top(count);
    std::sort(kept.begin(), kept.end());  // So that the draw equals one with the other classes masked.
    return kept(pick(weights_of(kept), point));
  }

private:
  [[nodiscard]] tensor<double, dyn> weights(tensor_view<const T, dyn> logits) const {
    const auto heat = static_cast<T>(rule_.temperature.value_or(1));
    // TensorFlow divides first, but a tiny temperature would then overflow.
    if (!std::isfinite(largest_ / heat)) return materialize(cast<double>(logits == largest_), scratch());
    return materialize(sluice::exp(cast<double>(logits / heat) - static_cast<double>(largest_ / heat)), scratch());
  }
  [[nodiscard]] tensor<double, dyn> weights_of(const token_ids& ids) const {
    return weights(gather_rows(borrow<dyn>(logits_.data(), logits_.size()), ids.size(), ids));
  }

  [[nodiscard]] class_ids top(index_t count) const {
    class_ids best = tensor_access::allocate<std::int32_t>(shape<dyn>(count), scratch());
    find_top(logits_, std::span(best));
    return best;
  }

  /// The fewest of the best `limit` classes that hold `top_p` of their weight.
  [[nodiscard]] class_ids nucleus(index_t limit) const {
    const bool all = limit == std::ssize(logits_);
    const double wanted =
        *rule_.top_p * sluice::sum(all ? weights(borrow<dyn>(logits_.data(), limit)) : weights_of(top(limit)));
    for (index_t count = std::min<index_t>(limit, 64);; count = std::min(limit, 8 * count)) {
      const class_ids best = top(count);
      const tensor<double, dyn> each = weights_of(best);
      double held = 0;
      for (index_t i = 0; i < count; ++i) {
        held += each(i);
        if (held >= wanted || i + 1 == limit) return slice<0>(best, 0, i + 1);
      }
    }
  }

  static std::int32_t pick(const tensor<double, dyn>& each, double point) {
    std::partial_sum(each.begin(), each.end(), each.begin());
    return static_cast<std::int32_t>(std::upper_bound(each.begin(), each.end() - 1, point * each.end()[-1]) -
                                     each.begin());
  }

  std::span<const T> logits_;
  T largest_;
  const draw_rule& rule_;
};

/// The draws of one of TensorFlow's random operations. Each call moves on by a fixed number of blocks a row.
class draw_stream {
public:
  explicit draw_stream(std::optional<std::int64_t> seed) : seed_(seed ? *seed : fresh_seed()) {}

  [[nodiscard]] std::int64_t seed() const { return seed_; }

  SLUICE_ON_DEMAND
  tensor<float, dyn> uniform(index_t rows) {
    auto made = tensor_access::allocate<float>(shape<dyn>(rows), scratch());
    std::generate(made.begin(), made.end(), [random = words()]() mutable { return random.uniform(); });
    block_ += 256 * to_size(rows);
    return made;
  }

  /// If it throws, the stream has not moved.
  template <class T>
  token_ids categorical(const char* operation, const tensor<const T, dyn, dyn>& logits, const draw_rule& rule = {}) {
    token_ids ids = tensor_access::allocate<std::int32_t>(shape<dyn>(logits.extent(0)), scratch());
    philox random = words();
    for (index_t row = 0; row < ids.size(); ++row) {
      const std::uint32_t first = random();
      const auto each = row_span(logits, row);
      ids(row) = class_drawer<T>(each, largest_logit(operation, row, each), rule).draw(unit_double(first, random()));
    }
    block_ += 2048 * to_size(ids.size());
    return ids;
  }

  void save(state_writer& out) const { out.write(seed_, block_); }
  void restore(state_reader& in) { in.read(seed_, block_); }

private:
  [[nodiscard]] philox words() const {
    philox random(seed_);
    random.discard(4 * block_);
    return random;
  }

  std::int64_t seed_;
  std::uint64_t block_ = 0;
};

/// A parameter that takes one probability, or one for each row.
class probabilities {
public:
  template <tensor_like X>
    requires(input_shape<X>::rank <= 1 && typed_input<X> && arithmetic<input_value<X>>)
  probabilities(X&& x)
      : values_(reshape<dyn>(cast<float>(reshape<dyn>(readable(x))))), per_row_(input_shape<X>::rank == 1) {
    for (index_t row = 0; row < values_.size(); ++row) {
      if (!(values_(row) >= 0 && values_(row) <= 1)) {
        fail("sampling_probability: ", per_row_ ? join("row ", row, ": ") : "", "expected a value in [0, 1], got ",
             values_(row));
      }
    }
  }

  [[nodiscard]] tensor<const float, dyn> values() const { return values_; }
  [[nodiscard]] std::optional<index_t> rows() const { return per_row_ ? std::optional(values_.size()) : std::nullopt; }

  /// 1 or 0 for each row.
  SLUICE_ON_DEMAND
  [[nodiscard]] token_ids flip(draw_stream& stream, index_t rows) const {
    if (per_row_) check_rows("sample", "sampling probabilities", values_.size(), rows);
    const tensor<float, dyn> drawn = stream.uniform(rows);
    token_ids coins = tensor_access::allocate<std::int32_t>(drawn.shape(), scratch());
    for (index_t row = 0; row < rows; ++row) coins(row) = drawn(row) < values_(per_row_ ? row : 0) ? 1 : 0;
    return coins;
  }

private:
  tensor<float, dyn> values_;
  bool per_row_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
