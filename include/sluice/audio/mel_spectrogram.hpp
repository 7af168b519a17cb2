#pragma once
#include <sluice/audio/mel_plan.hpp>

// `mel_spectrogram`, whose result is an expression that computes only the frames that are asked of it.
namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA {

/// `samples` are all that the frames cover. Each frame has a lane to itself, so its bits do not depend on the others.
SLUICE_NOINLINE inline void write_mel_frames(const mel_plan& plan, const float* samples, index_t frames, float* out) {
  constexpr index_t lanes = max_lanes<float>;
  const index_t bins = std::ssize(plan.filters);
  scratch_space space;
  auto* const frame = space.take<float_lanes>(plan.size);
  auto* const room = space.take<complex_lanes>(2 * plan.size);
  auto* const mels = space.take<float_lanes>(bins);
  for (index_t first = 0; first < frames; first += lanes) {
    const index_t count = std::min(lanes, frames - first);
    if (count < lanes) std::fill_n(frame, plan.size, float_lanes{});
    copy_strided<float, 2>({samples + (first * plan.hop), {1, plan.hop}}, {reinterpret_cast<float*>(frame), {lanes, 1}},
                           {plan.size, count});
    power_spectrum(frame, plan.window, plan.roots, room);
    for (index_t k = 0; plan.options.power == 1 && k <= plan.size / 2; ++k) frame[k] = exact_sqrt(frame[k]);
    for (float_lanes* mel = mels; const mel_filter& filter : plan.filters) {
      float_lanes sum{};
      for (std::size_t k = 0; k < filter.weights.size(); ++k) sum += frame[filter.first + k] * filter.weights[k];
      *mel++ = sum;
    }
    copy_strided<float, 2>({reinterpret_cast<const float*>(mels), {1, lanes}}, {out + (first * bins), {bins, 1}},
                           {count, bins});
  }
}

/// `samples[0]` is the sample `start`. Fills the places from `first` up to `last` that lie outside the sound.
inline void pad_sound(float* samples, index_t start, index_t length, index_t first, index_t last,
                      sound_padding padding) {
  const auto outside = [&](index_t place) {
    if (padding == sound_padding::zeros || length == 0) return 0.f;
    const index_t period = std::max<index_t>(2 * (length - 1), 1);  // A very short sound is reflected again and again.
    const index_t phase = std::abs(place) % period;
    return samples[std::min(phase, period - phase) - start];
  };
  for (index_t place = first; place < 0; ++place) samples[place - start] = outside(place);
  for (index_t place = std::max(first, length); place < last; ++place) samples[place - start] = outside(place);
}

struct mel_op : line_kernel<1> {
  std::shared_ptr<const mel_plan> plan;

  template <class X>
  SLUICE_NOINLINE void write(const region<2>& part, float* out, const auto&, const X& sound) const {
    const index_t length = sound.size();
    const index_t first = (part.start[0] * plan->hop) - plan->lead;
    const index_t last = first + ((part.count[0] - 1) * plan->hop) + plan->size;
    // A frame at the sound's end reflects the sample just before its own first.
    const index_t from = std::max<index_t>(first - 1, 0);
    const index_t to = std::min(last + 1, length);
    const index_t start = std::min(first, from);
    scratch_space space;
    auto* const samples = space.take<float>(std::max(last, to) - start);
    if (from < to)
      write_request(sound, request_for<1>({{from}, {to - from}}), strided<float, 1>{samples + (from - start), {1}});
    pad_sound(samples, start, length, first, last, plan->options.padding);
    write_mel_frames(*plan, samples + (first - start), part.count[0], out);
  }
};

}  // namespace sluice::inline SLUICE_ABI::detail::inline SLUICE_ISA

namespace sluice::inline SLUICE_ABI {

/// Turns a sound into a lazy `float[frames, Bins]`. Make it once: copies share its tables, and any thread may call it.
template <index_t Bins>
class mel_spectrogram {
public:
  static_assert(Bins > 0, "mel_spectrogram<Bins> needs a number of bins above 0");

  explicit mel_spectrogram(const mel_spectrogram_options& options)
      : plan_(std::make_shared<const detail::mel_plan>(Bins, options)) {}

  template <tensor_like X>
    requires detail::passes<detail::sound_check<X>>
  [[nodiscard]] auto operator()(X&& sound) const {
    detail::check_same_rate(detail::mel_plan::operation, sound, plan_->options.rate);
    auto in = detail::operand(std::forward<X>(sound));
    const shape<dyn, Bins> size(plan_->frames_in(in.size()));
    return detail::make_expression<float>(size, detail::mel_op{{}, plan_}, std::move(in));
  }
  template <tensor_like X>
    requires(!detail::passes<detail::sound_check<X>>)
  auto operator()(X&&) const -> mistake<detail::sound_check<X>>;

private:
  std::shared_ptr<const detail::mel_plan> plan_;
};

}  // namespace sluice::inline SLUICE_ABI
