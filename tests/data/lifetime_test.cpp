// Results and views that could outlive their values.
#include "support/test.hpp"

namespace {

struct with_matrix {
  Eigen::Vector2f point;
};

float total_of(sl::tensor_view<const float, dyn> values) { return sl::sum(values); }

}  // namespace

TEST_CASE("an Eigen expression over what outlives the call is read") {
  const auto rows = sl::from_tensor_slices(counting<float, 2, 2>());
  CHECK_READS("[0, 2] [4, 6]", rows | sl::map([](const auto& x) { return sl::to_eigen(x) * 2.f; }));
  const Eigen::Matrix2f twice = 2 * Eigen::Matrix2f::Identity();
  CHECK_READS("[0, 2] [4, 6]", rows | sl::map([twice](const auto& x) { return twice * sl::to_eigen(x); }));
  CHECK_READS("[0, 2] [4, 6]", rows | sl::map([&twice](const auto& x) { return twice * sl::to_eigen(x); }));
  CHECK_READS("[0, 2] [4, 6]", rows | sl::map([](const auto& x) {
                                 const Eigen::VectorXf local = sl::to_eigen(x);
                                 return (local * 2.f).eval();
                               }));
  CHECK_READS("[2, 4]", sl::from_range(std::vector{with_matrix{{1, 2}}}) |
                            sl::map([](const with_matrix& each) { return each.point * 2.f; }));
}

// AddressSanitizer keeps locals off the stack, and reports the fault itself.
#if !defined(__has_feature)
#define SLUICE_LOCALS_ON_STACK
#elif !__has_feature(address_sanitizer)
#define SLUICE_LOCALS_ON_STACK
#endif
#ifdef SLUICE_LOCALS_ON_STACK
TEST_CASE("an Eigen expression over a local is refused") {
  const auto dangling = sl::range(1) | sl::map([size = 8](auto n) {
                          const Eigen::VectorXf local = Eigen::VectorXf::Constant(size, static_cast<float>(n));
                          return std::tuple(n, (local * 2.f).array().abs());
                        });
  CHECK_MATCHES(read_with_errors(dangling), "<invalid_argument: *over one of its locals: call .eval() on it>");
}
#endif

TEST_CASE("a view of a temporary keeps it alive") {
  sl::tensor_view<const float, dyn> view = sl::full<float, dyn>(1.f, 3);
  const auto other = sl::full<float, dyn>(9.f, 3);  // It would get the same memory.
  CHECK_SHOWS("[1, 1, 1]", view);
  view = sl::full<float, 2, 2>(2.f)[1];
  CHECK(total_of(view) + total_of(sl::eval(other * 2.f)) == 58);
}
