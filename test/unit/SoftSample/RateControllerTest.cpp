//===- RateControllerTest.cpp - The rate, on simulated time ---------------===//

#include "RateController.h"

#include "Testing.h"

using namespace zbrs;
using namespace std::chrono_literals;

namespace {

struct Simulation {
  explicit Simulation(double Budget) : Rate(Budget, 500us) {}

  /// Returns the ticks in \p Span of the program's time, each at \p TickCost.
  double run(Time Span, Time TickCost) {
    double Ticks = 0;
    for (Time End = ProgramTime + Span; ProgramTime < End; ++Ticks) {
      Time Period = Rate.period();
      Rate.add(1, TickCost, Period);
      ProgramTime += Period;
      Cost += TickCost;
    }
    return Ticks;
  }

  double overhead() const { return Cost / 1.0ns / (ProgramTime / 1.0ns); }

  RateController Rate;
  Time ProgramTime{};
  Time Cost{};
};

} // namespace

TEST_CASE("the overhead settles at the budget, whatever a tick costs") {
  double Budget = GENERATE(0.02, 0.25);
  Time TickCost = GENERATE(100us, 3000us);
  Simulation Job(Budget);
  Job.run(60s, TickCost);
  CHECK(Job.overhead() == Approx(Budget).epsilon(0.03));
}

TEST_CASE("phases of unlike cost get ticks at a like rate") {
  Simulation Job(0.25);
  double Cheap = 0, Dear = 0;
  for (int Turn = 0; Turn < 50; ++Turn) {
    Cheap += Job.run(100ms, 200us);
    Dear += Job.run(100ms, 800us);
  }
  CHECK(Dear / Cheap == Approx(1).epsilon(0.1));
  CHECK(Job.overhead() == Approx(0.25).epsilon(0.05));
}

TEST_CASE("an expensive start is made up for, at half the rate or more") {
  Simulation Job(0.25);
  Job.run(20ms, 20ms);
  CHECK(Job.overhead() > 1);
  Job.run(30s, 400us);
  CHECK(Job.overhead() == Approx(0.25).epsilon(0.02));

  RateController Rate(0.25, 1ms);
  Rate.add(1000, 1s, 0s);
  CHECK(Rate.period() / 1.0ms == Approx(8).epsilon(0.01));
}

TEST_CASE("a short program gets ticks on the smallest budget") {
  CHECK(Simulation(0.01).run(10ms, 500us) >= 6);
}

TEST_CASE("a wish for a higher overhead stays within the budget") {
  RateController Rate(0.25, 1ms);
  Rate.add(1000, 1s, 4s);
  CHECK(Rate.periodWithin(4) == Rate.period());
  CHECK(Rate.periodWithin(0.05) / 1.0ms == Approx(20));
}
