//===- YamlReader.cpp - Read BOLT's YAML format ---------------------------===//

#include "zbrs/Formats/Bolt/YamlReader.h"

#include "Excerpt.h"
#include "YamlCursor.h"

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
  In.mapping({"off", "fid", "cnt"}, [&](StringRef Key) {
    if (Key == "off")
      In.number(Call.Offset);
    else if (Key == "fid")
      In.number(Call.Callee);
    else if (Key == "disc")
      In.number(Call.Entry);
    else if (Key == "cnt")
      In.number(Call.Count);
    else if (Key == "mis")
      In.number(Call.Mispredicted);
    else
      refuseKey(In, Key);
  });
}

static void readSuccessor(YamlCursor &In, YamlSuccessor &Successor) {
  In.mapping({"bid", "cnt"}, [&](StringRef Key) {
    if (Key == "bid")
      In.number(Successor.Index);
    else if (Key == "cnt")
      In.number(Successor.Count);
    else if (Key == "mis")
      In.number(Successor.Mispredicted);
    else
      refuseKey(In, Key);
  });
}

static void readBlock(YamlCursor &In, YamlBlock &Block) {
  In.mapping({"bid", "insns"}, [&](StringRef Key) {
    if (Key == "bid")
      In.number(Block.Index);
    else if (Key == "insns")
      In.number(Block.Instructions);
    else if (Key == "hash")
      In.number(Block.Hash);
    else if (Key == "exec")
      In.number(Block.Executions);
    else if (Key == "events")
      In.number(Block.Samples);
    else if (Key == "calls")
      In.sequence([&] { readCall(In, Block.Calls.emplace_back()); });
    else if (Key == "succ")
      In.sequence([&] { readSuccessor(In, Block.Successors.emplace_back()); });
    else
      refuseKey(In, Key);
  });
}

static YamlFunction readFunction(YamlCursor &In) {
  YamlFunction Function{};
  In.mapping({"name", "fid", "hash", "exec", "nblocks"}, [&](StringRef Key) {
    if (Key == "name")
      Function.Name = In.text();
    else if (Key == "fid")
      In.number(Function.Id);
    else if (Key == "hash")
      In.number(Function.Hash);
    else if (Key == "exec")
      In.number(Function.Executions);
    else if (Key == "extern")
      In.number(Function.ExternalEntries);
    else if (Key == "nblocks")
      In.number(Function.BlockCount);
    else if (Key == "blocks")
      In.sequence([&] { readBlock(In, Function.Blocks.emplace_back()); });
    else
      refuseKey(In, Key);
  });
  std::ranges::stable_sort(Function.Blocks, {}, &YamlBlock::Index);
  return Function;
}

static void readFlag(YamlCursor &In, YamlProfile &Header) {
  std::string Flag = In.text();
  if (Flag == "sample")
    Header.HasIpSamples = true;
  else if (Flag == "memevent")
    Header.HasMemoryEvents = true;
  else if (Flag != "lbr")
    In.reject("unknown profile flag " + excerpt(Flag),
              "the flags are lbr, sample and memevent");
}

static void readHeader(YamlCursor &In, YamlProfile &Header) {
  // What BOLT takes an absent key to mean.
  Header.Origin = "";
  Header.IsDfsOrder = true;
  Header.Hashing = HashFunction::StdHash;
  auto ReadValue = [&](StringRef Key) {
    if (Key == "profile-version") {
      if (std::string Version = In.text(); Version != "1")
        In.reject("profile version " + excerpt(Version) + " is not supported",
                  "zbrs reads version 1");
    } else if (Key == "binary-name") {
      Header.BinaryName = In.text();
    } else if (Key == "binary-build-id") {
      if (std::string Id = In.text(); Id != "<unknown>")
        Header.BuildId = Id;
    } else if (Key == "profile-flags") {
      In.sequence([&] { readFlag(In, Header); });
    } else if (Key == "profile-origin") {
      Header.Origin = In.text();
    } else if (Key == "profile-events") {
      std::string Text = In.text();
      llvm::SmallVector<StringRef> Events;
      llvm::SplitString(Text, Events, ", ");
      Header.Events = {Events.begin(), Events.end()};
    } else if (Key == "dfs-order") {
      Header.IsDfsOrder = In.choice("true", "false");
    } else if (Key == "hash-func") {
      if (In.choice("xxh3", "std-hash"))
        Header.Hashing = HashFunction::Xxh3;
    } else {
      refuseKey(In, Key);
    }
  };
  In.mapping({"profile-version", "binary-name", "profile-flags"}, ReadValue);
}

Error readYaml(LineReader &Lines, YamlProfile &Header,
               llvm::function_ref<Error(YamlFunction)> Take) {
  YamlCursor In(Lines);
  auto PassFunction = [&] {
    uint64_t FirstLine = Lines.lineNumber();
    YamlFunction Function = readFunction(In);
    // A function that the end of the file cut off is not passed on.
    if (In.atEnd())
      return;
    if (Error Err = Take(std::move(Function)))
      In.reject(locate("line " + Twine(FirstLine), std::move(Err)));
  };
  In.consume("---");
  In.mapping({"header", "functions"}, [&](StringRef Key) {
    if (Key == "header")
      readHeader(In, Header);
    else if (Key == "functions")
      In.sequence(PassFunction);
    else
      refuseKey(In, Key);
  });
  // Most prefixes of a profile are valid YAML, so only this shows it is whole.
  if (In.atEnd())
    In.reject("the profile is cut short: its last line is not '...'",
              "copy or make it again; if it is whole, add that line");
  if (!In.consume("..."))
    In.rejectExpecting("'...'");
  if (!In.atEnd())
    In.reject("text follows the end of the profile",
              "merge profiles rather than concatenate them");
  return In.error();
}

Expected<YamlProfile> readYaml(LineReader &Lines) {
  YamlProfile Result;
  if (Error Err = readYaml(Lines, Result, [&](YamlFunction Function) {
        Result.Functions.push_back(std::move(Function));
        return Error::success();
      }))
    return Err;
  return Result;
}

} // namespace zbrs
