//===- Encoding.h - The fields of perf.data, as bytes ---------------------===//

#ifndef ZBRS_LIB_PERFDATA_ENCODING_H
#define ZBRS_LIB_PERFDATA_ENCODING_H

#include "zbrs/Counts/BuildId.h"
#include "zbrs/PerfData/Format.h"
#include "zbrs/Support/LLVM.h"

#include "llvm/Support/MathExtras.h"

#include <string>

namespace zbrs::perf {

/// perf 6.1 refuses a file whose attrs are longer than its own.
constexpr uint32_t AttrSize = 128;
static_assert(sizeof(perf_event_attr) >= AttrSize);

template <typename... Ts> void put(std::string &Out, Ts... Values) {
  (Out.append(reinterpret_cast<const char *>(&Values), sizeof(Values)), ...);
}

inline size_t paddedSize(StringRef Text) {
  return llvm::alignTo(Text.size() + 1, 8);
}

inline void putPadded(std::string &Out, StringRef Text) {
  Out += Text;
  Out.append(paddedSize(Text) - Text.size(), '\0');
}

inline void putBuildId(std::string &Out, const BuildId &Id) {
  Out.append(Id.bytes().begin(), Id.bytes().end());
  Out.append(BuildId::MaxSize - Id.bytes().size(), '\0');
}

inline void putAttr(std::string &Out, perf_event_attr Attr) {
  Attr.size = AttrSize;
  Out.append(reinterpret_cast<const char *>(&Attr), AttrSize);
}

inline void putIds(std::string &Out, std::span<const uint64_t> Ids) {
  for (uint64_t Id : Ids)
    put(Out, Id);
}

} // namespace zbrs::perf

#endif // ZBRS_LIB_PERFDATA_ENCODING_H
