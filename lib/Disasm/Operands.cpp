//===- Operands.cpp - The registers that an instruction names -------------===//

#include "Backend.h"

namespace zbrs {

Storage MCTables::wholeRegister(unsigned Number) const {
  if (!Number)
    return Storage::None;
  unsigned Widest = Number;
  // AArch64's tuples, such as X0_X1, are no registers of their own.
  for (unsigned Wider : Registers->superregs(Number))
    if (!llvm::StringRef(Registers->getName(Wider)).contains('_') &&
        Registers->isSuperRegister(Widest, Wider))
      Widest = Wider;
  return Storage(Widest);
}

llvm::StringRef MCTables::registerName(Storage Place) const {
  return uint64_t(Place) < Registers->getNumRegs()
             ? Registers->getName(unsigned(Place))
             : "";
}

DataFlow MCTables::readOperands(const llvm::MCInst &Full) const {
  const llvm::MCInstrDesc &Desc = Instructions->get(Full.getOpcode());
  DataFlow Effect;
  for (auto [Operand, Info] : llvm::zip(Full, Desc.operands())) {
    if (Info.OperandType == llvm::MCOI::OPERAND_MEMORY)
      continue;
    if (Operand.isImm())
      Effect.Inputs.push_back(Storage::Immediate);
    else if (Operand.isReg() && Operand.getReg())
      (&Operand < Full.begin() + Desc.getNumDefs() ? Effect.Overwritten
                                                   : Effect.Inputs)
          .push_back(wholeRegister(Operand.getReg()));
  }
  if (!Effect.Overwritten.empty())
    Effect.Result = Effect.Overwritten.front();
  for (unsigned Number : Desc.implicit_defs())
    Effect.Overwritten.push_back(wholeRegister(Number));
  return Effect;
}

} // namespace zbrs
