//===- SectionRoles.cpp - What a section does with addresses of code ------===//

#include "SectionRoles.h"

#include "zbrs/Elf/SFrame.h"

namespace zbrs {

SectionRole roleOf(const ElfFile &File, const Section &Home) {
  auto StartsWith = [&](std::initializer_list<StringRef> Prefixes) {
    return llvm::any_of(
        Prefixes, [&](StringRef Each) { return Home.Name.starts_with(Each); });
  };
  if (StartsWith({".data", ".rodata", ".ldata", ".lrodata", ".tdata", ".got",
                  ".igot", ".preinit_array", ".init_array", ".fini_array",
                  ".ctors", ".dtors", "__libc_"}))
    return SectionRole::Pointers;
  if (StartsWith(
          {"__patchable_function_entries", "__mcount_loc", ProbeSectionName}))
    return SectionRole::PatchSites;
  if (StartsWith({".eh_frame", ".gcc_except_table"}) ||
      (Home.Name == ".sframe" && SFrameTable::read(File)))
    return SectionRole::Unwinding;
  if (!Home.IsLoaded &&
      StartsWith({".debug_", ".zdebug_", ".stab", ".pseudo_probe",
                  ".stack_sizes", ".gnu.build.attributes", ".llvm_bb_addr_map",
                  ".llvm_jump_table_sizes", ".llvm.callgraph"}))
    return SectionRole::Description;
  return SectionRole::Unknown;
}

} // namespace zbrs
