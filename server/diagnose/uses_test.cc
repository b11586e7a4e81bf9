#include "server/diagnose/uses.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "server/diagnose/call_tree.h"

namespace ranktap::diagnose {
namespace {

using Texts = std::vector<std::string>;

// Each path is its callers, the outermost first; "?" has no name.
Texts UsesOf(const std::vector<std::pair<std::string, int>>& paths) {
  v1::Stacks stacks;
  stacks.mutable_inspection()->set_kind(v1::Inspection::CALLERS);
  for (const auto& [path, time] : paths) {
    v1::Stacks::Stack& stack = *stacks.add_stacks();
    for (const std::string& name : Texts(absl::StrSplit(path + " MPI_Wait", ' '))) {
      stack.add_frames(stacks.frames_size());
      v1::Frame& frame = *stacks.add_frames();
      name.starts_with('?') ? frame.set_module(name) : frame.set_function(name);
    }
    stack.add_ranks(0);
    stack.add_counts(1);
    stack.add_time_ns(time);
  }
  CallTree tree;
  tree.Add(stacks);
  const v1::CallTree encoded = tree.Encode();
  Texts uses;
  for (const v1::CallTree::Node& node : encoded.functions()) {
    if (node.depth() == 1) uses.push_back(absl::StrCat(node.place(), " ", node.time_ns().total()));
  }
  return uses;
}

TEST(Uses, AreToldApartWhereTheirPathsPart) {
  EXPECT_EQ(UsesOf({{"main step p cg norm wait", 40},
                    {"main step p cg dot wait", 20},
                    {"main step u cg dot wait", 40}}),
            (Texts{"p > cg 60", "u > cg 40"}));
}

TEST(Uses, ThatTakeNearlyAllArePartedAgain) {
  EXPECT_EQ(UsesOf({{"main read wait", 10}, {"main run p wait", 50}, {"main run u wait", 40}}),
            (Texts{"p > wait 50", "u > wait 40", "read > wait 10"}));
}

TEST(Uses, GoByTheNextNameWhereCodeIsStripped) {
  EXPECT_EQ(UsesOf({{"?a solve ?c", 2}, {"?b flux ?c", 1}}), (Texts{"solve 2", "flux 1"}));
}

TEST(Uses, GoByANameThatTheyDoNotShare) {
  EXPECT_EQ(UsesOf({{"?a solve scalar", 2}, {"?b solve vector", 1}}),
            (Texts{"scalar 2", "vector 1"}));
}

TEST(Uses, WithNoNameGoByTheFork) {
  EXPECT_EQ(UsesOf({{"?a ?c", 2}, {"?b ?c", 1}}),
            (Texts{"(no symbol, in ?a) 2", "(no symbol, in ?b) 1"}));
}

TEST(Uses, LoseTheirNamespaceBeforeTheyAreCut) {
  EXPECT_EQ(UsesOf({{"Foam::fvMatrix<Foam::Vector<double>>::solveSegregated", 1}}),
            (Texts{"fvMatrix<Vector<double>>::solveSegregated 1"}));
}

TEST(Uses, ThatAreNearlyAllInALibraryStillGoByTheirCaller) {
  EXPECT_EQ(UsesOf({{"?a solve scalar sum", 98}, {"?b solve vector sum", 2}})[0],
            "scalar > sum 98");
}

TEST(Uses, OfOnePathGoByTheNearestName) {
  EXPECT_EQ(UsesOf({{"main norm ?", 1}}), (Texts{"norm 1"}));
}

}  // namespace
}  // namespace ranktap::diagnose
