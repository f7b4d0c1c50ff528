//===- LineReaderTest.cpp - Tests of LineReader ---------------------------===//

#include "zbrs/Support/LineReader.h"

#include "Testing.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace zbrs;

using Lines = std::vector<std::string>;

/// The first \p Taken bytes are handed over, and the rest come from a file.
static LineReader readerOf(StringRef Text, size_t Taken = 0) {
  FileDescriptor File(::memfd_create("lines", 0));
  REQUIRE(!writeAll(File.get(), asBytes(Text.drop_front(Taken))));
  ::lseek(File.get(), 0, SEEK_SET);
  return LineReader(std::move(File), asBytes(Text.take_front(Taken)));
}

static Lines allLines(LineReader Reader) {
  Lines All;
  while (std::optional<StringRef> Line = require(Reader.next())) {
    All.push_back(Line->str());
    REQUIRE(Reader.lineNumber() == All.size());
  }
  return All;
}

TEST_CASE("lines are the same however the text was saved or split") {
  for (StringRef Text : {"a\n\nb c\n", "a\n\nb c",
                         "\xEF\xBB\xBF"
                         "a\r\n\r\nb c\r\n"})
    for (size_t Taken = 0; Taken <= Text.size(); ++Taken)
      CHECK(allLines(readerOf(Text, Taken)) == Lines{"a", "", "b c"});
  CHECK(allLines(readerOf("")).empty());
}

TEST_CASE("a line may reach the limit, but not pass it") {
  std::string Longest(LineReader::MaxLineSize, 'x');
  LineReader Reader = readerOf(Longest + "\r\n" + Longest + "y\n");
  CHECK(require(Reader.next()).value_or("").size() == Longest.size());
  CHECK(messageOf(Reader.next().takeError()) ==
        "line 2: the line is past the limit of 64 MiB");
}

TEST_CASE("an endless line is refused") {
  CHECK(messageOf(require(LineReader::open("/dev/zero")).next().takeError()) ==
        "line 1: the line is past the limit of 64 MiB");
}

TEST_CASE("a file that shrinks is not taken to have ended") {
  FileDescriptor File;
  REQUIRE(!openUnlinked(File));
  REQUIRE(!writeAll(File.get(), asBytes("one\n")));
  LineReader Reader = require(LineReader::open(File.path()));
  CHECK(require(Reader.next()) == "one");
  REQUIRE(::ftruncate(File.get(), 0) == 0);
  CHECK(messageOf(Reader.next().takeError()) ==
        "the file was cut short while it was read");
}
