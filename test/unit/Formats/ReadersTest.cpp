//===- ReadersTest.cpp - Tests of the fdata and YAML readers --------------===//

#include "Testing.h"

#include "zbrs/Formats/Bolt/Conversion.h"
#include "zbrs/Formats/Bolt/FdataProfile.h"
#include "zbrs/Formats/Bolt/FdataReader.h"
#include "zbrs/Formats/Bolt/YamlProfile.h"
#include "zbrs/Support/InputKind.h"

#include <fcntl.h>
#include <random>

using namespace zbrs;

namespace {

LineReader linesOf(StringRef Text) {
  return LineReader(FileDescriptor(::open("/dev/null", O_RDONLY)),
                    asBytes(Text));
}

std::string textOf(const AnyProfile &Any) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  if (const auto *Blocks = std::get_if<YamlProfile>(&Any))
    writeYaml(*Blocks, OS);
  else
    writeFdata(std::get<FdataProfile>(Any), OS);
  return Text;
}

Expected<AnyProfile> readProfile(LineReader &Lines) {
  Expected<InputKind> Kind = identifyInput(Lines);
  if (!Kind)
    return Kind.takeError();
  if (*Kind == InputKind::Yaml)
    return readYaml(Lines);
  return readFdata(Lines);
}

/// Returns \p Text as it is written after a read, or the error's message.
std::string rewrite(StringRef Text) {
  LineReader Lines = linesOf(Text);
  Expected<AnyProfile> Read = readProfile(Lines);
  return Read ? textOf(*Read) : messageOf(Read.takeError());
}

/// With a byte-order mark, CRLF, blank lines, and no last newline.
std::string roughen(StringRef Text) {
  std::string Rough = "\xEF\xBB\xBF";
  for (char Letter : Text.drop_back())
    Rough += Letter == '\n' ? "\r\n \r\n" : std::string(1, Letter);
  return Rough;
}

class Dice {
public:
  explicit Dice(unsigned Seed) : Engine(Seed) {}

  uint32_t below(uint32_t Limit) { return Engine() % Limit; }
  uint64_t count() { return below(3) ? Engine() >> (1 + below(63)) : 0; }
  std::string name() {
    constexpr StringRef Letters = "ab1 \\\"'#:,[]{}-/\xC3\xA9";
    std::string Name(1 + below(8), ' ');
    for (char &Letter : Name)
      Letter = Letters[below(Letters.size())];
    return Name;
  }
  FdataLocation place() {
    return below(4) ? FdataLocation{below(4), below(300)}
                    : FdataLocation{FdataLocation::NoName, below(3)};
  }

private:
  std::mt19937_64 Engine;
};

FdataProfile randomProfile(Dice &Roll) {
  FdataRecords Parts;
  Parts.Names = {Roll.name(), Roll.name(), Roll.name(), Roll.name()};
  Parts.BarePlaces = {{Roll.name(), Roll.count()}, {"[unknown]", UINT64_MAX}};
  Parts.IsTranslated = Roll.below(2);
  Parts.Events = {"cycles:u", Roll.name()};
  bool HasIpSamples = Roll.below(2);
  for (int Step = 0; Step < 20; ++Step) {
    if (HasIpSamples)
      Parts.Samples.push_back({Roll.place(), Roll.count()});
    else
      Parts.Branches.push_back(
          {Roll.place(), Roll.place(), Roll.count(), Roll.count()});
    Parts.Loads.push_back({Roll.place(), Roll.place(), Roll.count()});
  }
  return FdataProfile(std::move(Parts));
}

YamlProfile randomBlocks(Dice &Roll) {
  YamlProfile Result{Roll.name(),
                     "ab12",
                     Roll.below(2) == 0,
                     {"cycles"},
                     {},
                     Roll.name(),
                     Roll.below(2) == 0,
                     Roll.below(2) == 0,
                     HashFunction(Roll.below(2))};
  for (uint32_t Id = Roll.below(4); Id; --Id) {
    YamlFunction Function{Roll.name() + "\n\t", Id, ~Roll.count(),
                          Roll.count(),         9,  {},
                          Roll.count()};
    for (uint32_t Index = Roll.below(4); Index < 3; ++Index) {
      YamlBlock Block{
          Index, Roll.below(9), ~Roll.count(), Roll.count(), Roll.count(), {},
          {}};
      for (uint32_t Left = Roll.below(3); Left; --Left)
        Block.Calls.push_back({Roll.below(99), Roll.below(4), Roll.below(2),
                               Roll.count(), Roll.count()});
      for (uint32_t Left = Roll.below(3); Left; --Left)
        Block.Successors.push_back({Left, Roll.count(), Roll.count()});
      Function.Blocks.push_back(Block);
    }
    Result.Functions.push_back(Function);
  }
  return Result;
}

std::string yamlWith(StringRef Functions) {
  return ("---\nheader: { profile-version: 1, binary-name: a, profile-flags: "
          "[ lbr ] }\nfunctions:\n" +
          Functions + "\n...\n")
      .str();
}

} // namespace

TEST_CASE("a profile reads back as it was written, however it was saved") {
  for (unsigned Seed = 0; Seed < 200; ++Seed) {
    CAPTURE(Seed);
    Dice Roll(Seed);
    for (const std::string &Text :
         {textOf(randomProfile(Roll)), textOf(randomBlocks(Roll))}) {
      REQUIRE(rewrite(Text) == Text);
      REQUIRE(rewrite(roughen(Text)) == Text);
    }
  }
}

