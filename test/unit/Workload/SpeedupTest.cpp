//===- SpeedupTest.cpp - Tests of the speed-up estimate -------------------===//

#include "zbrs/Workload/Speedup.h"

#include "Testing.h"

#include <random>

using namespace zbrs;

TEST_CASE("a slow spell that touches both runs of a pair cancels out") {
  const TimedPair Pairs[] = {{1.1, 1}, {5.5, 5}, {2.2, 2}};
  Speedup Found = estimateSpeedup(Pairs);
  CHECK(Found.Low == Approx(1.1));
  CHECK(Found.High == Approx(1.1));
  CHECK_FALSE(Found.isNoise());
}

TEST_CASE("one interval in twenty misses the true speed-up") {
  constexpr int Trials = 4000;
  std::seed_seq Seed{1};
  std::mt19937 Random(Seed);
  std::lognormal_distribution<double> Noise(0, 0.1);
  for (size_t Count : {2, 5, 10, 30}) {
    int Misses = 0;
    std::vector<TimedPair> Pairs(Count);
    for (int Trial = 0; Trial < Trials; ++Trial) {
      for (TimedPair &Pair : Pairs)
        Pair = {Noise(Random), Noise(Random)};
      Misses += !estimateSpeedup(Pairs).isNoise();
    }
    CHECK(double(Misses) / Trials == Approx(0.05).margin(0.012));
  }
}
