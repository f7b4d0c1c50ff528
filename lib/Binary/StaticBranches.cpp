//===- StaticBranches.cpp - Reads the kernel's table of static branches ---===//

#include "StaticBranches.h"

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

} // namespace zbrs
