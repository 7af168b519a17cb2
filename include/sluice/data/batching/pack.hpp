#pragma once
#include <sluice/data/batching/packed_sequence.hpp>
#include <sluice/data/stage.hpp>
#include <sluice/tensor/ops/slice.hpp>

// `pack`, which fills sequences of one length with documents of any length.
namespace sluice::inline SLUICE_ABI {

/// What becomes of a document that is longer than a sequence, with its separator.
enum class too_long : std::uint8_t {
  /// It goes on in further sequences.
  cut,
  /// It loses its end.
  truncate,
  drop,
  /// It is an `invalid_argument`.
  refuse,
};

struct pack_options {
  /// A token to put after each document.
  std::optional<std::int64_t> separator{};
  /// Above 0, a document goes whole into the fullest of this many open sequences that has room for it.
  detail::integer bins = 0;
  /// Drops the sequences that are still open at the end, instead of padding them.
  bool drop_remainder = false;
  /// The token in unused places.
  std::int64_t padding = 0;
  /// By default `cut`. With bins and further fields it is `refuse`, since the parts would lose what they depend on.
  std::optional<sluice::too_long> too_long{};
};

namespace detail {

template <class Input, index_t Length, class Document = document_t<element_of<Input>>>
struct pack_node : producer_node<typename open_sequence<Document, Length>::sequence, Input> {
  static constexpr bool resumable = Input::resumable;

  Input input;
  index_t length;
  pack_options options;
  typename packing<Document>::fillers fillers;

  [[nodiscard]] too_long overlong() const {
    return options.too_long.value_or(options.bins > 0 && arity<Document>() > 1 ? too_long::refuse : too_long::cut);
  }
  [[nodiscard]] index_t size() const {
    return input.size() == 0 || (input.size() == endless && options.separator && overlong() != too_long::drop)
               ? input.size()
               : unknown;
  }
  using kept = typename packing<Document>::any_length;

  void describe(stage_info& out) const {
    out.set("pack", {length,
                     {options.separator ? "%" : "no separator", options.separator},
                     options.bins.value,
                     options.drop_remainder,
                     options.padding});
    // The others leave every document that they pack as it is, so one can go on where the other stopped.
    if (overlong() == too_long::truncate) out.arguments.emplace_back("truncate");
    if (overlong() == too_long::drop) out.arguments.emplace_back("drop");
  }
  void copy_state(state_reader& in, state_writer&) const {
    for (std::size_t left = read_length(in); left > 0; --left) open_sequence<kept, Length>(length, nullptr).restore(in);
    if (in.read<bool>()) (void)in.read<kept>(), (void)read_varint(in);
  }

  class cursor {
  public:
    cursor(const pack_node& node, const context& where) : node_(node), where_(where), input_(node.input, where) {}

    bool next(token_t<pack_node>& out) {
      out.reset();
      const bool cuts_anywhere = node_.options.bins == 0;
      while (placed_ < places_ || read_document()) {
        const index_t left = places_ - placed_;
        const auto chosen = cuts_anywhere ? open_.begin() : best_fit(left);
        const bool needs_room = chosen == open_.end() && left < node_.length && std::ssize(open_) == node_.options.bins;
        if (needs_room && !cuts_anywhere) return emit(best_fit(0), out);
        const auto target = chosen != open_.end() ? chosen : open_.emplace(open_.end(), node_.length, where_.buffers());
        const index_t count = std::min(left, target->room());
        target->append(document_.value(), placed_, count, node_.options.separator.value_or(0), node_.fillers);
        placed_ += count;
        if (target->room() == 0) return emit(target, out);
      }
      if (node_.options.drop_remainder) open_.clear();
      return !open_.empty() && emit(open_.begin(), out);
    }

    /// Of the document in hand, only what is left, and one value for the separator to repeat.
    void save(stage_state& out) const {
      write_count(out, open_.size());
      for (const auto& each : open_) each.save(out);
      out.write(placed_ < places_);
      if (placed_ < places_) {
        const index_t first = std::max<index_t>(placed_ - 1, 0);
        for_each_leaf([&](const auto& values) { out.write(eval(slice<0>(values, first, values.size() - first))); },
                      document_.value());
        write_count(out, placed_ - first);
      }
      out.add_input(input_);
    }
    void restore(stage_reader& in) {
      for (index_t left = read_at_most(in, std::max<index_t>(node_.options.bins, 1)); left > 0; --left)
        open_.emplace_back(node_.length, where_.buffers()).restore(in);
      if (in.read<bool>()) {
        begin(in.read<kept>());
        placed_ = read_at_most(in, places_);
      }
      in.restore_input(input_);
    }

