#include <catch2/catch.hpp>

#include "report/symbolise/display_names.h"
#include "report/symbolise/names.h"
#include "report/symbolise/rust_names.h"

namespace gpuleak::report {
namespace {

using Spellings = std::pair<std::string, std::string>;

TEST_CASE("a symbol is shown as its author wrote it") {
  const auto [symbol, shown] = GENERATE(values<Spellings>({
      {"_ZN1r4main28_$u7b$$u7b$closure$u7d$$u7d$17h655c411043587ba1E.llvm.7", "r::main::{closure}"},
      {"_ZN44_$LT$r..Grid$LT$T$GT$$u20$as$u20$r..Fill$GT$4fill17h0123456789abcdefE", "<r::Grid<T> as r::Fill>::fill"},
      {"_RNCNvCs6GmmlP4bgsG_1r4mains_0B3_", "r::main::{closure}"},
      {"_RNvMCs6GmmlP4bgsG_1rINtB2_4GridfE4growB2_", "r::Grid::grow"},
      {"_RNvXs_Cs6GmmlP4bgsG_1rINtB4_4GridfENtB4_4Fill4fillB4_", "<r::Grid as r::Fill>::fill"},
      {"_RNvMCs1_1rINtB2_4GridKj10_E4grow", "r::Grid::grow"},
      {"_Z5fetchPZL5fetchiE16_ZL5fetchi.Frame.actor", "fetch(int)"},
      {"_ZN2io6Loader4loadEPZNS0_4loadEiE26_ZN2io6Loader4loadEi.Frame.destroy.cold", "io::Loader::load(int)"},
      {"__solver_MOD_setup._omp_fn.0", "solver::setup"},
      {"__solver.details_MOD_setup", "solver::setup"},
      {"solver_mp_setup_", "solver::setup"},
      {"_QMsolverFsetupPfill", "solver::setup::fill"},
  }));
  CHECK(display_name(symbol) == shown);
}

TEST_CASE("any other symbol has no second spelling") {
  const std::string symbol = GENERATE("", "main", "_ZN4core4growEv", "_ZN4core4keptE", "__GL_MOD_Init", "set_mp_count",
                                      "_QQmain", "_Q", "_RN", "_RNvB_1a", "_RNvBzz_1a", "_ZN99999999999999999999999a");
  CHECK(display_name(symbol).empty());
}

TEST_CASE("a symbol that nests without end is left as it is") {
  CHECK(display_name("_R" + std::string(100'000, 'I')).empty());
}

TEST_CASE("Rust's library is told from the user's code without debug information") {
  const auto is_library = [](const std::string& symbol) {
    return is_rust_library(readable_name(symbol), "", display_name(symbol));
  };
  const auto method = [](const std::string& type, const std::string& trait) {
    const std::string part = "_$LT$" + type + "$u20$as$u20$" + trait + "$GT$";
    return "_ZN" + std::to_string(part.size()) + part + "1f17h0123456789abcdefE";
  };
  CHECK(is_library("_ZN4core3ptr4drop17h0123456789abcdefE"));
  CHECK_FALSE(is_library("_ZN4core3ptr4dropEv"));
  CHECK(is_library(method("alloc..Vec", "core..Drop")));
  CHECK(is_library(method("I", "core..IntoIterator")));
  CHECK_FALSE(is_library(method("alloc..Vec", "app..Fill")));
  CHECK_FALSE(is_library(method("app..Grid", "core..Drop")));
  CHECK(is_library("_RNvYNtCs1_3app4GridNtCs2_4core8Iterator4fold"));
  CHECK_FALSE(is_library("_RNvYNtCs2_4core5RangeNtCs1_3app4Fill4fill"));
}

TEST_CASE("a trait's method is named by its type") {
  CHECK(qualified_name("<r::Grid<T> as r::Fill>::fill") == "r::Grid::fill");
}

}  // namespace
}  // namespace gpuleak::report
