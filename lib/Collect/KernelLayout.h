//===- KernelLayout.h - Where the running kernel and its modules lie ------===//
//
// No perf record tells of a module, so /proc/modules is polled. Where one
// module has taken the place of another, the samples between two polls count
// for neither.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_COLLECT_KERNELLAYOUT_H
#define ZBRS_LIB_COLLECT_KERNELLAYOUT_H

#include "zbrs/PerfData/Writer.h"

#include <map>

namespace zbrs {

class KernelLayout {
public:
  /// Reads /proc and /sys under \p Root. Fails if the addresses are hidden.
  static Expected<KernelLayout> read(StringRef Root);

  /// Writes the mappings with which the recording begins.
  void describe(perf::Writer &Out) const;

  /// Writes what has changed since the last call. \p Earlier and \p Latest are
  /// the times of the newest samples then and now.
  void update(perf::Writer &Out, uint64_t Earlier, uint64_t Latest);

private:
  using ModuleMap = std::map<RuntimeAddress, MapEvent>;

  ModuleMap readModules() const;

  std::string Root;
  MapEvent Vmlinux{};
  ModuleMap Modules;
};

} // namespace zbrs

#endif // ZBRS_LIB_COLLECT_KERNELLAYOUT_H
