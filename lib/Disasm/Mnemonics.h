//===- Mnemonics.h - Mnemonics, as BOLT's loose hash spells them ----------===//

#ifndef ZBRS_LIB_DISASM_MNEMONICS_H
#define ZBRS_LIB_DISASM_MNEMONICS_H

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/Support/StringSaver.h"

#include <vector>

namespace zbrs {

class Mnemonics {
public:
  explicit Mnemonics(llvm::MCInstPrinter &Printer) : Printer(Printer) {}

  llvm::StringRef of(unsigned Opcode) {
    bool IsKnown = Opcode < Known.size() && Known[Opcode].data();
    return IsKnown ? Known[Opcode] : learn(Opcode);
  }

private:
  llvm::StringRef learn(unsigned Opcode) {
    if (Opcode >= Known.size())
      Known.resize(Opcode + 1);
    llvm::MCInst Inst;
    Inst.setOpcode(Opcode);
#if LLVM_VERSION_MAJOR >= 20
    const char *Printed = Printer.getMnemonic(Inst).first;
#else
    const char *Printed = Printer.getMnemonic(&Inst).first;
#endif
    std::string Text = Printed ? Printed : "";
    std::erase_if(Text, llvm::isSpace);
    return Known[Opcode] = llvm::StringSaver(Texts).save(Text);
  }

  llvm::MCInstPrinter &Printer;
  std::vector<llvm::StringRef> Known; ///< By opcode, once met.
  llvm::BumpPtrAllocator Texts;
};

} // namespace zbrs

#endif // ZBRS_LIB_DISASM_MNEMONICS_H
