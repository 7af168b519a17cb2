#pragma once
#include <sluice/audio/sound_reader.hpp>

#include <soxr.h>

// Changes a sound's rate with soxr, in fixed blocks, so that a sample has the same bits in a slice as in the whole.
namespace sluice::inline SLUICE_ABI::detail {

class resampler {
public:
  /// `length` is that of the sound that `input` reads from its start.
  resampler(sound_reader& input, index_t length, index_t rate)
      : input_(&input),
        length_(length),
        period_in_(input.rate() / std::gcd(input.rate(), rate)),
        period_out_(rate / std::gcd(input.rate(), rate)),
        margin_(ceil_div(filter_reach, std::min(period_in_, period_out_))),
        block_(ceil_div(block_seconds * rate, period_out_)) {}

  /// The samples from `first` on, at the new rate.
  void write(index_t first, std::span<float> out) {
    std::vector<float> made;
    for (index_t period = first / period_out_ / block_ * block_; !out.empty(); period += block_) {
      const index_t periods = std::min(block_, ceil_div(length_, period_in_) - period) + (2 * margin_);
      hold((period - margin_) * period_in_, periods * period_in_);
      made.resize(to_size(periods * period_out_));
      convert(made);
      const index_t skipped = first - (period * period_out_);
      const index_t count = std::min(std::ssize(out), (block_ * period_out_) - skipped);
      std::copy_n(made.begin() + (margin_ * period_out_) + skipped, count, out.begin());
      out = out.subspan(to_size(count));
      first += count;
    }
  }

private:
  /// How far soxr's filter sees to each side, in samples of the lower rate, with room to spare.
  static constexpr index_t filter_reach = 512;
  static constexpr index_t block_seconds = 8;

  /// Makes `held_` these stored samples, with zeros outside the sound. `start` never goes back.
  void hold(index_t start, index_t count) {
    held_.erase(held_.begin(), held_.begin() + (held_.empty() ? 0 : start - held_start_));
    held_start_ = start;
    const index_t from = std::max<index_t>(start + std::ssize(held_), 0);
    const index_t to = std::min(start + count, length_);
    held_.resize(to_size(count));
    if (from >= to) return;
    input_->skip_to(from);
    input_->read_mixed(std::span(held_).subspan(to_size(from - start), to_size(to - from)));
  }

  void convert(std::span<float> out) const {
    const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
    const soxr_runtime_spec_t one_thread = soxr_runtime_spec(1);
    const soxr_error_t fault =
        soxr_oneshot(static_cast<double>(period_in_), static_cast<double>(period_out_), 1, held_.data(), held_.size(),
                     nullptr, out.data(), out.size(), nullptr, nullptr, &quality, &one_thread);
    if (fault != nullptr) fail<error>("it cannot be resampled: ", fault);
  }

  sound_reader* input_;
  index_t length_;
  /// A period is the shortest time that is a whole number of samples at both rates.
  index_t period_in_;
  index_t period_out_;
  /// In periods.
  index_t margin_;
  index_t block_;
  std::vector<float> held_;
  index_t held_start_ = 0;
};

}  // namespace sluice::inline SLUICE_ABI::detail
