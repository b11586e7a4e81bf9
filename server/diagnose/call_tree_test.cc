#include "server/diagnose/call_tree.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"

namespace ranktap::diagnose {
namespace {

void Add(v1::Stacks& stacks, const std::string& functions, int rank, uint64_t time_ns = 0) {
  v1::Stacks::Stack& stack = *stacks.add_stacks();
  for (absl::string_view function : absl::StrSplit(functions, ' ')) {
    stack.add_frames(stacks.frames_size());
    stacks.add_frames()->set_function(std::string(function));
  }
  stack.add_ranks(rank);
  stack.add_counts(1);
  stack.add_time_ns(time_ns);
}

TEST(CallTree, AThousandRanksAreOneLineAndTheOddOneComesFirst) {
  CallTree merged;
  for (int node = 9; node >= 0; --node) {
    v1::Stacks stacks;
    for (int rank = 100 * node; rank < 100 * node + 100; ++rank)
      Add(stacks, rank == 17 ? "main spin" : "main MPI_Barrier", rank);
    merged.Add(stacks);
  }
  const v1::CallTree tree = merged.Encode();
  std::vector<std::string> lines;
  for (const v1::CallTree::Node& node : tree.nodes())
    lines.push_back(
        absl::StrCat(node.depth(), " ", node.frame().function(), " ", FormatRanks(node.ranks())));
  EXPECT_THAT(lines,
              testing::ElementsAre("0 main 0-999", "1 spin 17", "1 MPI_Barrier 0-16,18-999"));
}

TEST(CallTree, TheFlatListCountsRecursionOnceAndSpreadsByRank) {
  v1::Stacks stacks;
  stacks.mutable_inspection()->set_kind(v1::Inspection::SAMPLE);
  Add(stacks, "main f g f", 0, 5);
  Add(stacks, "main f g", 0, 1);
  Add(stacks, "main f", 1, 2);
  CallTree merged;
  merged.Add(stacks);
  const v1::CallTree::Node f = merged.Encode().functions(0);
  EXPECT_EQ(f.frame().function(), "f");
  EXPECT_EQ(f.time_ns().total(), 8);
  EXPECT_EQ(f.self_time_ns().total(), 7);
  EXPECT_EQ(f.time_ns().max(), 6);
  EXPECT_EQ(f.time_ns().min_rank(), 1);

  CallTree of_one(RangesOf({1}));
  of_one.Add(stacks);
  EXPECT_EQ(of_one.Encode().time_ns(), 2);
  EXPECT_EQ(of_one.Encode().nodes_size(), 2);
}

TEST(CallTree, AHugeOneKeepsItsHeaviestNodes) {
  v1::Stacks stacks;
  for (int i = 0; i < 5000; ++i) Add(stacks, absl::StrCat("main f", i), 0, i);
  CallTree merged;
  merged.Add(stacks);
  const v1::CallTree tree = merged.Encode();
  EXPECT_EQ(tree.nodes_size(), 2000);
  EXPECT_EQ(tree.omitted_nodes(), 3001);
  EXPECT_EQ(tree.nodes(1).frame().function(), "f4999");
}

}  // namespace
}  // namespace ranktap::diagnose
