//===- Architecture.h - The processors that zbrs knows --------------------===//

#ifndef ZBRS_SUPPORT_ARCHITECTURE_H
#define ZBRS_SUPPORT_ARCHITECTURE_H

#include <cstdint>

namespace zbrs {

enum class Architecture : uint8_t { X86, AArch64 };

} // namespace zbrs

#endif // ZBRS_SUPPORT_ARCHITECTURE_H
