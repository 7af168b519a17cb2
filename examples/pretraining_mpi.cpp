// pretraining_mpi FOLDER TOKENIZER RUN LAST [KILLED]: mixes two corpora by their shares of the tokens, and packs them.
// A run goes on from its checkpoint up to step LAST, is killed at step KILLED, and notes each step's tokens. One that
// starts after step 0 anneals, with more of the dictionary. pretraining_mpi.sh compares two runs.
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
using ids = sl::tensor<std::int32_t, sl::dyn>;

auto training_batches(const std::string& folder, const sl::bpe_tokenizer& tokenizer, const sl::mpi_group& ranks,
                      double dictionary_share, const sl::mix_counts& counts) {
  const auto open = [](const std::string& name) { return sl::jsonl_dataset(name, sl::column<"text", std::string>()); };
  const auto lane_of = [&](sl::index_t lane, sl::index_t lanes) {
    const auto corpus = [&](const char* name) {
      return sl::shard_files(folder + name, open, lane, lanes, {.seed = 1}) | sl::repeat() |
             sl::tokenize<"text">(tokenizer);
    };
    return sl::mix<ids>({{"fortunes", 1 - dictionary_share, corpus("/fortunes-*.jsonl")},
                         {"dictionary", dictionary_share, corpus("/dictionary-*.jsonl")}},
                        {.counts = counts}) |
           sl::pack<512>({.separator = tokenizer.id("<|end|>")});
  };
  return sl::distribute(lane_of, {.lanes = 8, .ranks = ranks.size(), .rank = ranks.rank()}) |
         sl::batch(sequences_per_step / ranks.size());
}

}  // namespace

int main(int argc, char** argv) try {
  sl::mpi_group ranks;
  if (argc < 5) throw std::invalid_argument("usage: pretraining_mpi FOLDER TOKENIZER RUN LAST [KILLED]");
  const std::string run = std::string(argv[1]) + '/' + argv[3];
  const sl::index_t last_step = std::stoi(argv[4]);
  const sl::index_t killed_at = argc > 5 ? std::stoi(argv[5]) : -1;
  const bool resumes = std::filesystem::exists(run + ".ckpt.0");

  const sl::mix_counts counts;
  auto batches = training_batches(argv[1], sl::bpe_tokenizer(argv[2]), ranks, resumes ? 0.6 : 0.3, counts)
                     .create_initializable_iterator();
  sl::index_t step = 0;
  if (resumes) {
    ranks.restore_lanes(run + ".ckpt", batches, step);
  } else {
    batches.initialize();
  }
  if (ranks.rank() == 0)
    std::cout << argv[3] << ": " << ranks.size() << " ranks start at step " << step << '\n' << std::flush;

  std::ofstream log(run + ".from" + std::to_string(step) + '.' + std::to_string(ranks.rank()));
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
  if (ranks.rank() == 0) {
    std::cout << argv[3] << ": at step " << step << ", rank 0's lanes have had " << counts["fortunes"].tokens
              << " tokens of fortunes and " << counts["dictionary"].tokens << " of the dictionary\n";
  }
} catch (const std::exception& e) {
  std::cerr << e.what() << '\n';
  return 1;
}
