//===- GccWriter.cpp - GCC's AutoFDO format -------------------------------===//

#include "GccWriter.h"

#include "zbrs/Support/Failure.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ProfileData/ProfileCommon.h"
#include "llvm/Support/EndianStream.h"

namespace zbrs {

namespace {

/// A header, and sections that are each a tag, a length and the contents.
enum GcovWord : uint32_t {
  Magic = 0x67636461,
  SummaryTag = 0xa8000000,
  NamesTag = 0xaa000000,
  FunctionsTag = 0xac000000,
  ModulesTag = 0xae000000,
  IndirectCallHistogram = 7,
  UnknownFile = UINT32_MAX,
};

class GcovSection {
public:
  explicit GcovSection(unsigned Version) : LengthUnit(Version == 1 ? 4 : 1) {}

  void word(uint32_t Value) { Out.write(Value); }
  void counter(uint64_t Value) {
    Out.write(std::min<uint64_t>(Value, INT64_MAX));
  }
  void string(StringRef Text) {
    size_t Length = llvm::divideCeil(Text.size() + 1, LengthUnit);
    word(Length);
    (Stream << Text).write_zeros(Length * LengthUnit - Text.size());
  }
  void section(GcovWord Tag, const GcovSection &Body) {
    word(Tag);
    word(Body.Data.size() / LengthUnit);
    Stream << Body.Data;
  }
  StringRef data() const { return Data; }

private:
  size_t LengthUnit; ///< Version 1 gives lengths in words, and later ones in
                     ///< bytes.
  std::string Data;
  llvm::raw_string_ostream Stream{Data};
  llvm::support::endian::Writer Out{Stream, llvm::endianness::little};
};

class FunctionWriter {
public:
  explicit FunctionWriter(unsigned Version)
      : Out(Version), HasCallTargets(Version > 1) {
    indexOf({});
  }

  void writeInstance(const sp::FunctionSamples &Function);

  GcovSection Out;
  llvm::MapVector<StringRef, uint32_t> Names;

private:
  uint32_t indexOf(sp::FunctionId Name) {
    return Names.try_emplace(Name.stringRef(), Names.size()).first->second;
  }
  void writePlace(sp::LineLocation At) {
    Out.word(At.LineOffset << 16 | At.Discriminator);
  }

  /// GCC 11 crashes on the targets of an indirect call.
  bool HasCallTargets;
};

} // namespace

void FunctionWriter::writeInstance(const sp::FunctionSamples &Function) {
  size_t Inlined = 0;
  for (const auto &[At, Callees] : Function.getCallsiteSamples())
    Inlined += Callees.size();
  Out.word(indexOf(Function.getFunction()));
  Out.word(Function.getBodySamples().size());
  Out.word(Inlined);
  for (const auto &[At, Record] : Function.getBodySamples()) {
    writePlace(At);
    sp::SampleRecord::SortedCallTargetSet Targets;
    if (HasCallTargets)
      Targets = Record.getSortedCallTargets();
    Out.word(Targets.size());
    Out.counter(Record.getSamples());
    for (const auto &[Callee, Count] : Targets) {
      Out.word(IndirectCallHistogram);
      Out.counter(indexOf(Callee));
      Out.counter(Count);
    }
  }
  for (const auto &[At, Callees] : Function.getCallsiteSamples())
    for (const auto &[Name, Callee] : Callees) {
      writePlace(At);
      writeInstance(Callee);
    }
}

/// From GCC 16 on, the summary decides which counts are hot. It has the fields
/// and the 16 cutoffs of LLVM's.
static void writeSummary(const sp::SampleProfileMap &Functions,
                         GcovSection &File) {
  std::unique_ptr<llvm::ProfileSummary> Summary =
      llvm::SampleProfileSummaryBuilder(
          llvm::ProfileSummaryBuilder::DefaultCutoffs)
          .computeSummaryForProfiles(Functions);
  File.word(SummaryTag);
  File.counter(Summary->getTotalCount());
  File.counter(Summary->getMaxCount());
  File.counter(Summary->getMaxFunctionCount());
  File.counter(Summary->getNumCounts());
  File.counter(Summary->getNumFunctions());
  File.counter(Summary->getDetailedSummary().size());
  for (const llvm::ProfileSummaryEntry &Row : Summary->getDetailedSummary()) {
    File.word(Row.Cutoff);
    File.counter(Row.MinCount);
    File.counter(Row.NumCounts);
  }
}

Error writeForGcc(const sp::SampleProfileMap &Functions, unsigned Gcc,
                  raw_ostream &OS) {
  constexpr unsigned Oldest = 11, Newest = 16;
  if (Gcc < Oldest || Gcc > Newest)
    return fail(formatv("GCC {0} compiled the code that ran, and zbrs knows "
                        "the profile formats of GCC {1} to {2} only",
                        Gcc, Oldest, Newest),
                "compile with one of those, or optimise with llvm-bolt alone");
  unsigned Version = Gcc < 12 ? 1 : Gcc < 16 ? 2 : 3;

  std::vector<sp::NameFunctionSamples> Sorted;
  sp::sortFuncProfiles(Functions, Sorted);
  FunctionWriter Writer(Version);
  Writer.Out.word(Sorted.size());
  for (const auto &[Hash, Function] : Sorted) {
    Writer.Out.counter(Function->getHeadSamples());
    if (Version == 3)
      Writer.Out.counter(0); // The time of the first run is unknown.
    Writer.writeInstance(*Function);
  }

  // Version 3 can tie a name to a source file. With none, it fits any file.
  GcovSection Names(Version), Modules(Version), File(Version);
  if (Version == 3)
    Names.word(0);
  Names.word(Writer.Names.size());
  for (const auto &[Name, Index] : Writer.Names) {
    Names.string(Name);
    if (Version == 3)
      Names.word(UnknownFile);
  }
  Modules.word(0);
  File.word(Magic);
  File.word(Version);
  File.word(0);
  if (Version == 3)
    writeSummary(Functions, File);
  File.section(NamesTag, Names);
  File.section(FunctionsTag, Writer.Out);
  File.section(ModulesTag, Modules);
  OS << File.data();
  return Error::success();
}

} // namespace zbrs
