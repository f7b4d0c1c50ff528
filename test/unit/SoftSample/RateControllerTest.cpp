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

TEST_CASE("an expensive start is made up for") {
  Simulation Job(0.25);
  Job.run(20ms, 20ms);
  CHECK(Job.overhead() > 1);
  Job.run(30s, 400us);
  CHECK(Job.overhead() == Approx(0.25).epsilon(0.02));
}

TEST_CASE(
    "the budget holds over any ten CPU seconds, however the cost changes") {
  double Budget = GENERATE(0.01, 0.05, 0.25);
  Simulation Job(Budget);
  for (Time TickCost : {100us, 5000us, 100us, 1000us, 20'000us}) {
    for (int Span = 0; Span < 6; ++Span) {
      Time Before = Job.Cost;
      Job.run(10s, TickCost);
      CHECK((Job.Cost - Before) / 10.0s < 1.25 * Budget);
    }
  }
}

TEST_CASE(
    "the cost of watching a sleep is made up for, but a long one is forgiven") {
  Simulation Job(0.01);
  for (int Burst = 0; Burst < 100; ++Burst) {
    Job.run(300ms, 400us);
    Job.Rate.addIdle(2ms);
    Job.Cost += 2ms;
  }
  CHECK(Job.overhead() == Approx(0.01).epsilon(0.1));

  Job.Rate.addIdle(1h);
  CHECK(Job.run(5s, 400us) > 0.7 * (0.01 * 5s / 400us));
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
