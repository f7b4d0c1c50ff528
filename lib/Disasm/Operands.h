//===- Operands.h - The registers that an instruction names ---------------===//

#ifndef ZBRS_LIB_DISASM_OPERANDS_H
#define ZBRS_LIB_DISASM_OPERANDS_H

#include "zbrs/Disasm/DataFlow.h"

#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstrDesc.h"
#include "llvm/MC/MCRegisterInfo.h"

namespace zbrs {

/// Returns the widest register that \p Number is part of.
Storage wholeRegister(unsigned Number, const llvm::MCRegisterInfo &Registers);

/// Returns "" unless \p Place is a register.
llvm::StringRef registerName(Storage Place,
                             const llvm::MCRegisterInfo &Registers);

/// Fills in what is read and written, but for the operands that LLVM marks as
/// parts of an address.
DataFlow readOperands(const llvm::MCInst &Full, const llvm::MCInstrDesc &Desc,
                      const llvm::MCRegisterInfo &Registers);

} // namespace zbrs

#endif // ZBRS_LIB_DISASM_OPERANDS_H
