// Learns to transcribe the short prompts of Debian's asterisk-core-sounds-en-wav, with scheduled sampling and beam
// search, and writes one prompt's spectrogram to speech.png. They are too few to generalise from: it learns them by
// heart.
#include <sluice/audio.hpp>
#include <sluice/image.hpp>
#include <sluice/sluice.hpp>

#include <cstdio>
#include <filesystem>

namespace sl = sluice;
using namespace sl::literals;

namespace {

constexpr auto B = sl::axis<"batch">;
constexpr auto T = sl::axis<"time">;
constexpr auto L = sl::axis<"letter">;
constexpr std::string_view alphabet = "$^ abcdefghijklmnopqrstuvwxyz";
constexpr int end_token = 0;
constexpr int start_token = 1;
constexpr sl::index_t symbols = std::ssize(alphabet);
constexpr sl::index_t most_letters = 20;
constexpr sl::index_t rate = 8000;
constexpr sl::index_t bins = 32;
constexpr sl::index_t segments = 8;
constexpr sl::index_t width = 256;

using step = sl::tensor<float, B, width>;
/// What the cell keeps: the encoded sound, and how many letters it has given.
using state = std::tuple<step, sl::tensor<int, B>>;

/// From a line such as `auth-thankyou: Thank you.`, the sound's file and its letters between the two tokens.
auto parse(std::string_view line) {
  const std::size_t colon = std::min(line.find(':'), line.size());
  std::vector letters{start_token};
  for (const char each : line.substr(std::min(colon + 2, line.size()))) {
    const std::size_t symbol = alphabet.find(static_cast<char>(std::tolower(each)), 2);
    if (symbol != std::string_view::npos) letters.push_back(static_cast<int>(symbol));
  }
  letters.push_back(end_token);
  const std::string file = "/usr/share/asterisk/sounds/en_US_f_Allison/" + std::string(line.substr(0, colon)) + ".wav";
  return sl::record{"file"_f = file, "letters"_f = sl::to_tensor(letters)};
}

auto prompts() {
  const sl::mel_spectrogram<bins> mel({.rate = rate, .fft_size = 200, .hop = 80});
  const auto is_short_speech = [](const auto& row) {
    return row["letters"_f].size() > 3 && row["letters"_f].size() <= most_letters &&
           std::filesystem::exists(row["file"_f]);
  };
  const auto load = [=](const auto& row) {
    const auto levels = sl::eval(sl::log(mel(sl::decode_audio(sl::read_file(row["file"_f]), {.rate = rate})) + 1e-4f));
    return sl::record{"features"_f = (levels - sl::mean<0>(levels)) / 2.f, "letters"_f = row["letters"_f]};
  };
  return sl::text_line_dataset("/usr/share/doc/asterisk-core-sounds-en/core-sounds-en.txt.gz") |
         sl::filter([](std::string_view line) { return line.find('[') == std::string_view::npos; }) |  // Tones.
         sl::map(parse) | sl::filter(is_short_speech) | sl::map(load) | sl::cache();
}

auto by_duration() {
  const sl::record rules{"features"_f = sl::pad_to_longest<T>(0.f).with_lengths(),
                         "letters"_f = sl::pad_to_longest<L>(end_token).with_lengths()};
  return sl::bucket_by_sequence_length<B>([](const auto& row) { return row["features"_f].extent(0); }, {80, 120},
                                          {32, 32, 16}, rules);
}

/// Weights that learn by RMSProp.
template <sl::index_t Rows, sl::index_t Columns>
struct weights {
  using matrix = sl::tensor<float, Rows, Columns>;
  matrix values;
  matrix gradient{};
  matrix mean_square{};

  explicit weights(sl::philox& random) : values(0.05f * sl::normal_like(matrix(), random)) {}
  void learn(const auto& inputs, const auto& errors) { gradient += sl::einsum<"bi,bo->io">(inputs, errors); }
  void update() {
    sl::assign(mean_square, 0.99f * mean_square + 0.01f * sl::square(gradient));
    values -= 0.002f * gradient / (sl::sqrt(mean_square) + 1e-6f);
    gradient *= 0.f;
  }
};

/// The mean features of each eighth of a sound.
auto summarize(const sl::shaped<float, B, T, bins> auto& features, const sl::shaped<std::int64_t, B> auto& lengths) {
  const sl::index_t frames = sl::extent<T>(features);
  const auto times = sl::broadcast<B, T>(sl::arange(frames), lengths.size(), frames);
  const auto shares = sl::one_hot<segments>(sl::minimum(times * segments / lengths, segments - 1));
  const auto means = sl::einsum<"bts,btf->bsf">(shares, features) / (sl::cast<float>(lengths) / float{segments});
  return sl::eval(sl::rearrange<"b s f -> b (s f)">(means));
}

/// The next letter follows from the sound, the letter before and its place, through one hidden layer.
struct model {
  sl::philox random{1};
  weights<segments * bins, width> encoder{random};
  weights<symbols, width> embedding{random};
  weights<most_letters, width> places{random};
  weights<width, symbols> output{random};

