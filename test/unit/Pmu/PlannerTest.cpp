//===- PlannerTest.cpp - From a request to a plan -------------------------===//

#include "zbrs/Pmu/Planner.h"

#include "Testing.h"

using namespace zbrs;

static Machine makeAmd(bool HasBrs) {
  PmuDevice Core{.Name = "cpu",
                 .Type = PERF_TYPE_RAW,
                 .Caps = {{"branches", "16"}},
                 .Formats = {{"event", "config:0-7,32-35"}}};
  if (HasBrs)
    Core.Events["branch-brs"] = "event=0xc4";
  return {.Cpu = {.Vendor = "AuthenticAMD", .Family = 25, .Model = 1},
          .Pmus = {Core},
          .Kernel = llvm::VersionTuple(6, 8)};
}

TEST_CASE("each source has its own row, and is found by its name") {
  for (const SourceTraits &Each : allSources()) {
    CHECK(&traitsOf(Each.Kind) == &Each);
    CHECK(require(parseSource(Each.Name)) == Each.Kind);
  }
  CHECK_FALSE(require(parseSource("auto")));
  CHECK(takeDiagnostic(parseSource("pt").takeError()).Kind ==
        FailureKind::Usage);
}

TEST_CASE("the best source is that of the machine's branch stack") {
  Plan Brs = require(planRecording({}, makeAmd(/*HasBrs=*/true)));
  CHECK(Brs.Source == SourceKind::Brs);
  REQUIRE(Brs.Events.size() == 1);
  const perf_event_attr &Attr = Brs.Events.front().Attr;
  CHECK(Attr.config == 0xc4);
  CHECK(Attr.branch_sample_type ==
        (PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER));
  CHECK_FALSE(bool(Attr.freq));

  CHECK(require(planRecording({}, makeAmd(/*HasBrs=*/false))).Source ==
        SourceKind::Lbr);
  CHECK(require(planRecording({}, Machine())).Source == SourceKind::Soft);
}

TEST_CASE("without the right to sample, software stands in with a warning") {
  Machine Host = makeAmd(/*HasBrs=*/true);
  Host.Rights = {.OwnTasksError = EACCES, .Paranoid = 3};
  Plan Planned = require(planRecording({}, Host));
  CHECK(Planned.Source == SourceKind::Soft);
  CHECK(Planned.Warnings.size() == 1);
  CHECK_THAT(
      messageOf(planRecording({.Source = SourceKind::Brs}, Host).takeError()),
      ContainsSubstring("perf_event_paranoid is 3"));
}

TEST_CASE("what the BRS driver rejects is refused first") {
  auto Refusal = [](const Request &Wanted) {
    return messageOf(
        planRecording(Wanted, makeAmd(/*HasBrs=*/true)).takeError());
  };
  CHECK_THAT(Refusal({.Period = 16}), ContainsSubstring("too short"));
  CHECK(Refusal({.Period = 17}).empty());
  CHECK_THAT(Refusal({.Frequency = 100}), ContainsSubstring("fixed period"));
  CHECK_THAT(Refusal({.Filters = {"cond"}}),
             ContainsSubstring("no branch filter"));
}

TEST_CASE("training samples faster, and no default nears the kernel's limit") {
  auto PeriodOf = [](bool HasBrs, bool IsTraining, uint64_t Limit) {
    Machine Host = makeAmd(HasBrs);
    Host.Rights.MaxFrequency = Limit;
    perf_event_attr Attr =
        require(planRecording({.IsTraining = IsTraining}, Host))
            .Events.front()
            .Attr;
    // The kernel's frequency mode favours the start of each task.
    CHECK_FALSE(bool(Attr.freq));
    return uint64_t(Attr.sample_period);
  };
  bool HasBrs = GENERATE(true, false);
  CHECK(PeriodOf(HasBrs, false, 100'000) == 50'021);
  CHECK(PeriodOf(HasBrs, true, 100'000) == 10'007);
  CHECK(PeriodOf(HasBrs, true, 25'000) == 40'009);
  CHECK(PeriodOf(HasBrs, false, 1000) == 1'000'003);
}
