//===- YamlWriter.cpp - BOLT's YAML format --------------------------------===//
//
// The text is written directly, as llvm::yaml::Output takes longer than all
// the rest of a conversion.
//
//===----------------------------------------------------------------------===//

#include "zbrs/Formats/Bolt/YamlProfile.h"

#include "TextPiece.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <algorithm>

namespace zbrs {
namespace {

class YamlWriter {
public:
  explicit YamlWriter(TextPiece &OS) : OS(OS) {}

  void writeHeader(const YamlProfile &Source);
  void write(const YamlFunction &Function);

private:
  void write(const YamlBlock &Block);
  void write(const YamlCall &Call);
  void write(const YamlSuccessor &Successor);
  void list(StringRef Key, const auto &Items);
  void text(StringRef Key, StringRef Value);

  void hex(StringRef Key, uint64_t Value) { (OS << Key).hex(Value); }
  void count(StringRef Key, uint64_t Value) { (OS << Key).count(Value); }
  void countIfAny(StringRef Key, uint64_t Value) {
    if (Value)
      count(Key, Value);
  }

  TextPiece &OS;
};

/// Always quoted, so that no reader takes a name such as "null" for anything
/// else. Bytes past ASCII stay as they are: an escape would name a code point,
/// and come back as other bytes.
void YamlWriter::text(StringRef Key, StringRef Value) {
  auto NeedsEscape = [](unsigned char Letter) {
    return Letter < ' ' || Letter == '"' || Letter == '\\' || Letter == 0x7f;
  };
  OS << Key << '"';
  for (;;) {
    StringRef Plain = Value.take_until(NeedsEscape);
    OS << Plain;
    if (Plain.size() == Value.size())
      break;
    OS << "\\x" << llvm::toHex(Value.substr(Plain.size(), 1));
    Value = Value.drop_front(Plain.size() + 1);
  }
  OS << '"';
}

void YamlWriter::list(StringRef Key, const auto &Items) {
  // A jump table or an indirect call can have any number of targets.
  constexpr size_t ItemsInLine = 64;
  for (size_t Index = 0; Index < Items.size(); ++Index) {
    OS << (!Index ? Key : Index % ItemsInLine ? ", " : ",\n          ");
    write(Items[Index]);
  }
  if (!Items.empty())
    OS << " ]";
}

void YamlWriter::write(const YamlCall &Call) {
  hex("{ off: 0x", Call.Offset);
  count(", fid: ", Call.Callee);
  countIfAny(", disc: ", Call.Entry);
  count(", cnt: ", Call.Count);
  countIfAny(", mis: ", Call.Mispredicted);
  OS << " }";
}

void YamlWriter::write(const YamlSuccessor &Successor) {
  count("{ bid: ", Successor.Index);
  count(", cnt: ", Successor.Count);
  countIfAny(", mis: ", Successor.Mispredicted);
  OS << " }";
}

void YamlWriter::write(const YamlBlock &Block) {
  count("\n      - bid: ", Block.Index);
  count("\n        insns: ", Block.Instructions);
  hex("\n        hash: 0x", Block.Hash);
  countIfAny("\n        exec: ", Block.Executions);
  countIfAny("\n        events: ", Block.Samples);
  list("\n        calls: [ ", Block.Calls);
  list("\n        succ: [ ", Block.Successors);
}

void YamlWriter::write(const YamlFunction &Function) {
  text("\n  - name: ", Function.Name);
  count("\n    fid: ", Function.Id);
  hex("\n    hash: 0x", Function.Hash);
  count("\n    exec: ", Function.Executions);
  countIfAny("\n    extern: ", Function.ExternalEntries);
  count("\n    nblocks: ", Function.BlockCount);
  if (!Function.Blocks.empty())
    OS << "\n    blocks:";
  for (const YamlBlock &Block : Function.Blocks)
    write(Block);
}

void YamlWriter::writeHeader(const YamlProfile &Source) {
  // BOLT takes a file that starts in any other way for fdata.
  OS << "---\nheader:\n  profile-version: 1";
  text("\n  binary-name: ", Source.BinaryName);
  text("\n  binary-build-id: ",
       Source.BuildId.empty() ? StringRef("<unknown>") : Source.BuildId);
  OS << "\n  profile-flags: [ " << (Source.HasIpSamples ? "sample" : "lbr")
     << (Source.HasMemoryEvents ? ", memevent ]" : " ]");
  text("\n  profile-origin: ", Source.Origin);
  // BOLT refuses a comma, which it takes to mean several events.
  std::string Events = llvm::join(Source.Events, " ");
  std::ranges::replace(Events, ',', ' ');
  text("\n  profile-events: ", Events);
  OS << "\n  dfs-order: " << (Source.IsDfsOrder ? "true" : "false")
     << "\n  hash-func: "
     << (Source.Hashing == HashFunction::Xxh3 ? "xxh3" : "std-hash")
     << "\nfunctions:";
  if (Source.Functions.empty())
    OS << " []";
}

} // namespace

void writeYaml(const YamlProfile &Source, raw_ostream &OS) {
  TextPiece Header;
  YamlWriter(Header).writeHeader(Source);
  OS << Header.str();
  constexpr size_t FunctionsInPiece = 128;
  writeInPieces(OS, Source.Functions.size(), FunctionsInPiece,
                [&](size_t Index, TextPiece &Text) {
                  YamlWriter(Text).write(Source.Functions[Index]);
                });
  OS << "\n...\n";
}

} // namespace zbrs
