//===- OutputCheck.cpp - Holds the output against the input ---------------===//

#include "zbrs/Rewrite/OutputCheck.h"

#include "zbrs/Elf/Bat.h"
#include "zbrs/Elf/ElfTables.h"
#include "zbrs/Elf/Relocations.h"
#include "zbrs/Elf/Unwind.h"
#include "zbrs/Support/Failure.h"

#include <set>

using namespace llvm::ELF;

namespace zbrs {
namespace {

class OutputChecker {
public:
  OutputChecker(const ElfFile &Input, const ElfFile &Output,
                const MovedFunctions &Moved)
      : Input(Input), Output(Output), Moved(Moved) {}

  Error checkSegments() const;
  Error checkDynamicSymbols() const;
  Error checkRelocations() const;
  Error checkUnwinding() const;

private:
  bool isSamePlace(LinkAddress Old, LinkAddress New) const;

  const ElfFile &Input;
  const ElfFile &Output;
  const MovedFunctions &Moved;
};

} // namespace

/// No symbol tells where a label or a nameless function has gone.
bool OutputChecker::isSamePlace(LinkAddress Old, LinkAddress New) const {
  if (auto Found = Moved.find(Old); Found != Moved.end())
    return Found->second.Address == New;
  const Section *From = Input.sectionAt(Old), *To = Output.sectionAt(New);
  return Old == New ||
         (From && From->IsCode && To && To->IsCode && !Input.sectionAt(New));
}

static Bytes contentsOf(const ElfFile &File, const Elf64::Phdr &Segment) {
  return asBytes(
      File.image().getBuffer().substr(Segment.p_offset, Segment.p_filesz));
}

Error OutputChecker::checkSegments() const {
  struct Rule {
    uint32_t Type;
    StringRef Name;
    bool MayMove;
  };
  for (auto [Type, Name, MayMove] :
       {Rule{PT_GNU_RELRO, "RELRO", false},
        Rule{PT_GNU_STACK, "the permissions of the stack", false},
        Rule{PT_TLS, "thread-local storage", false},
        Rule{PT_GNU_PROPERTY, "the GNU properties", true},
        Rule{PT_INTERP, "the loader", true}}) {
    const Elf64::Phdr *Old = Input.tables().findSegment(Type),
                      *New = Output.tables().findSegment(Type);
    if (!Old && !New)
      continue;
    if (!Old || !New || Old->p_flags != New->p_flags ||
        Old->p_memsz != New->p_memsz ||
        (MayMove ? !std::ranges::equal(contentsOf(Input, *Old),
                                       contentsOf(Output, *New))
                 : Old->p_vaddr != New->p_vaddr))
      return fail("it has changed " + Name);
  }
  return Error::success();
}

static size_t countWritableCode(const ElfFile &File) {
  return llvm::count_if(File.tables().Segments, [](const Elf64::Phdr &Each) {
    return Each.p_type == PT_LOAD && (Each.p_flags & PF_W) &&
           (Each.p_flags & PF_X);
  });
}

Error OutputChecker::checkDynamicSymbols() const {
  SymbolTable Before, After;
  if (Error Err =
          SymbolTable::find(Input.tables(), SHT_DYNSYM).moveInto(Before))
    return Err;
  if (Error Err =
          SymbolTable::find(Output.tables(), SHT_DYNSYM).moveInto(After))
    return Err;
  if (Before.Rows.size() != After.Rows.size())
    return fail("it has another number of dynamic symbols");
  for (auto [Old, New] : llvm::zip(Before.Rows, After.Rows)) {
    StringRef Name = Before.nameOf(Old);
    // llvm-bolt sets these on purpose (RewriteInstance::updateELFSymbolTable).
    bool IsSetByBolt = Name == "_end" || Name.starts_with("__hot_") ||
                       Old.getType() == STT_SECTION;
    auto Was = LinkAddress(uint64_t(Old.st_value)),
         Is = LinkAddress(uint64_t(New.st_value));
    bool IsSame = Old.getType() == STT_TLS ? Was == Is : isSamePlace(Was, Is);
    if (Name != After.nameOf(New) || Old.st_info != New.st_info ||
        Old.st_other != New.st_other || Old.isDefined() != New.isDefined() ||
        !(IsSame || IsSetByBolt))
      return fail("it has changed the dynamic symbol '" + Name + "'");
  }
  for (StringRef Name : {".gnu.version", ".gnu.version_r", ".gnu.version_d",
                         ".gnu.hash", ".hash", ".note.gnu.property"})
    if (const Section *Old = Input.findSection(Name))
      if (const Section *New = Output.findSection(Name);
          !New || !std::ranges::equal(Old->Contents, New->Contents))
        return fail("it has changed " + Name);
  return Error::success();
}

static Expected<std::vector<Relocation>>
readDynamicRelocations(const ElfFile &File) {
  std::vector<Relocation> Rows;
  Error Err = forEachRelocation(File, [&](const Relocation &Entry) {
    if (Entry.Source != Relocation::Table::Static)
      Rows.push_back(Entry);
  });
  if (Err)
    return Err;
  return Rows;
}

/// The order counts, as a lazy PLT slot finds its relocation by index.
Error OutputChecker::checkRelocations() const {
  std::vector<Relocation> Before, After;
  if (Error Err = readDynamicRelocations(Input).moveInto(Before))
    return Err;
  if (Error Err = readDynamicRelocations(Output).moveInto(After))
    return Err;
  if (Before.size() != After.size())
    return fail("it has another number of dynamic relocations");
  // A static program applies its own, and the resolvers' old code still works.
  bool IsStatic = !Input.tables().findSegment(PT_DYNAMIC);
  auto HasSameTarget = [&](const Relocation &Old, const Relocation &New) {
    if (!Old.SymbolName.empty() || Old.Form != Relocation::Kind::Address)
      return Old.Addend == New.Addend;
    return isSamePlace(Old.target(), New.target()) ||
           (IsStatic && Old.Addend == New.Addend);
  };
  for (auto [Old, New] : llvm::zip(Before, After))
    if (Old.Type != New.Type || Old.Place != New.Place ||
        Old.SymbolName != New.SymbolName || !HasSameTarget(Old, New))
      return fail(formatv(
          "it binds the slot at {0:x}{1} to something else", raw(Old.Place),
          Old.SymbolName.empty() ? ""
                                 : (", for '" + Old.SymbolName + "',").str()));
  return Error::success();
}

/// Returns the addresses at which the unwinder's search table starts an entry.
static std::set<LinkAddress> readUnwindIndex(const ElfFile &File) {
  std::set<LinkAddress> Starts;
  const Elf64::Phdr *Segment = File.tables().findSegment(PT_GNU_EH_FRAME);
  if (!Segment)
    return Starts;
  // llvm-bolt writes a version, three encodings, and then only 32-bit fields.
  ByteCursor Fields(contentsOf(File, *Segment));
  Fields.skip(2, sizeof(uint32_t));
  for (auto Count = Fields.read<uint32_t>(); Count-- && !Fields.failed();) {
    Starts.insert(LinkAddress(Segment->p_vaddr + Fields.read<int32_t>()));
    Fields.skip(sizeof(int32_t));
  }
  return Starts;
}

Error OutputChecker::checkUnwinding() const {
  std::vector<BatPart> Parts;
  if (const Section *Note = Output.findSection(BatSectionName))
    if (Error Err = parseBatNote(Note->Contents).moveInto(Parts))
      return Err;
  std::multimap<LinkAddress, LinkAddress> Fragments;
  for (const BatPart &Part : Parts)
    Fragments.emplace(Parts[Part.Parent].Address, Part.Address);
  std::set<LinkAddress> Indexed = readUnwindIndex(Output);
  std::map<LinkAddress, FrameRange> Frames;
  for (const FrameRange &Frame : readFrameRanges(Output))
    Frames.emplace(Frame.Start, Frame);

  for (const FrameRange &Old : readFrameRanges(Input)) {
    auto Found = Moved.find(Old.Start);
    if (Found == Moved.end())
      continue;
    const MovedFunction &New = Found->second;
    auto Frame = Frames.find(New.Address);
    bool IsCovered = Frame != Frames.end() && Frame->second.Size >= New.Size &&
                     Indexed.contains(New.Address);
    for (auto [Main, Part] :
         llvm::make_range(Fragments.equal_range(New.Address)))
      IsCovered &= Indexed.contains(Part);
    if (!IsCovered)
      return fail("it cannot unwind through '" + New.Name + "'");
  }
  return Error::success();
}

Error checkOutput(const ElfFile &Input, const ElfFile &Output,
                  const MovedFunctions &Moved, bool HasCounters) {
  if (!HasCounters && countWritableCode(Output) > countWritableCode(Input))
    return fail("it has code that is writable");
  OutputChecker Checker(Input, Output, Moved);
  for (auto Check :
       {&OutputChecker::checkSegments, &OutputChecker::checkDynamicSymbols,
        &OutputChecker::checkRelocations, &OutputChecker::checkUnwinding})
    if (Error Err = (Checker.*Check)())
      return Err;
  return Error::success();
}

} // namespace zbrs
