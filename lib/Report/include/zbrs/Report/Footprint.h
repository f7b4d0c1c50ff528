//===- Footprint.h - How much memory the executed code takes --------------===//

#ifndef ZBRS_REPORT_FOOTPRINT_H
#define ZBRS_REPORT_FOOTPRINT_H

#include <array>
#include <cstdint>
#include <string>

namespace zbrs {

struct Footprint {
  static constexpr uint64_t LineSize = 64, PageSize = 4096;
  static constexpr std::array<unsigned, 2> Percents = {90, 99};

  /// The fewest that hold each of Percents of the execution.
  std::array<uint64_t, 2> Lines{};
  std::array<uint64_t, 2> Pages{};

  bool empty() const { return !Lines.front(); }
};

/// What the footprint suggests. It is no measurement.
struct Outlook {
  bool IsLikelyToPay;
  std::string Explanation; ///< In whole sentences.
};

Outlook judgeLayout(const Footprint &Now, const Footprint &Packed);

} // namespace zbrs

#endif // ZBRS_REPORT_FOOTPRINT_H
