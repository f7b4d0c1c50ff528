//===- CounterHooks.cpp - Makes a copy with counters write them -----------===//

#include "CounterHooks.h"

#include "CodePatcher.h"
#include "SignalHook.h"

#include "zbrs/Elf/ElfTables.h"
#include "zbrs/Support/Failure.h"

#include "llvm/ADT/StringMap.h"

using namespace llvm::ELF;

namespace zbrs {

/// Patches the runtime's settings to turn off periodic dumps, and to append the
/// process id to the profile's name. The settings are laid out as in
/// InstrumentationRuntimeLibrary::emitBinary.
static bool changeSettings(ElfImage &Image, StringRef Prefix) {
  const Section *Counters = Image.file().findSection(".bolt.instr.counters");
  StringRef Text = Counters ? asText(Counters->Contents) : "";
  size_t Name = Text.rfind(Prefix);
  size_t SleepTime = Text.take_front(Name).rfind(
      {reinterpret_cast<const char *>(&StaticSleepTime), sizeof(uint32_t)});
  // Prefix is stored twice, as the profile's name and then as the binary's
  // path. The use-pid flag follows the second.
  size_t UsesPid = Name + Prefix.size() + 1;
  if (Name == StringRef::npos || SleepTime == StringRef::npos ||
      Text.slice(UsesPid - 1, UsesPid + 1) != StringRef("\0\0", 2))
    return false;
  std::fill_n(Image.edit(Text.data() + SleepTime), sizeof(uint32_t), 0);
  *Image.edit(Text.data() + UsesPid) = 1;
  return true;
}

/// Replaces \p Old by \p New in .init_array and in its dynamic relocations.
static bool replaceConstructor(ElfImage &Image, LinkAddress Old,
                               LinkAddress New) {
  const Section *Slots = Image.file().findSection(".init_array");
  if (!Slots || !raw(Old))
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

using AddressesByName = llvm::StringMap<LinkAddress>;

/// Redirects \p Exits to a hook that writes the profile. The hook overwrites
/// three adjacent functions that llvm-bolt emits but only Mach-O uses.
static bool hookExits(ElfImage &Image, const AddressesByName &Symbols,
                      std::span<const LinkAddress> Exits) {
  constexpr uint64_t HookSize = 20, ArmReach = 128 << 20;
  LinkAddress Hook = Symbols.lookup("__bolt_instr_locations_getter"),
              Finish = Symbols.lookup("__bolt_runtime_fini");
  uint64_t Room = Symbols.lookup("__bolt_start_trampoline") - Hook;
  auto IsOutOfReach = [&](LinkAddress Exit) {
    return !raw(Exit) || (Image.file().architecture() != Architecture::X86 &&
                          Finish - Exit >= ArmReach);
  };
  if (!raw(Hook) || !raw(Finish) || Room < HookSize || Room > 4 * HookSize ||
      llvm::any_of(Exits, IsOutOfReach))
    return false;
  CodePatcher(Image, Hook).exitAfter(Finish);
  for (LinkAddress Exit : Exits)
    CodePatcher(Image, Exit).jump(Hook);
  return true;
}

static bool hookStart(ElfImage &Image, const AddressesByName &Symbols) {
  LinkAddress Start = Symbols.lookup("__bolt_runtime_start");
  const Elf64::Ehdr &Header = Image.file().tables().Elf.getHeader();
  if (Image.file().hasFixedAddress())
    Image.edit(&Header)->e_entry = raw(Start);
  // frame_dummy, a constructor of the C runtime, does nothing in a PIE, so its
  // slot can start the instrumentation.
  return raw(Start) &&
         (Header.e_entry == raw(Start) ||
          replaceConstructor(Image, Symbols.lookup("frame_dummy"), Start));
}

static Error hookSignals(ElfImage &Image, const AddressesByName &Symbols) {
  LinkAddress Start = Symbols.lookup("__bolt_runtime_start"),
              Finish = Symbols.lookup("__bolt_runtime_fini");
  if (!raw(Start) || !raw(Finish))
    return Error::success();
  Expected<std::optional<LinkAddress>> Hook =
      addSignalHook(Image, Start, Finish);
  if (!Hook || !*Hook)
    return Hook.takeError();
  const auto &Elf = Image.file().tables().Elf;
  if (Elf.getHeader().e_entry == raw(Start))
    Image.edit(&Elf.getHeader())->e_entry = raw(**Hook);
  if (auto Entries = llvm::expectedToStdOptional(Elf.dynamicEntries()))
    for (const Elf64::Dyn &Entry : *Entries)
      if (Entry.d_tag == DT_INIT && Entry.getPtr() == raw(Start))
        Image.edit(&Entry)->d_un.d_ptr = raw(**Hook);
  replaceConstructor(Image, Start, **Hook);
  return Error::success();
}

Error hookCounters(const Binary &Input, ElfImage &Instrumented,
                   StringRef Prefix) {
  AddressesByName Symbols;
  if (Error Err = Instrumented.file().forEachSymbol(
          [&](const Symbol &Sym) { Symbols[Sym.Name] = Sym.Address; }))
    return Err;
  if (!isStaticProgram(Input.file())) {
    std::vector<LinkAddress> Slots;
    for (const Function &Each : Input.functions())
      // mold gives PLT slots symbols, of the form name$plt.
      if (StringRef Name = Each.Stem;
          (Name.consume_back("$plt") || Each.isPlt()) &&
          (Name == "_exit" || Name == "_Exit"))
        Slots.push_back(Each.Address);
    // A failure is tolerable: processes that call exit() still write a profile.
    hookExits(Instrumented, Symbols, Slots);
    return hookSignals(Instrumented, Symbols);
  }
  LinkAddress Exit = Symbols.lookup("_Exit");
  if (!raw(Exit))
    Exit = Symbols.lookup("_exit");
  if (hookStart(Instrumented, Symbols) &&
      changeSettings(Instrumented, Prefix) &&
      hookExits(Instrumented, Symbols, {&Exit, 1}))
    return hookSignals(Instrumented, Symbols);
  return fail("llvm-bolt cannot make this static program write its counts",
              "link it dynamically, or take IP samples with " +
                  Setting::Source + "=ip");
}

} // namespace zbrs
