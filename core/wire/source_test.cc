#include "core/wire/source.h"

#include "gtest/gtest.h"

namespace ranktap {
namespace {

TEST(Source, OnlyParametersAreDropped) {
  EXPECT_EQ(WithoutParameters("Solver::Step(int (*)(), double) const"), "Solver::Step");
  EXPECT_EQ(WithoutParameters("main::{lambda()#1}::operator()() const [clone .isra.0]"),
            "main::{lambda()#1}::operator()");
  for (const char* name :
       {"solve", "operator()", "each<main(int)::<lambda()> >", "(anonymous namespace)::f"})
    EXPECT_EQ(WithoutParameters(name), name);
}

}  // namespace
}  // namespace ranktap
