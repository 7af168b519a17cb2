#pragma once
#include <sluice/data/runtime/context.hpp>

#include <version>
#ifdef __cpp_lib_jthread
#include <stop_token>
#endif

// Tells a user's source that its pass is abandoned.
namespace sluice::inline SLUICE_ABI::detail {

#ifdef __cpp_lib_jthread
using stop_source = std::stop_source;
#else
/// libc++ 19 has no stop tokens, so no source can ask for one.
struct stop_source {
  struct token {};
  [[nodiscard]] static token get_token() { return {}; }
  static void request_stop() {}
};
#endif
using stop_token = decltype(stop_source().get_token());

/// It costs nothing unless a token is asked for.
class stop_request {
public:
  explicit stop_request(const context& where) : signal_(where.stop) {}

  [[nodiscard]] stop_token token() {
    listener_.reset();
    const stop_source& source = source_.emplace();
    if (signal_ != nullptr)
      listener_.emplace(signal_, [](void* self) { static_cast<stop_request*>(self)->request(); }, this);
    return source.get_token();
  }
  void request() {
    if (source_) source_->request_stop();
  }

private:
  stop_signal* signal_;
  std::optional<stop_source> source_;
  std::optional<stop_signal::listener> listener_;
};

}  // namespace sluice::inline SLUICE_ABI::detail
