//===- KernelMappings.h - The kernel's mappings, as perf spells them ------===//
//
// perf maps vmlinux as "[kernel.kallsyms]SYMBOL", with the address of that
// symbol in place of an offset. A module is "[NAME]", or its path if perf has
// found the file.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_PERFDATA_KERNELMAPPINGS_H
#define ZBRS_LIB_PERFDATA_KERNELMAPPINGS_H

#include "zbrs/PerfData/TaskEvent.h"

#include <optional>

namespace zbrs::perf {

/// Returns the name in Counts/Kernel.h for that in a kernel's mapping or build
/// id. It is empty for what is neither vmlinux nor a module.
std::string readKernelName(StringRef Spelled);

/// Returns the mapping that a record gives \p Pid, or nothing if that process
/// cannot have it.
std::optional<MapEvent> readMapping(uint32_t Pid, MapEvent Recorded);

// The inverses, for the kernel.
std::string spellKernelName(StringRef Name);
MapEvent spellKernelMapping(MapEvent Map);

} // namespace zbrs::perf

#endif // ZBRS_LIB_PERFDATA_KERNELMAPPINGS_H
