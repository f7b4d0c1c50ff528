//===- Testing.h - Catch2, with LLVM's errors -----------------------------===//

#ifndef ZBRS_TEST_UNIT_TESTING_H
#define ZBRS_TEST_UNIT_TESTING_H

#include "zbrs/Support/Failure.h"

#include <catch2/catch.hpp>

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