  private:
    using sequences = std::vector<open_sequence<kept, Length>>;

    bool read_document() {
      for (std::optional<element_of<Input>> element; placed_ == places_;) {
        where_.check_wanted();
        document_.reset();
        if (!input_.next(element)) return false;
        if constexpr (instance_of<element_of<Input>, record>) {
          begin(*element);
        } else {
          begin({{*element}});
        }
        if (places_ > node_.length && node_.overlong() != too_long::cut) shorten();
      }
      return true;
    }

    void shorten() {
      const index_t needed = std::exchange(places_, 0);
      if (node_.overlong() == too_long::refuse) {
        fail("pack: a document needs ", needed, " places, and a sequence has ", node_.length,
             ": set .too_long to truncate, cut or drop");
      }
      if (node_.overlong() == too_long::drop) return;
      const index_t kept_tokens = node_.length - (node_.options.separator ? 1 : 0);
      kept start = document_.value();
      for_each_leaf([&](auto& values) { values = eval(slice<0>(values, 0, kept_tokens)); }, start);
      begin(std::move(start));
    }

    void begin(kept document) {
      const index_t size = document.template get<packing<Document>::tokens>().size();
      packing<Document>::for_each_field([&](auto place) {
        const index_t found = document.template get<place()>().size();
        if (found != size)
          fail("pack: expected ", size, " values, as many as tokens, got ", found, in_field<kept>(place()));
      });
      document_ = std::move(document);
      placed_ = 0;
      places_ = size + (node_.options.separator ? 1 : 0);
    }

    /// The first of the fullest that have this much room.
    typename sequences::iterator best_fit(index_t wanted) {
      auto best = open_.end();
      for (auto each = open_.begin(); each != open_.end(); ++each) {
        if (each->room() >= wanted && (best == open_.end() || each->room() < best->room())) best = each;
      }
      return best;
    }

    bool emit(typename sequences::iterator done, token_t<pack_node>& out) {
      out = std::move(*done).close(node_.options.padding, node_.fillers);
      open_.erase(done);
      return true;
    }

    const pack_node& node_;
    context where_;
    element_reader<Input> input_;
    sequences open_;
    std::optional<kept> document_;
    /// How many places of the document are in sequences, and how many it takes with its separator.
    index_t placed_ = 0;
    index_t places_ = 0;
  };
};

template <index_t Length, class Fillers>
auto pack_stage(index_t length, const pack_options& options, const Fillers& fillers) {
  if (length < 1 || length >= INT32_MAX) fail("pack: expected a length in [1, 2^31 - 1), got ", length);
  if (options.bins < 0) fail("pack: expected 0 or more bins, got ", options.bins.value);
  // The options are shared because GCC 12 takes each copy of an empty optional for a read of unset memory.
  return node_stage(
      [length, shared = std::make_shared<const pack_options>(options), fillers]<class Input>(const Input& input) {
        using rules = packing<document_t<element_of<Input>>>;
        using verdict = check_all<typename rules::verdict, typename decltype(rules::check_fillers(fillers))::type>;
        if constexpr (passes<verdict>) {
          for (const std::int64_t token : {shared->separator.value_or(0), shared->padding})
            (void)scalar_as<typename rules::token>("pack", token);
          return pack_node<Input, Length>{{}, input, length, *shared, rules::find_fillers(fillers)};
        } else {
          return refusal<verdict>{};
        }
      });
}

}  // namespace detail

/// Sequences of `Length` tokens from documents, which are vectors of integers, or records of "tokens" and further
/// vectors as long. Each gains "segment_ids", which count its documents from 1 and are 0 in padding, and "positions",
/// which count from 0 in each segment. By default documents are joined, and cut wherever a sequence ends.
/// `fillers` says what further fields hold at a separator and in padding. For "labels" that is -100.
template <index_t Length, class... Fields>
  requires(Length > 0)
[[nodiscard]] auto pack(const pack_options& options = {}, const record<Fields...>& fillers = {}) {
  return detail::pack_stage<Length>(Length, options, fillers);
}

/// With a length that is known at run time, and perhaps a name for the axis: `pack<T>(2048)`.
template <index_t Name = dyn, class... Fields>
  requires(Name == dyn || detail::named<Name>)
[[nodiscard]] auto pack(detail::integer length, const pack_options& options = {},
                        const record<Fields...>& fillers = {}) {
  return detail::pack_stage<Name>(length, options, fillers);
}

}  // namespace sluice::inline SLUICE_ABI
