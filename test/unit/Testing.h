//===- Testing.h - Catch2, with LLVM's errors -----------------------------===//

#ifndef ZBRS_TEST_UNIT_TESTING_H
#define ZBRS_TEST_UNIT_TESTING_H

#include "zbrs/Support/Failure.h"

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
using Catch::Approx;
using Catch::Matchers::ContainsSubstring;
#else
#include <catch2/catch.hpp>
/// Catch2 3 has this name for the matcher.
// NOLINTNEXTLINE(readability-identifier-naming)
inline auto ContainsSubstring(const std::string &Part) {
  return Catch::Contains(Part);
}
#endif
using Catch::Matchers::StartsWith;

namespace zbrs {

/// Returns the message of \p Err, or "" for success.
inline std::string messageOf(Error Err) {
  return Err ? takeDiagnostic(std::move(Err)).Message : "";
}

/// Stops the test if \p Err is a failure.
inline void require(Error Err) {
  std::string Message = messageOf(std::move(Err));
  REQUIRE(Message == "");
}

template <typename T> T require(Expected<T> Value) {
  require(Value.takeError());
  return std::move(*Value);
}

} // namespace zbrs

#endif // ZBRS_TEST_UNIT_TESTING_H
