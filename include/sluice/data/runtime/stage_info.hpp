#pragma once
#include <sluice/core/deferred.hpp>
#include <sluice/core/stated_bool.hpp>
#include <sluice/data/runtime/carryover.hpp>

// A pipeline as a tree of plain values. Printing, equality, checkpoints and the rules about the order of stages all
// read it.
namespace sluice::inline SLUICE_ABI::detail {

/// Sizes that are no counts.
inline constexpr index_t endless = -1;
inline constexpr index_t unknown = -2;

constexpr bool is_known(index_t size) { return size >= 0; }

enum class stage_role : std::uint8_t {
  source,
  /// Passes on its inputs' tokens.
  mover,
  /// Calls a user's function in `visit`.
  function,
  /// Visits its input's tokens, and its own tokens are elements.
  producer,
};

/// What a stage's random numbers decide.
enum class random_use : std::uint8_t { none, order, values, inner_datasets };

/// Stands for a stage's element type among its arguments.
inline constexpr struct its_element_type_t {
} its_element_type;

/// One of a stage's arguments: words, a number, or a number among words, as in `{"seed %", 7}`.
struct argument {
  std::string words;
  std::optional<index_t> number{};
  bool is_element_type = false;

  argument(std::string pattern, std::optional<index_t> value) : words(std::move(pattern)), number(value) {}
  argument(its_element_type_t) : is_element_type(true) {}
  template <class T>
  argument(const T& value) {
    if constexpr (std::signed_integral<T>) {
      *this = {"%", value};
    } else {
      words = join(value);
    }
  }

  SLUICE_ON_DEMAND
  [[nodiscard]] std::string text() const {
    const std::size_t mark = words.find('%');
    return number && mark < words.size() ? join(words.substr(0, mark), *number, words.substr(mark + 1)) : words;
  }
};

class digester;
struct stage_info;

/// What only code that knows the stage's types can do. Each is null unless the stage has such a member, and takes
/// `node` first.
struct typed_calls {
  const void* node = nullptr;
  void (*digest)(const void*, digester&) = nullptr;
  /// Whether the function of a `flat_map` opens the file that a string names.
  bool (*opens_file)(const void*, const std::string&) = nullptr;

  // Earlier checkpoint formats do not say how long a value is, so passing over one takes its type.
  using copier = void (*)(const void*, state_reader&, state_writer&);
  /// One token, element or batch of those that the stage's state holds, and a number that stands for that type.
  copier copy_held = nullptr;
  std::uint16_t held_form = 0;
  copier copy_element = nullptr;
  copier copy_state = nullptr;
  /// Makes an inner dataset from a saved token. `owner` then keeps it alive.
  stage_info (*describe_part)(const void*, state_reader&, std::shared_ptr<const void>& owner) = nullptr;
  /// Writes the element at a position, and returns its token.
  index_t (*write_window)(const void*, index_t, state_writer&) = nullptr;
};

struct stage_info {
  /// The name of the function that made it. It is empty for a step that computes elements for the stage after it.
  std::string_view kind;
  std::vector<argument> arguments;
  /// As a checkpoint knows it, and with the names of axes. Both are empty in an outline.
  std::string element;
  std::string element_with_names;
  index_t size = unknown;
  std::vector<stage_info> inputs;

  stage_role role = stage_role::source;
  bool has_positions = false;
  bool is_deferred = false;
  /// False only behind an `any_dataset`; elsewhere the compiler knows.
  bool is_resumable = true;
  /// It changes no element and saves nothing, so a checkpoint fits with it or without it.
  bool is_transparent = false;
  /// It yields one element or error for each that it reads, in order.
  bool keeps_places = false;
  /// It has several inputs, and ends with the first of them to end.
  bool ends_with_any_input = false;
  /// Its data is in files that it opens by name.
  bool reads_files = false;
  /// How many threads should visit its tokens, and how many it uses itself.
  index_t threads = 1;
  index_t own_threads = 1;
  /// If it makes batches of one size, that size.
  index_t rows = 0;
  /// If it sorts elements into buckets, how many.
  index_t buckets = 0;
  /// The lane of `distribute` that it is in, and the share of a job's data that it keeps, or -1.
  index_t lane = -1;
  index_t share = -1;

  std::shared_ptr<carryover> carries;
  random_use draws = random_use::none;
  /// Whether it draws anew in each pass.
  bool redraws = false;
  /// If it redraws only by default, the option that would say so.
  const char* unstated_option = nullptr;
  /// It deals files out to workers, and each may as well keep those that it was dealt first.
  bool may_be_cached = false;

  /// The addresses of the data and functions that it uses.
  std::vector<const void*> addresses;
  /// Equal for two sources that read the same data.
  std::vector<std::uint64_t> sources;
  /// Above 0 if it skips records: equal for two stages that skip the same.
  std::uint64_t skipper = 0;
  /// Of the data that it holds, once a `digester` has been over the tree. A file that is away leaves it unknown.
  std::optional<std::uint64_t> digest;
  typed_calls typed;

  SLUICE_ON_DEMAND
  SLUICE_COLD void set(std::string_view name, std::initializer_list<argument> given = {}) {
    kind = name;
    arguments = given;
  }
  /// For a random stage: its seed, as the next argument, and what it draws.
  SLUICE_ON_DEMAND
  SLUICE_COLD void add_seed(const std::shared_ptr<carryover>& epochs, random_use use, bool anew) {
    arguments.emplace_back(epochs->given_seed ? "seed %" : "no seed", epochs->given_seed);
    carries = epochs;
    draws = use;
    redraws = anew;
  }
  /// The same, where an option decides and is on by default.
  SLUICE_ON_DEMAND
  void add_seed(const std::shared_ptr<carryover>& epochs, random_use use, stated_bool<true> anew, const char* option) {
    add_seed(epochs, use, anew);
    if (!anew.is_stated) unstated_option = option;
  }
  SLUICE_ON_DEMAND
  SLUICE_COLD void add_source(const void* data) {
    addresses.push_back(data);
    sources.push_back(std::bit_cast<std::uintptr_t>(data));
  }
  SLUICE_ON_DEMAND
  SLUICE_COLD void set_element(std::string type, std::string with_names) {
    element = std::move(type);
    element_with_names = std::move(with_names);
    for (argument& each : arguments) each.words = each.is_element_type ? element : each.words;
  }
  [[nodiscard]] index_t number(std::size_t place) const { return arguments[place].number.value_or(0); }
};

/// Calls `visit` with each stage, after its inputs.
template <class Stage>
void for_each_stage(Stage& last, const auto& visit) {
  for (Stage& input : last.inputs) for_each_stage(input, visit);
  visit(last);
}

bool any_stage(const stage_info& last, const auto& holds) {
  bool is_found = false;
  for_each_stage(last, [&](const stage_info& each) { is_found = is_found || holds(each); });
  return is_found;
}

SLUICE_ON_DEMAND
void reduce_to_outline(stage_info& last) {
  for_each_stage(last, [](stage_info& each) { each.set_element({}, {}), each.typed = {}; });
}
SLUICE_PRECOMPILE(reduce_to_outline);

/// The stage that a checkpoint knows in place of this one.
template <class Stage>
Stage& past_transparent(Stage& stage) {
  return stage.is_transparent ? past_transparent(stage.inputs.front()) : stage;
}

}  // namespace sluice::inline SLUICE_ABI::detail
