// pretraining_mpi FOLDER TOKENIZER RUN [STEP]: mixes two corpora by weight and packs their tokens. A run goes on from
// its checkpoint, is killed at STEP, and notes each step's tokens. pretraining_mpi.sh compares two runs.
#include <sluice/interop/mpi.hpp>
#include <sluice/io.hpp>
#include <sluice/json.hpp>
#include <sluice/tokenizer.hpp>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>

namespace sl = sluice;
using namespace sl::literals;

namespace {

constexpr sl::index_t sequences_per_step = 16;
constexpr sl::index_t last_step = 60;

auto training_batches(const std::string& folder, const sl::bpe_tokenizer& tokenizer, const sl::mpi_group& ranks) {
  const auto open = [](const std::string& name) { return sl::jsonl_dataset(name, sl::column<"text", std::string>()); };
  const auto lane_of = [&](sl::index_t lane, sl::index_t lanes) {
    const auto corpus = [&](const char* name) {
      return sl::shard_files(folder + name, open, lane, lanes, {.seed = 1}) | sl::repeat();
    };
    return sl::sample_from_datasets(std::vector{corpus("/fortunes-*.jsonl"), corpus("/dictionary-*.jsonl")}, {0.7, 0.3},
                                    {.seed = 2}) |
           sl::map([=](const auto& row) { return tokenizer(row["text"_f]); }) |
           sl::pack<512>({.separator = tokenizer.id("<|end|>")});
  };
  return sl::distribute(lane_of, {.lanes = 8, .ranks = ranks.size(), .rank = ranks.rank()}) |
         sl::batch(sequences_per_step / ranks.size());
}

}  // namespace

int main(int argc, char** argv) try {
  sl::mpi_group ranks;
  if (argc < 4) throw std::invalid_argument("usage: pretraining_mpi FOLDER TOKENIZER RUN [STEP]");
  const std::string run = std::string(argv[1]) + '/' + argv[3];
  const sl::index_t killed_at = argc > 4 ? std::stoi(argv[4]) : -1;

  auto batches = training_batches(argv[1], sl::bpe_tokenizer(argv[2], {.special_tokens_as_text = true}), ranks)
                     .create_initializable_iterator();
  sl::index_t step = 0;
  if (std::filesystem::exists(run + ".ckpt.0")) {
    ranks.restore_lanes(run + ".ckpt", batches, step);
  } else {
    batches.initialize();
  }
  if (ranks.rank() == 0)
    std::cout << argv[3] << ": " << ranks.size() << " ranks start at step " << step << '\n' << std::flush;

  std::ofstream log(run + ".tokens." + std::to_string(ranks.rank()), std::ios::app);
  while (step < last_step) {
    const auto tokens = batches.next().value()["tokens"_f];
    for (sl::index_t row = 0; row < tokens.extent(0); ++row) {
      std::string line = std::to_string(step) + ':';
      for (const std::int32_t token : tokens[row]) line += ' ' + std::to_string(token);
      log << line << '\n';
    }
    ranks.together([&] { log.flush(); });  // As a model's all-reduce would, it keeps the ranks in step.
    if (++step % 10 == 0) ranks.save(run + ".ckpt", batches, step);
    if (step == killed_at) (void)std::raise(SIGKILL);
  }
} catch (const std::exception& e) {
  std::cerr << e.what() << '\n';
  return 1;
}
