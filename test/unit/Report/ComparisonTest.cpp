//===- ComparisonTest.cpp - The difference of two profiles ----------------===//

#include "zbrs/Report/Comparison.h"

#include "Testing.h"

using namespace zbrs;

/// Each function has one edge.
static FdataProfile
makeProfile(std::initializer_list<std::pair<const char *, uint64_t>> Counts) {
  FdataRecords Records;
  for (auto [Name, Count] : Counts) {
    auto Index = uint32_t(Records.Names.size());
    Records.Names.emplace_back(Name);
    Records.Branches.push_back({{Index, 4}, {Index, 8}, Count});
  }
  return FdataProfile(std::move(Records));
}

TEST_CASE(
    "proportional profiles overlap wholly, and disjoint ones not at all") {
  FdataProfile Base = makeProfile({{"a", 1}, {"b", 3}});
  ProfileDiff Same =
      compareProfiles(Base, makeProfile({{"b", 30}, {"a", 10}}), 9);
  CHECK(Same.Overlap == 1);
  CHECK(Same.Functions.empty());
  CHECK(compareProfiles(Base, makeProfile({{"c", 4}}), 9).Overlap == 0);
}

TEST_CASE("the function whose share changes most comes first") {
  ProfileDiff Diff =
      compareProfiles(makeProfile({{"a", 2}, {"b", 2}}),
                      makeProfile({{"_Z1cv", 3}, {"a", 1}}), /*Top=*/2);
  CHECK(Diff.Overlap == 0.25);
  REQUIRE(Diff.Functions.size() == 2);
  CHECK(Diff.Functions[0].Name.Whole == "c()");
  CHECK(Diff.Functions[0].Second == 0.75);
  CHECK(Diff.Functions[1].Name.Symbol == "b");
}
