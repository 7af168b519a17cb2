#include "support/test.hpp"

#include <boost/hana/adapt_struct.hpp>
#include <boost/hana/at_key.hpp>

struct labelled {
  sl::tensor<float, 2> x;
  int y = 0;
};
BOOST_HANA_ADAPT_STRUCT(labelled, x, y);

template <class Record, class Name>
concept has_field = requires(Record r) { r[Name{}]; };

TEST_CASE("a record is read by name and by structured binding") {
  sl::record r{"x"_f = 1.5, "name"_f = std::string("a")};
  r["x"_f] = 2.5;
  const auto& [x, name] = r;
  CHECK(x == 2.5);
  CHECK(name == "a");
  CHECK(r == sl::record{"x"_f = 2.5, "name"_f = std::string("a")});
  CHECK_SHOWS(R"({x: 2.5, name: "a"})", r);
  STATIC_REQUIRE(has_field<decltype(r), sl::field_name<"x">> && !has_field<decltype(r), sl::field_name<"z">>);
}

TEST_CASE("a record is a Hana struct") {
  CHECK(boost::hana::at_key(sl::record{"x"_f = 1, "y"_f = 2}, boost::hana::string_c<'y'>) == 2);
}

TEST_CASE("a user's struct is an element, and its batch is a record") {
  const auto structs = sl::from_range(std::vector<labelled>{{{1, 2}, 7}, {{3, 4}, 8}});
  STATIC_REQUIRE(std::same_as<sl::element_t<decltype(structs)>, labelled>);
  CHECK_READS("{x: [[1, 2], [3, 4]], y: [7, 8]}", structs | sl::batch(2));
  CHECK_READS("{x: [2, 4], y: 7} {x: [6, 8], y: 8}",
              structs | sl::map([](const labelled& row) { return labelled{row.x * 2, row.y}; }));
}
