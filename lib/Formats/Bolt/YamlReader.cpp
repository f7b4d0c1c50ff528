//===- YamlReader.cpp - Read BOLT's YAML format ---------------------------===//

#include "Excerpt.h"
#include "YamlCursor.h"

#include "zbrs/Formats/Bolt/YamlProfile.h"

#include "llvm/ADT/DenseSet.h"

#include <algorithm>

namespace zbrs {

static void refuseKey(YamlCursor &In, StringRef Key) {
  if (Key.contains("probe") || Key == "inline_tree" || Key == "guid")
    In.reject("pseudo probes (" + excerpt(Key) + ") are not supported",
              "use fdata, or the YAML that BOLT 22 writes without "
              "--profile-write-pseudo-probes");
  else
    In.reject("unknown key " + excerpt(Key),
              "zbrs reads the YAML of BOLT 22 and older; remove the key");
}

static void readCall(YamlCursor &In, YamlCall &Call) {
  In.mapping(requiredKey("off", Call.Offset), requiredKey("fid", Call.Callee),
             requiredKey("cnt", Call.Count),
             optionalKey("mis", Call.Mispredicted),
             optionalKey("disc", Call.Entry));
}

static void readSuccessor(YamlCursor &In, YamlSuccessor &Edge) {
  In.mapping(requiredKey("bid", Edge.Index), requiredKey("cnt", Edge.Count),
             optionalKey("mis", Edge.Mispredicted));
}

[[gnu::flatten]] static void readBlock(YamlCursor &In, YamlBlock &Block) {
  auto ReadCalls = [&] {
    In.sequence([&] { readCall(In, Block.Calls.emplace_back()); });
  };
  auto ReadSuccessors = [&] {
    In.sequence([&] { readSuccessor(In, Block.Successors.emplace_back()); });
  };
  In.mapping(
      requiredKey("bid", Block.Index), requiredKey("insns", Block.Instructions),
      optionalKey("hash", Block.Hash), optionalKey("succ", ReadSuccessors),
      optionalKey("calls", ReadCalls), optionalKey("exec", Block.Executions),
      optionalKey("events", Block.Samples));
}

/// \p Blocks is room to work in.
static YamlFunction readFunction(YamlCursor &In,
                                 std::vector<YamlBlock> &Blocks) {
  YamlFunction Function{};
  Blocks.clear();
  auto ReadBlocks = [&] {
    In.sequence([&] { readBlock(In, Blocks.emplace_back()); });
  };
  In.mapping(requiredKey("name", [&] { Function.Name = In.text(); }),
             requiredKey("fid", Function.Id),
             requiredKey("hash", Function.Hash),
             requiredKey("exec", Function.Executions),
             requiredKey("nblocks", Function.BlockCount),
             optionalKey("blocks", ReadBlocks),
             optionalKey("extern", Function.ExternalEntries));
  if (!std::ranges::is_sorted(Blocks, {}, &YamlBlock::Index))
    std::ranges::stable_sort(Blocks, {}, &YamlBlock::Index);
  Function.Blocks.assign(std::move_iterator(Blocks.begin()),
                         std::move_iterator(Blocks.end()));
  return Function;
}

static void readFlag(YamlCursor &In, YamlProfile &Header) {
  std::string Flag = In.text();
  if (Flag == "sample")
    Header.HasIpSamples = true;
  else if (Flag == "memevent")
    Header.HasMemoryEvents = true;
  else if (Flag != "lbr" && Flag != "brstack")
    In.reject("unknown profile flag " + excerpt(Flag),
              "the flags are lbr, sample and memevent");
}

static void readHeader(YamlCursor &In, YamlProfile &Header) {
  // What BOLT takes an absent key to mean.
  Header.Origin = "";
  Header.IsDfsOrder = true;
  Header.Hashing = HashFunction::StdHash;
  auto ReadVersion = [&] {
    if (std::string Version = In.text(); Version != "1")
      In.reject("profile version " + excerpt(Version) + " is not supported",
                "zbrs reads version 1");
  };
  auto ReadBuildId = [&] {
    if (std::string Id = In.text(); Id != "<unknown>")
      Header.BuildId = Id;
  };
  auto ReadFlags = [&] { In.sequence([&] { readFlag(In, Header); }); };
  auto ReadEvents = [&] {
    std::string Text = In.text();
    llvm::SmallVector<StringRef> Events;
    llvm::SplitString(Text, Events, ", ");
    Header.Events = {Events.begin(), Events.end()};
  };
  auto ReadOrder = [&] { Header.IsDfsOrder = In.choice("true", "false"); };
  auto ReadHashing = [&] {
    if (In.choice("xxh3", "std-hash"))
      Header.Hashing = HashFunction::Xxh3;
  };
  In.mapping(requiredKey("profile-version", ReadVersion),
             requiredKey("binary-name", [&] { Header.BinaryName = In.text(); }),
             optionalKey("binary-build-id", ReadBuildId),
             requiredKey("profile-flags", ReadFlags),
             optionalKey("profile-origin", [&] { Header.Origin = In.text(); }),
             optionalKey("profile-events", ReadEvents),
             optionalKey("dfs-order", ReadOrder),
             optionalKey("hash-func", ReadHashing));
}

Expected<YamlProfile> readYaml(LineReader &Lines) {
  YamlProfile Result;
  llvm::DenseSet<uint64_t> Ids;
  YamlCursor In(Lines, refuseKey);
  std::vector<YamlBlock> Blocks;
  auto AddFunction = [&] {
    uint64_t FirstLine = Lines.lineNumber();
    YamlFunction Function = readFunction(In, Blocks);
    // The end of the file may have cut the function off, id and all.
    if (!In.atEnd() && !Ids.insert(Function.Id).second)
      In.reject(fail("line " + Twine(FirstLine) +
                         ": a second function has the fid " +
                         Twine(Function.Id),
                     "make the profile again"));
    Result.Functions.push_back(std::move(Function));
  };
  In.consume("---");
  In.mapping(requiredKey("header", [&] { readHeader(In, Result); }),
             requiredKey("functions", [&] { In.sequence(AddFunction); }));
  // Most prefixes of a profile are valid YAML, so only this shows it is whole.
  if (In.atEnd())
    In.reject("the profile is cut short: its last line is not '...'",
              "copy or make it again; if it is whole, add that line");
  if (!In.consume("..."))
    In.rejectExpecting("'...'");
  if (!In.atEnd())
    In.reject("text follows the end of the profile",
              "merge profiles rather than concatenate them");
  if (Error Err = In.error())
    return Err;
  return Result;
}

} // namespace zbrs
