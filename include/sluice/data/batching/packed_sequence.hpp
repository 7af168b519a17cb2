#pragma once
#include <sluice/tensor/codec.hpp>
#include <sluice/tensor/expr/elementwise.hpp>

#include <numeric>

// The documents that `pack` takes, and the sequences that it fills.
namespace sluice::inline SLUICE_ABI::detail {

/// A document is a record of vectors. A lone vector is its "tokens".
template <class Element>
using document_t = std::conditional_t<instance_of<Element, record>, Element, record<field<"tokens", Element>>>;

/// The label that PyTorch's and Hugging Face's losses pass over.
inline constexpr int ignored_label = -100;

template <class Document>
struct packing;

template <class... Fields>
struct packing<record<Fields...>> {
  using document = record<Fields...>;
  /// The field called "tokens", or else the first.
  static constexpr std::size_t tokens = document::template contains<"tokens"> ? position_of<Fields...>("tokens") : 0;
  using token = input_value<member_t<tokens, document>>;

  template <class T>
  using field_check =
      check_all<typed_check<T>,
                check<input_shape<T>::rank == 1, diagnostic::wrong_rank<input_shape<T>, diagnostic::rank<1>>>,
                check<arithmetic<input_value<T>>, diagnostic::wrong_element_type<input_value<T>, diagnostic::number>>>;
  using verdict = check_all<field_check<typename Fields::type>..., integer_domain<token>>;

  using any_length = record<field<Fields::name, tensor<input_value<typename Fields::type>, dyn>>...>;

  template <index_t Length>
  using sequence =
      record<field<Fields::name, tensor<input_value<typename Fields::type>, Length>>...,
             field<"segment_ids", tensor<std::int32_t, Length>>, field<"positions", tensor<std::int32_t, Length>>>;

  template <index_t Length>
  static sequence<Length> allocate_sequence(index_t length, pool* buffers) {
    const shape<Length> size(unchecked{}, {length});
    const auto ids = [&] { return tensor_access::allocate<std::int32_t>(size, buffers); };
    return {{tensor_access::allocate<input_value<typename Fields::type>>(size, buffers)}..., {ids()}, {ids()}};
  }

  /// For each further field, what it holds at a separator and in padding. Without one, a field repeats its last value
  /// at a separator, and is 0 in padding.
  using fillers = std::tuple<std::optional<input_value<typename Fields::type>>...>;

  template <class... Given>
  static auto check_fillers(const record<Given...>&) -> std::type_identity<
      check_all<check<document::template contains<Given::name>,
                      diagnostic::no_such_field<field_name<Given::name>, diagnostic::fields<Fields::name...>>>...>>;

  template <class Given>
  static fillers find_fillers([[maybe_unused]] const Given& given) {
    fillers found;
    for_each_field([&](auto place) {
      constexpr auto name = member_name<place(), document>;
      using T = input_value<member_t<place(), document>>;
      if constexpr (Given::template contains<name>) {
        const auto value = given[field_name<name>{}];
        if (place() == tokens) fail("pack: the tokens are filled by .separator and .padding");
        if constexpr (std::integral<T>) {
          static_assert(std::integral<decltype(value)>, "a field of integers is filled with an integer");
          if (!fits<T>(value)) fail("pack: ", +value, " does not fit", in_field<document>(place()));
        }
        std::get<place()>(found) = static_cast<T>(value);
      } else if constexpr (name.view() == "labels" && place() != tokens) {
        if (!std::is_signed_v<T>)
          fail("pack: \"labels\" is unsigned, so it cannot hold -100: cast it, or state what fills it");
        std::get<place()>(found) = static_cast<T>(ignored_label);
      }
    });
    return found;
  }

  /// Calls `visit(field's place)`, as an integral constant.
  static void for_each_field(const auto& visit) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (visit(std::integral_constant<std::size_t, I>{}), ...);
    }(std::index_sequence_for<Fields...>{});
  }
};

/// A sequence of which the first `used` places are written.
template <class Document, index_t Length>
class open_sequence {
  using rules = packing<Document>;

public:
  using sequence = typename rules::template sequence<Length>;

  open_sequence(index_t length, pool* buffers) : values_(rules::template allocate_sequence<Length>(length, buffers)) {}

  [[nodiscard]] index_t room() const { return segment_ids().size() - used_; }

  /// `count` places of a document from `first` on, as one segment. The place after its last token is the separator.
  void append(const Document& from, index_t first, index_t count, std::int64_t separator,
              const typename rules::fillers& fillers) {
    rules::for_each_field([&](auto place) {
      const auto& in = from.template get<place()>();
      using T = value_of<decltype(in)>;
      const index_t copied = std::min(count, in.size() - first);
      T* const end = std::copy_n(in.data() + first, copied, values_.template get<place()>().data() + used_);
      if (copied == count) return;
      const T last = in.empty() ? T{} : in.data()[in.size() - 1];
      *end = place() == rules::tokens ? static_cast<T>(separator) : std::get<place()>(fillers).value_or(last);
    });
    std::fill_n(segment_ids().data() + used_, count, used_ == 0 ? 1 : segment_ids().data()[used_ - 1] + 1);
    std::int32_t* const positions = values_[field_name<"positions">{}].data() + used_;
    std::iota(positions, positions + count, 0);
    used_ += count;
  }

  sequence close(std::int64_t padding, const typename rules::fillers& fillers) && {
    const auto pad = [&](auto& values, auto with) { std::fill(values.begin() + used_, values.end(), with); };
    rules::for_each_field([&](auto place) {
      auto& values = values_.template get<place()>();
      using T = value_of<decltype(values)>;
      pad(values, place() == rules::tokens ? static_cast<T>(padding) : std::get<place()>(fillers).value_or(T{}));
    });
    pad(values_[field_name<"segment_ids">{}], 0);
    pad(values_[field_name<"positions">{}], 0);
    return std::move(values_);
  }

  void save(state_writer& out) const {
    write_count(out, used_);
    for_each_leaf([&](const auto& values) { write_raw(out, bytes_of(values.data(), to_size(used_))); }, values_);
  }
  void restore(state_reader& in) {
    used_ = read_at_most(in, room() - 1);
    for_each_leaf(
        [&]<class Values>(Values& values) {
          const std::string_view bytes = read_raw(in, to_size(used_) * sizeof(value_of<Values>));
          if constexpr (std::same_as<value_of<Values>, bool>)
            expect_state(bytes.find_first_not_of({"\0\1", 2}) == std::string_view::npos);
          bytes.copy(reinterpret_cast<char*>(values.data()), bytes.size());
        },
        values_);
    expect_state(used_ > 0 && segment_ids().data()[used_ - 1] <= used_);
  }

private:
  [[nodiscard]] const auto& segment_ids() const { return values_[field_name<"segment_ids">{}]; }

  sequence values_;
  index_t used_ = 0;
};

}  // namespace sluice::inline SLUICE_ABI::detail
