//===- GccWriter.cpp - GCC's AutoFDO format -------------------------------===//

#include "GccWriter.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/EndianStream.h"

namespace zbrs {

namespace {

/// A header, and sections that are each a tag, a length and so many bytes.
enum GcovWord : uint32_t {
  Magic = 0x67636461,
  Version = 2,
  NamesTag = 0xaa000000,
  FunctionsTag = 0xac000000,
  ModulesTag = 0xae000000,
  IndirectCallHistogram = 7,
};

class GcovSection {
public:
  void word(uint32_t Value) { Out.write(Value); }
  void counter(uint64_t Value) {
    Out.write(std::min<uint64_t>(Value, INT64_MAX));
  }
  void string(StringRef Text) {
    word(Text.size() + 1);
    Stream << Text << '\0';
  }
  void section(GcovWord Tag, const GcovSection &Body) {
    word(Tag);
    word(Body.Data.size());
    Stream << Body.Data;
  }
  StringRef data() const { return Data; }

private:
  std::string Data;
  llvm::raw_string_ostream Stream{Data};
  llvm::support::endian::Writer Out{Stream, llvm::endianness::little};
};

class FunctionWriter {
public:
  FunctionWriter() { indexOf({}); }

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
    Out.word(Record.getCallTargets().size());
    Out.counter(Record.getSamples());
    for (const auto &[Callee, Count] : Record.getSortedCallTargets()) {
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

void writeForGcc(const sp::SampleProfileMap &Functions, raw_ostream &OS) {
  std::vector<sp::NameFunctionSamples> Sorted;
  sp::sortFuncProfiles(Functions, Sorted);
  FunctionWriter Writer;
  Writer.Out.word(Sorted.size());
  for (const auto &[Hash, Function] : Sorted) {
    Writer.Out.counter(Function->getHeadSamples());
    Writer.writeInstance(*Function);
  }

  GcovSection Names, Modules, File;
  Names.word(Writer.Names.size());
  for (const auto &[Name, Index] : Writer.Names)
    Names.string(Name);
  Modules.word(0);
  File.word(Magic);
  File.word(Version);
  File.word(0);
  File.section(NamesTag, Names);
  File.section(FunctionsTag, Writer.Out);
  File.section(ModulesTag, Modules);
  OS << File.data();
}

} // namespace zbrs
