//===- Padding.h - What fills the gaps between functions ------------------===//

#ifndef ZBRS_DISASM_PADDING_H
#define ZBRS_DISASM_PADDING_H

#include "zbrs/Support/Architecture.h"
#include "zbrs/Support/ByteCursor.h"

namespace zbrs {

/// Whether \p Code has nothing but nops, int3 and zeros.
bool isPadding(Bytes Code, Architecture Arch);

} // namespace zbrs

#endif // ZBRS_DISASM_PADDING_H
