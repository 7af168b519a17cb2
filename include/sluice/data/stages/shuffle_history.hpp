#pragma once
#include <sluice/data/node/saved_tokens.hpp>
#include <sluice/data/stages/shuffle_queue.hpp>

#include <numeric>

// Lets a snapshot stand for a large shuffle buffer without copying it. The tokens that leave the buffer are kept for as
// long as a snapshot has them, and on saving the draws are made again to find where each was.
namespace sluice::inline SLUICE_ABI::detail {

template <class Token>
class shuffle_history {
public:
  /// The queue after so many draws.
  struct moment {
    std::uint64_t drawn;
    std::size_t length;
  };

  shuffle_history(shuffle_queue<Token>& queue, const word_stream& words)
      : queue_(&queue), seeds_(words.seeds), first_(words.drawn()) {}

  /// Hold it while drawing.
  std::mutex mutex;

  /// `had_arrivals` says whether a token came in for each that was drawn.
  void note_drawn(std::span<const Token> tokens, bool had_arrivals) {
    if (had_arrivals) arrivals_end_ = first_ + left_.size() + tokens.size();
    left_.insert(left_.end(), tokens.begin(), tokens.end());
    std::erase_if(moments_, [](const auto& each) { return each.expired(); });
    const std::shared_ptr<const moment> oldest = moments_.empty() ? nullptr : moments_.front().lock();
    std::size_t unwanted = moments_.empty() ? left_.size() : 0;
    if (oldest) unwanted = oldest->drawn - first_;
    if (2 * unwanted < left_.size()) return;
    left_.erase(left_.begin(), left_.begin() + static_cast<std::ptrdiff_t>(unwanted));
    first_ += unwanted;
  }

  /// The present can be written for as long as the result lives.
  std::shared_ptr<const moment> keep() {
    const std::lock_guard lock(mutex);
    auto now = std::make_shared<const moment>(moment{first_ + left_.size(), queue_->length});
    moments_.push_back(now);
    return now;
  }
  /// For a cursor that ends before its snapshots do.
  void take_over_queue() {
    const std::lock_guard lock(mutex);
    last_queue_ = std::move(*queue_);
    queue_ = &last_queue_;
  }

  void write(state_writer& out, const moment& then) {
    const std::lock_guard lock(mutex);
    std::vector<const Token*> tokens(then.length + 1);  // Later arrivals all go to the last.
    shuffle_queue<std::size_t> places{std::vector<std::size_t>(then.length + 1), 0, then.length};
    std::iota(places.ring.begin(), places.ring.end(), 0);
    word_stream words(seeds_);
    words.seek(then.drawn);
    for (std::uint64_t draw = then.drawn; draw < first_ + left_.size(); ++draw) {
      std::size_t place = then.length;
      draw < arrivals_end_ ? places.exchange(
                                 std::span(&place, 1), words, [](std::size_t) {})
                           : void(places.drain(std::span(&place, 1), words));
      tokens[place] = &left_[draw - first_];
    }
    for (std::size_t i = 0; i < places.length; ++i) tokens[places.at(i)] = &queue_->at(i);
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < then.length; ++i) bytes += bytes_held(*tokens[i]) + sizeof(Token);
    state_access::bytes(out).reserve(state_access::bytes(out).size() + bytes + (bytes / 16));
    write_tokens<Token>(out, then.length, [&](std::size_t i) -> const Token& { return *tokens[i]; });
  }

private:
  shuffle_queue<Token>* queue_;
  shuffle_queue<Token> last_queue_;
  std::pair<std::uint64_t, std::uint64_t> seeds_;
  /// The tokens that have been drawn, from draw number `first_` on.
  std::vector<Token> left_;
  std::uint64_t first_;
  std::uint64_t arrivals_end_ = 0;
  std::vector<std::weak_ptr<const moment>> moments_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
