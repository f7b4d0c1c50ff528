//===- Perf2boltFlags.h - Flags that only perf2bolt needs -----------------===//
//
// A script for perf2bolt must run unchanged, or else be told why it cannot. So
// each of its flags is honoured, ignored if that cannot change the profile, or
// refused by name.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_TOOLS_ZBRS_CONVERT_PERF2BOLTFLAGS_H
#define ZBRS_TOOLS_ZBRS_CONVERT_PERF2BOLTFLAGS_H

#include "CommandLine.h"

#include "Convert.h"

namespace zbrs {

class Perf2boltFlags {
public:
  /// Adds a hidden section. This object must outlive the parse.
  void addTo(CommandLine &Flags);
  /// Completes \p Options, which the other flags have filled.
  Error applyTo(ConvertOptions &Options) const;

private:
  Error refuseUnsupported(const ConvertOptions &Options) const;

  bool IgnoresKernel = true;
  bool ParsesLoads = true;
  bool FiltersLoads = true;
  bool NoThreads = false;

  bool Spe = false;
  bool Strict = false;
  bool UsesDfs = false;
  bool WritesProbes = false;
  std::string Itrace;
  std::string Heatmap;
  std::string ScriptEvents;
  bool EndsAtTraps = true;
  bool EndsAtHalts = true;
  bool Instruments = false;
  std::string Data;
};

} // namespace zbrs

#endif // ZBRS_TOOLS_ZBRS_CONVERT_PERF2BOLTFLAGS_H
