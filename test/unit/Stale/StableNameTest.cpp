//===- StableNameTest.cpp - Names from build to build ---------------------===//

#include "StableName.h"

#include "Testing.h"

using namespace zbrs;

TEST_CASE("hashes and numbers are no part of a name") {
  for (StringRef Name : {"run.llvm.123", "run.__uniq.456.llvm.7/2",
                         "run.lto_priv.0", "run/file.c/1", "run(*2)"})
    CHECK(stableName(Name) == "run");
  CHECK(stableName("run.part.3.cold.1") == stableName("run.part.0.cold/1"));
  CHECK(stableName("_ZN4a..b3run17h0123456789abcdefE.llvm.5") ==
        "_ZN4a..b3run");
  CHECK(stableName("_RNvCs1234_3app3run") ==
        stableName("_RNvCsabcd_3app3run.llvm.1"));
}

TEST_CASE("other code has another name") {
  CHECK(stableName("run.cold") != stableName("run"));
  CHECK(stableName("run2") != stableName("run3"));
  CHECK(stableName("_RNvCs1234_3app3run") !=
        stableName("_RNvCs1234_3app4walk"));
  CHECK(stableName("_ZN1a3runEi") != stableName("_ZN1a3runEl"));
}

TEST_CASE("a loose name outlives a change of signature") {
  CHECK(looseName("_ZN1aIiE3runEi") == looseName("_ZN1aIlE3runEll"));
  CHECK(looseName("_ZN1a3runEi") != looseName("_ZN1b3runEi"));
  CHECK(looseName("_ZN1a3runEi.cold") != looseName("_ZN1a3runEi"));
}
