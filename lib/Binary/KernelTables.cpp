//===- KernelTables.cpp - The kernel's tables of places in its code -------===//

#include "KernelTables.h"

namespace zbrs {

Expected<std::vector<StaticBranch>> readStaticBranches(const ElfFile &File) {
  LinkAddress Start{}, Stop{};
  if (const Section *Table = File.findSection("__jump_table")) {
    Start = Table->Address;
    Stop = Table->end();
  } else if (Error Err = File.forEachSymbol([&](const Symbol &Each) {
               if (Each.Name == "__start___jump_table")
                 Start = Each.Address;
               else if (Each.Name == "__stop___jump_table")
                 Stop = Each.Address;
             })) {
    return Err;
  }

  // Each field is relative to itself, as it has been since Linux 4.20.
  struct JumpEntry {
    int32_t Code, Target;
    int64_t Key;
  };
  std::vector<StaticBranch> Branches;
  ByteCursor Cursor(File.bytesFrom(Start));
  for (LinkAddress At = Start; At < Stop && !Cursor.empty();
       At = At + sizeof(JumpEntry)) {
    auto Entry = Cursor.read<JumpEntry>();
    Branches.push_back(
        {At + Entry.Code, At + offsetof(JumpEntry, Target) + Entry.Target});
  }
  std::ranges::sort(Branches, {}, &StaticBranch::Address);
  return Branches;
}

std::vector<InnerLabel> readFaultFixups(const ElfFile &File) {
  struct ExceptionEntry {
    int32_t Instruction, Fixup, Data;
  };
  std::vector<InnerLabel> Fixups;
  const Section *Table = File.findSection("__ex_table");
  if (!Table || File.architecture() != Architecture::X86)
    return Fixups;
  LinkAddress At = Table->Address;
  for (ByteCursor Cursor(Table->Contents); !Cursor.empty();
       At = At + sizeof(ExceptionEntry))
    Fixups.push_back({At + offsetof(ExceptionEntry, Fixup) +
                          Cursor.read<ExceptionEntry>().Fixup,
                      /*IsEntry=*/true});
  return Fixups;
}

} // namespace zbrs
