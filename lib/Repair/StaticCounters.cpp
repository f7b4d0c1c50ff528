//===- StaticCounters.cpp - Makes a static program write its counts -------===//

#include "zbrs/Repair/StaticCounters.h"

#include "zbrs/Elf/ElfTables.h"
#include "zbrs/Support/Failure.h"

using namespace llvm::ELF;

namespace zbrs {

bool isStaticProgram(const ElfFile &File) {
  const ElfTables &Tables = File.tables();
  auto Entries = llvm::expectedToStdOptional(Tables.Elf.dynamicEntries());
  return File.hasFixedAddress()
             ? !Tables.findSegment(PT_DYNAMIC)
             : !Tables.findSegment(PT_INTERP) && Entries &&
                   llvm::any_of(*Entries, [](const Elf64::Dyn &Entry) {
                     return Entry.d_tag == DT_FLAGS_1 &&
                            (Entry.getVal() & DF_1_PIE);
                   });
}

/// Turns off the polling, and has each process add its id to the profile's
/// name. The order of the settings is
/// InstrumentationRuntimeLibrary::emitBinary's.
static bool changeSettings(ElfImage &Image, StringRef Prefix) {
  const Section *Counters = Image.file().findSection(".bolt.instr.counters");
  StringRef Text = Counters ? asText(Counters->Contents) : "";
  size_t Name = Text.rfind(Prefix);
  size_t SleepTime = Text.take_front(Name).rfind(
      {reinterpret_cast<const char *>(&StaticSleepTime), sizeof(uint32_t)});
  // The name is followed by another, which is empty.
  size_t UsesPid = Name + Prefix.size() + 2;
  if (Name == StringRef::npos || SleepTime == StringRef::npos ||
      Text.slice(UsesPid - 2, UsesPid + 1) != StringRef("\0\0\0", 3))
    return false;
  std::fill_n(Image.edit(Text.data() + SleepTime), sizeof(uint32_t), 0);
  *Image.edit(Text.data() + UsesPid) = 1;
  return true;
}

/// Puts \p New in the place of \p Old in an array of constructors or
/// destructors.
static bool replaceHook(ElfImage &Image, StringRef Array, LinkAddress Old,
                        LinkAddress New) {
  const Section *Slots = Image.file().findSection(Array);
  if (!Slots || !raw(Old) || !raw(New))
    return false;
  bool IsReplaced = false;
  auto Replace = [&](const auto &Field) {
    if (uint64_t(Field) == raw(Old)) {
      *Image.edit(&Field) = raw(New);
      IsReplaced = true;
    }
  };
  llvm::for_each(entriesOf<Elf64::Addr>(*Slots), Replace);
  if (const Section *Table = Image.file().findSection(".rela.dyn"))
    for (const Elf64::Rela &Row : entriesOf<Elf64::Rela>(*Table))
      if (Slots->contains(LinkAddress(uint64_t(Row.r_offset))))
        Replace(Row.r_addend);
  return IsReplaced;
}

Error writeCountsAtExit(ElfImage &Instrumented, StringRef Prefix) {
  const ElfFile &File = Instrumented.file();
  LinkAddress Start{}, Finish{}, Constructor{}, Destructor{};
  Error Err = File.forEachSymbol([&](const Symbol &Sym) {
    // The last two are the C runtime's, and a training run can do without them.
    for (auto [Name, Address] :
         {std::pair("__bolt_runtime_start", &Start),
          std::pair("__bolt_runtime_fini", &Finish),
          std::pair("frame_dummy", &Constructor),
          std::pair("__do_global_dtors_aux", &Destructor)})
      if (Sym.Name == Name)
        *Address = Sym.Address;
  });
  if (Err)
    return Err;
  if (File.hasFixedAddress())
    Instrumented.edit(&File.tables().Elf.getHeader())->e_entry = raw(Start);
  if (raw(Start) && changeSettings(Instrumented, Prefix) &&
      (File.hasFixedAddress() ||
       File.tables().Elf.getHeader().e_entry == raw(Start) ||
       replaceHook(Instrumented, ".init_array", Constructor, Start)) &&
      replaceHook(Instrumented, ".fini_array", Destructor, Finish))
    return Error::success();
  return fail("llvm-bolt cannot make this static program write its counts",
              "link it dynamically, or take IP samples with " +
                  Setting::Source + "=ip");
}

} // namespace zbrs