TEST_CASE("fdata may have any order, and repeats add up") {
  CHECK(rewrite("boltedcollection\nno_lbr cycles:u:\n"
                "4 f 1 3 [unknown] 7fff00001234 2\n2  f  A 3\n1 f a 4\n") ==
        "no_lbr cycles:u:\nboltedcollection\n1 f a 7\n"
        "4 f 1 3 [unknown] 7fff00001234 2\n");
}

TEST_CASE("fdata streams record by record") {
  LineReader Lines = linesOf(R"(1 a\ b\\ 1f 0 [unknown] ffffffff81000000 2 3)");
  FdataReader Reader = require(FdataReader::open(Lines));
  FdataRecord Record;
  REQUIRE(require(Reader.next(Record)));
  CHECK(Record.From.name() == "a b\\");
  CHECK(Record.From.Offset == 0x1f);
  CHECK(!Record.To.IsSymbol);
  CHECK(Record.To.Offset == 0xffffffff81000000);
  CHECK(Record.Mispredicted == 2);
  CHECK(Record.Count == 3);
  CHECK(!require(Reader.next(Record)));
}

TEST_CASE("damaged fdata is refused at its line") {
  CHECK(rewrite("\n") == "the profile is empty");
  CHECK(rewrite("\n1 f 0 1 g 0 0") ==
        "line 2: expected a count, but found the end of the line");
  CHECK(rewrite("1 f 0 1 g 0 0 -1") ==
        "line 1: expected a count, but found '-1'");
  CHECK(rewrite("1 f 0 4 g 0 0 1") ==
        "line 1: expected 0, 1 or 2, but found '4'");
  CHECK(rewrite("no_lbr\n1 f 0 1 g") ==
        "line 2: expected the end of the line, but found 'g'");
  CHECK(rewrite("no_lbr\n1 f 0 1\nno_lbr") ==
        "line 3: the header 'no_lbr' follows a record");
  CHECK(rewrite("1 f 100000000 1 g 0 0 1") ==
        "line 1: the offset in 'f' is past the limit of 4 GiB");
}

TEST_CASE("YAML may be laid out and quoted in other ways") {
  std::string Text = yamlWith(R"(- name: 'it''s' # A comment.
  fid: 1
  hash: 0xAB
  exec: 2
  extern: 5
  nblocks: 2
  blocks:
  - { bid: 1, insns: 1, succ: [ { bid: 0,
        cnt: 7 }, ] }
  - bid: 0
    insns: 1
- { name: "\u00e9\t", fid: 2, hash: 0, exec: 0, nblocks: 0 })");
  LineReader Lines = linesOf(Text);
  auto Read = std::get<YamlProfile>(require(readProfile(Lines)));
  CHECK(Read.IsDfsOrder);
  CHECK(Read.Hashing == HashFunction::StdHash);
  CHECK(Read.Functions.at(0).Name == "it's");
  CHECK(Read.Functions.at(0).Hash == 0xab);
  CHECK(Read.Functions.at(0).ExternalEntries == 5);
  CHECK(Read.Functions.at(0).Blocks.at(1).Successors.front().Count == 7);
  CHECK(Read.Functions.at(1).Name == "\xC3\xA9\t");
}

TEST_CASE("YAML that cannot be kept whole is refused at its line") {
  CHECK(rewrite(yamlWith("- name: f\n  inline_tree: [ ]")) ==
        "line 5: pseudo probes ('inline_tree') are not supported");
  CHECK(rewrite(yamlWith("- colour: red")) == "line 4: unknown key 'colour'");
  CHECK(rewrite(yamlWith("- name: f\n  name: g")) ==
        "line 5: the key 'name' is repeated");
  CHECK(rewrite(yamlWith("- name: f\n  fid: 1")) ==
        "line 4: the key 'hash' is missing from this entry");
  CHECK(rewrite(yamlWith("- fid: 4294967296")) ==
        "line 4: expected a number from 0 to 4294967295, but found "
        "'4294967296'");
  CHECK(rewrite(yamlWith("  []") + "---") ==
        "line 6: text follows the end of the profile");
}

TEST_CASE("YAML that is cut anywhere is refused") {
  for (unsigned Seed = 0; Seed < 3; ++Seed) {
    Dice Roll(Seed);
    std::string Text = textOf(randomBlocks(Roll));
    for (size_t Size = 1; Size + 1 < Text.size(); ++Size)
      REQUIRE_THAT(rewrite(Text.substr(0, Size)), StartsWith("line "));
  }
}

TEST_CASE("a profile is sorted, merged, escaped and within BOLT's range") {
  FdataProfile Source(FdataRecords{.Names = {"b\\", "a a", "b\\"},
                                   .Branches = {{{0, 0x1f}, {1, 0}, 2, 1},
                                                {{}, {1, 4}, UINT64_MAX, 0},
                                                {{2, 0x1f}, {1, 0}, 3, 1},
                                                {{1, 2}, {}, 1, 0}}});
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  writeFdata(Source, OS);
  CHECK(Text == "1 a\\ a 2 0 [unknown] 0 0 1\n"
                "1 b\\\\ 1f 1 a\\ a 0 2 5\n"
                "0 [unknown] 0 1 a\\ a 4 0 9223372036854775807\n");
}
