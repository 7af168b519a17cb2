#pragma once
#include <sluice/boosting/trees/model.hpp>
#include <sluice/core/files/replacement_file.hpp>

#include <charconv>

// `write_xgboost`, a model in XGBoost's JSON, which Treelite, SHAP and the converters to ONNX read too.
namespace sluice::inline SLUICE_ABI {
namespace detail {

/// One tree as XGBoost has it: an array for each property of its nodes. A template, so that only its users compile it.
template <std::same_as<forest> Forest>
class xgboost_tree {
public:
  xgboost_tree(const Forest& model, std::size_t tree) : model_(model), order_{{to_size(model.roots[tree]), INT32_MAX}} {
    // Only XGBoost 3 has a starting margin for each class, so it goes into the leaves of the first round.
    const float start = tree < model.outputs() ? model.start[tree] : 0;
    for (std::size_t id = 0; id < order_.size(); ++id) add_node(id, start);
    json = join(R"({"id":)", tree, R"(,"tree_param":{"num_deleted":"0","size_leaf_vector":"1","num_feature":")",
                model.columns(), R"(","num_nodes":")", order_.size(), "\"}");
    for (const char* const name : {"categories", "categories_nodes", "categories_segments", "categories_sizes"})
      arrays_.try_emplace(name);
    for (const auto& [name, values] : arrays_) json += join(",\"", name, "\":[", values, ']');
    json += '}';
  }

  std::string json;

private:
  template <class T>
  void add(const char* name, T value) {
    std::string& values = arrays_[name];
    if (!values.empty()) values += ',';
    if constexpr (std::floating_point<T>) {  // XGBoost takes a number with no exponent or point for an integer.
      constexpr float most = std::numeric_limits<float>::max();
      std::array<char, 32> digits{};
      values.append(digits.data(), std::to_chars(digits.data(), &digits.back(), std::clamp(value, -most, most),
                                                 std::chars_format::scientific)
                                       .ptr);
    } else {
      values += join(value);
    }
  }

  void add_node(std::size_t id, float start) {
    const auto [place, parent] = order_[id];
    const tree_node& node = model_.nodes[place];
    const bool is_leaf = model_.is_leaf(place);
    const bool has_categories = node.set >= 0;
    // XGBoost sends an unknown category left, so ours goes that way too.
    const bool is_mirrored = has_categories && model_.is_right(node, 0);
    const float value = is_leaf ? start + model_.values[place] : 0;
    add("parents", parent);
    add("left_children", is_leaf ? -1 : std::ssize(order_));
    add("right_children", is_leaf ? -1 : std::ssize(order_) + 1);
    add("split_indices", node.column);
    add("split_type", int{has_categories});
    add("default_left", int{!is_leaf && node.set != tree_node::missing_right});
    // It asks whether a number is below the threshold, where we ask whether it is at most that.
    add("split_conditions", is_leaf || has_categories ? value : std::nextafter(node.threshold, INFINITY));
    add("base_weights", value);
    add("loss_changes", model_.gains.empty() ? 0 : model_.gains[place]);
    add("sum_hessian", model_.covers.empty() ? 0 : model_.covers[place]);
    if (has_categories) add_categories(id, node, is_mirrored);
    if (is_leaf) return;
    for (const bool is_right : {is_mirrored, !is_mirrored}) order_.emplace_back(to_size(node.left + int{is_right}), id);
    if (order_.size() > model_.nodes.size()) fail<data_loss>("write_xgboost: the model's nodes do not form trees");
  }

  /// Those that go right in XGBoost.
  void add_categories(std::size_t id, const tree_node& node, bool is_mirrored) {
    const std::vector<float>& ids = model_.categories[to_size(node.column)].value().ids();
    const std::size_t before = categories_;
    for (std::uint32_t code = 1; code <= ids.size(); ++code) {
      if (model_.is_right(node, code) == is_mirrored) continue;
      add("categories", static_cast<int>(ids[code - 1]));
      ++categories_;
    }
    add("categories_nodes", id);
    add("categories_segments", before);
    add("categories_sizes", categories_ - before);
  }

  const Forest& model_;
  /// For each of XGBoost's nodes, its place among ours and its parent. A right child follows its sibling.
  std::vector<deferred<std::pair<std::size_t, std::size_t>, Forest>> order_;
  std::map<std::string, deferred<std::string, Forest>> arrays_;
  std::size_t categories_ = 0;
};

}  // namespace detail

/// Writes JSON that XGBoost loads, and scores as the model does. The file appears whole or not at all.
template <std::same_as<tree_model> Model>
void write_xgboost(const detail::path& location, const Model& model) {
  using detail::join;
  const detail::deferred<detail::forest, Model>& all = detail::tree_access::trees(model);
  const auto listed = [](std::size_t count, const auto& item) {
    std::string text;
    for (std::size_t i = 0; i < count; ++i) text += join(i == 0 ? "" : ",", item(i));
    return join('[', text, ']');
  };
  const std::size_t trees = all.roots.size();
  const bool is_logistic = all.loss == tree_loss::logistic;
  const std::size_t classes = all.loss == tree_loss::softmax ? all.outputs() : 0;
  const std::string objective =
      classes > 0 ? join(R"("multi:softprob","softmax_multiclass_param":{"num_class":")", classes, "\"}")
                  : join(is_logistic ? R"("binary:logistic")" : R"("reg:squarederror")",
                         R"(,"reg_loss_param":{"scale_pos_weight":"1"})");
  detail::replacement_file out("write_xgboost", location);
  out.write(join(
      R"({"version":[2,1,0],"learner":{"attributes":{},"feature_names":[],"feature_types":)",
      listed(all.columns(), [&](std::size_t column) { return all.categories[column] ? R"("c")" : R"("float")"; }),
      R"(,"objective":{"name":)", objective, R"(},"learner_model_param":{"boost_from_average":"0","num_target":"1")",
      R"(,"base_score":")", is_logistic ? "5E-1" : "0E0", R"(","num_class":")", classes, R"(","num_feature":")",
      all.columns(),
      R"("},"gradient_booster":{"name":"gbtree","model":{"gbtree_model_param":{"num_parallel_tree":"1","num_trees":")",
      trees, R"("},"iteration_indptr":)",
      listed((trees / all.outputs()) + 1, [&](std::size_t rounds) { return rounds * all.outputs(); }),
      R"(,"tree_info":)", listed(trees, [&](std::size_t tree) { return tree % all.outputs(); }), R"(,"trees":[)"));
  for (std::size_t tree = 0; tree < trees; ++tree)
    out.write(join(tree == 0 ? "" : ",", detail::xgboost_tree(all, tree).json));
  out.write("]}}}}\n");
  out.commit();
}

}  // namespace sluice::inline SLUICE_ABI
