//===- Setting.cpp - What a message may ask the user to change ------------===//

#include "zbrs/Support/Setting.h"

namespace zbrs {

std::string spellSettings(StringRef Text,
                          llvm::function_ref<std::string(Setting)> Spell) {
  std::string Result;
  while (true) {
    auto [Before, After] = Text.split('\0');
    Result += Before;
    if (After.empty())
      return Result;
    Result += Spell(Setting(After.front() - 'A'));
    Text = After.drop_front();
  }
}

} // namespace zbrs
