//===- BranchFilter.cpp - The words of perf's -j --------------------------===//

#include "BranchFilter.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <array>

namespace zbrs {

namespace {
struct FilterWord {
  StringRef Name;
  uint64_t Bit;
};
} // namespace

constexpr auto FilterWords = std::to_array<FilterWord>({
    {"any", PERF_SAMPLE_BRANCH_ANY},
    {"any_call", PERF_SAMPLE_BRANCH_ANY_CALL},
    {"any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN},
    {"ind_call", PERF_SAMPLE_BRANCH_IND_CALL},
    {"ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP},
    {"call", PERF_SAMPLE_BRANCH_CALL},
    {"cond", PERF_SAMPLE_BRANCH_COND},
    {"abort_tx", PERF_SAMPLE_BRANCH_ABORT_TX},
    {"in_tx", PERF_SAMPLE_BRANCH_IN_TX},
    {"no_tx", PERF_SAMPLE_BRANCH_NO_TX},
    {"stack", PERF_SAMPLE_BRANCH_CALL_STACK},
    {"no_flags", PERF_SAMPLE_BRANCH_NO_FLAGS},
    {"no_cycles", PERF_SAMPLE_BRANCH_NO_CYCLES},
    {"save_type", PERF_SAMPLE_BRANCH_TYPE_SAVE},
    {"hw_index", PERF_SAMPLE_BRANCH_HW_INDEX},
    {"priv", PERF_SAMPLE_BRANCH_PRIV_SAVE},
    {"u", PERF_SAMPLE_BRANCH_USER},
    {"k", PERF_SAMPLE_BRANCH_KERNEL},
    {"hv", PERF_SAMPLE_BRANCH_HV},
});

Expected<uint64_t> parseBranchFilter(const Request &Wanted) {
  uint64_t Mask = 0;
  for (const std::string &List : Wanted.Filters) {
    for (StringRef Word : llvm::split(List, ',')) {
      // perf says "stack" where the kernel says "call_stack".
      std::string Name = Word == "call_stack" ? "stack" : Word.lower();
      const auto *Found =
          std::ranges::find(FilterWords, StringRef(Name), &FilterWord::Name);
      if (Found == FilterWords.end())
        return failUsage("unknown branch filter '" + Word + "'",
                         Setting::BranchFilter + " takes " +
                             spellBranchFilter(UINT64_MAX));
      Mask |= Found->Bit;
    }
  }
  if (Wanted.AnyBranch || !(Mask & ~(BranchLevels | BranchDetails)))
    Mask |= PERF_SAMPLE_BRANCH_ANY;
  return Mask;
}

std::string spellBranchFilter(uint64_t Mask) {
  std::vector<StringRef> Names;
  for (const FilterWord &Word : FilterWords)
    if (Mask & Word.Bit)
      Names.push_back(Word.Name);
  return llvm::join(Names, ",");
}

} // namespace zbrs