  [[nodiscard]] state start(const auto& summary) const {
    return {sl::matmul(summary, encoder.values), sl::zeros<int, B>(summary.extent(0))};
  }
  std::pair<step, state> operator()(const step& letter, const state& before) const {
    const auto& [sound, place] = before;
    return {sl::maximum(sound + letter + sl::gather<0>(places.values, place), 0), state(sound, place + 1)};
  }

  /// One step of training, in which the model reads its own last letter with the given probability. Returns the loss.
  float train(const auto& batch, float probability, int seed) {
    const auto& [letters, lengths] = batch["letters"_f];
    const auto summary = summarize(batch["features"_f]["values"_f], batch["features"_f]["lengths"_f]);
    const auto column = [](const auto& ids, int time) { return sl::eval(sl::squeeze<1>(sl::slice<1, 1>(ids, time))); };
    sl::scheduled_embedding_training_sampler<step> sampler(probability, {.seed = seed});
    step inputs =
        sampler.initialize(sl::eval(sl::gather<0>(embedding.values, letters)), lengths - 1, embedding.values).inputs;
    sl::tensor<int, B> read = column(letters, 0);
    state now = start(summary);
    const step sound_errors = sl::zeros_like(inputs);
    float loss = 0;
    for (int time = 0; time + 1 < sl::extent<L>(letters); ++time) {
      const auto [hidden, next] = (*this)(inputs, now);
      const auto logits = sl::eval(sl::matmul(hidden, output.values));
      const auto truth = sl::eval(sl::one_hot<symbols>(column(letters, time + 1)));
      const auto counts = sl::eval(sl::cast<float>(lengths > time + 1) / static_cast<float>(sl::sum(lengths - 1)));
      loss -= sl::sum(sl::log_softmax(logits) * truth * counts);
      const auto errors = sl::eval((sl::softmax(logits) - truth) * counts);
      const step hidden_errors = sl::where(hidden > 0, sl::matmul(errors, sl::transpose(output.values)), 0);
      output.learn(hidden, errors);
      embedding.learn(sl::one_hot<symbols>(read), hidden_errors);
      places.learn(sl::one_hot<most_letters>(std::get<1>(now)), hidden_errors);
      sound_errors += hidden_errors;
      const auto drawn = sampler.sample(time, logits, next);  // -1 where the true letter is read.
      inputs = sampler.next_inputs(time, logits, next, drawn).inputs;
      read = sl::where(drawn >= 0, drawn, column(letters, time + 1));
      now = next;
    }
    encoder.learn(summary, sound_errors);
    encoder.update();
    embedding.update();
    places.update();
    output.update();
    return loss;
  }
};

std::string spelled(const auto& letters) {
  std::string text;
  for (const auto letter : letters) {
    if (letter > start_token) text += alphabet[static_cast<std::size_t>(letter)];
  }
  return text;
}

void transcribe(const model& trained, const auto& batch) {
  const auto summary = summarize(batch["features"_f]["values"_f], batch["features"_f]["lengths"_f]);
  sl::beam_search_decoder search(trained, {.beam_width = 4},
                                 [&](const step& hidden) { return sl::matmul(hidden, trained.output.values); });
  const auto first = search.initialize(trained.start(summary), trained.embedding.values,
                                       sl::full<int, B>(start_token, summary.extent(0)), end_token);
  const auto beams = sl::dynamic_decode(search, first, {.maximum_iterations = most_letters}).predicted_ids;
  for (sl::index_t row = 0; row < std::min<sl::index_t>(summary.extent(0), 3); ++row) {
    std::printf("said: %-20s heard: %s\n", spelled(batch["letters"_f]["values"_f][row]).c_str(),
                spelled(sl::eval(sl::slice<1, 1>(beams[row], 0))).c_str());
  }
}

}  // namespace

int main() try {
  const auto clips = prompts();
  const auto shuffled = clips | sl::shuffle(sl::everything, {.seed = 1});
  const auto mask = [](const auto& row, auto& random) {
    const auto masked = sl::spec_augment(row["features"_f], random, {.time_width = 8, .frequency_width = 4});
    return sl::record{"features"_f = masked, "letters"_f = row["letters"_f]};
  };
  const auto batches = shuffled | sl::random_map(mask, {.seed = 2}) | by_duration();
  std::printf("%s prompts\n", sl::to_string(sl::count(clips)).c_str());

  model learner;
  for (int epoch = 1, steps = 0; epoch <= 150; ++epoch) {
    std::vector<float> losses;
    for (const auto& batch : batches)
      losses.push_back(learner.train(batch, sl::linear_schedule(epoch, 150, 0.3), ++steps));
    if (epoch == 1 || epoch % 30 == 0) std::printf("epoch %3d  loss %.3f\n", epoch, sl::mean(losses));
  }
  for (const auto& batch : shuffled | by_duration() | sl::take(3)) transcribe(learner, batch);

  const auto features = clips.pass().next().value()["features"_f];
  sl::write_png("speech.png", sl::resize<8 * bins, 768>(sl::flip<0>(sl::transpose(features))));
  std::printf("wrote speech.png, with time from left to right and the low frequencies below\n");
} catch (const std::exception& e) {
  (void)std::fprintf(stderr, "%s\n", e.what());
  return 1;
}
