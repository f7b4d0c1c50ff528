//===- InputKindTest.cpp - What a file is ---------------------------------===//

#include "zbrs/Support/InputKind.h"

#include "Testing.h"

using namespace zbrs;

TEST_CASE("an input is known by its first bytes") {
  using enum InputKind;
  auto [Start, Kind] = GENERATE(table<const char *, InputKind>(
      {{"", Empty},
       {"PERFILE2\x68", PerfData},
       {"ZBRSCNTS\x01", Counts},
       {"\177ELF\2", Elf},
       {"\xEF\xBB\xBF\r\n# a comment\r\n---\r\n", Yaml},
       {"no_lbr cycles:\n", Fdata},
       {"1 f 0 1 g\\ h 1f 0 1\n1 f", Fdata},
       {"1 401000 0x401000/0x401010/P/-/-/0\n", OtherText},
       {"B 401000 401010 5 0\n", OtherText},
       {"\x1f\x8b\x08", Unknown}}));
  CAPTURE(Start);
  CHECK(identifyInput(Start) == Kind);
}

TEST_CASE("a message refers to settings, which its tool spells") {
  std::string Text = "leave out " + Setting::Event + ", or give " +
                     formatv("{0}=ip", Setting::Source).str();
  CHECK(spellSettings(Text, [](Setting Which) {
          return Which == Setting::Event ? "-e" : "--source";
        }) == "leave out -e, or give --source=ip");
}
