//===- Footprint.cpp - How much memory the executed code takes ------------===//

#include "zbrs/Report/Footprint.h"

#include "zbrs/Support/Failure.h"

namespace zbrs {

// docs/performance.md has the programs behind this rule.
Outlook judgeLayout(const Footprint &Now, const Footprint &Packed) {
  constexpr uint64_t CacheLines = 512, TlbEntries = 64;
  uint64_t Lines = Now.Lines.front(), Pages = Now.Pages.front();
  bool Fits = Lines <= CacheLines && Pages <= TlbEntries;
  bool IsPacked = Pages < 2 * Packed.Pages.front();
  bool Pays = !Fits && !IsPacked;
  return {
      Pays,
      formatv("{0}: 90% of the execution takes {1:N} cache line{2} on "
              "{3:N} page{4}, {5} a typical first-level cache ({6} lines) "
              "and TLB ({7} pages) hold{8}. {9}",
              Pays ? "Layout is likely to pay" : "Packing has little to gain",
              Lines, Lines == 1 ? "" : "s", Pages, Pages == 1 ? "" : "s",
              Fits ? "which" : "more than", CacheLines, TlbEntries,
              Fits || Pays ? "" : ", but is nearly packed already",
              Pays ? "This is a rule of thumb, not a measurement."
                   : "Fewer taken branches can still pay; only a measurement "
                     "tells.")};
}

} // namespace zbrs
