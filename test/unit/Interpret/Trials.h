//===- Trials.h - Holds instructions to the processor ---------------------===//
//
// A trial runs one instruction from a random state, both ways. In some, part of
// the interpreter's state is garbage that is marked unknown. Each function here
// returns what went wrong, a line for each form.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_TEST_UNIT_INTERPRET_TRIALS_H
#define ZBRS_TEST_UNIT_INTERPRET_TRIALS_H

#include "Forms.h"
#include "Semantics.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace zbrs::x86 {

using FormFilter = llvm::function_ref<bool(const Form &)>;

/// Whatever the interpreter knows after these forms must be right.
std::string checkSound(FormFilter Selects, unsigned NumTrials);

/// It must also come to know all the results of each.
std::string checkModelled(FormFilter Selects);

/// Checks the forms of \p Mnemonics, with and without VEX, except \p Gaps.
std::string checkMnemonics(std::span<const StringRef> Mnemonics,
                           FormFilter Gaps, bool IsEvex = false);

inline bool noGaps(const Form &) { return false; }

template <typename Rule>
std::string checkRules(std::span<const Rule> Rules, FormFilter Gaps = noGaps,
                       bool IsEvex = false) {
  std::vector<StringRef> Mnemonics;
  for (const Rule &Each : Rules)
    Mnemonics.push_back(Each.Mnemonic);
  return checkMnemonics(Mnemonics, Gaps, IsEvex);
}

} // namespace zbrs::x86

#endif // ZBRS_TEST_UNIT_INTERPRET_TRIALS_H
