//===- OutputHistoryTest.cpp - Tests of comparing outputs -----------------===//

#include "OutputHistory.h"

#include "Testing.h"

using namespace zbrs;
using Texts = std::vector<std::string>;

static Transcript transcribe(const TranscriptPlan &Plan, StringRef Text,
                             size_t Step = 1 << 16) {
  Transcriber Lines(Plan);
  for (; !Text.empty(); Text = Text.substr(Step))
    Lines.add(Text.take_front(Step));
  return std::move(Lines).finish();
}

static OutputVerdict judge(const Texts &OldRuns, const Texts &NewRuns) {
  OutputHistory History(/*MaxPassages=*/1024);
  for (const std::string &Text : OldRuns)
    History.addRun(Old, transcribe(History.plan(), Text));
  for (const std::string &Text : NewRuns)
    History.addRun(New, transcribe(History.plan(), Text));
  return History.judge();
}

static std::string countUp(int From, int To) {
  std::string Text;
  for (int Number = From; Number < To; ++Number)
    Text += std::to_string(Number) + '\n';
  return Text;
}

TEST_CASE("the hash does not depend on how the output arrives") {
  TranscriptPlan Plan{1024};
  for (size_t Length : {0, 4094, 4095, 4096, 4097, 8191, 8192, 20000}) {
    std::string Text = "a\n" + std::string(Length, 'x') + "\nb";
    uint64_t Hash = transcribe(Plan, Text).Hash;
    for (size_t Step : {1, 7, 4096})
      CHECK(transcribe(Plan, Text, Step).Hash == Hash);
    CHECK(transcribe(Plan, Text + '\n').Hash != Hash);
    Text[2] = 'y';
    CHECK(transcribe(Plan, Text).Hash != Hash);
  }
}

TEST_CASE("a transcript keeps to its limit") {
  TranscriptPlan Plan{.MaxPassages = 64, .BlockLines = 2, .KnownBlocks = {1}};
  Transcript Long = transcribe(Plan, countUp(0, 10000));
  CHECK(Long.Lines == 10000);
  CHECK(Long.Coarse.size() <= 64);
  CHECK(Long.Fine.empty());
}

TEST_CASE("only the line that varies is left out") {
  Texts OldRuns{"7\n101\n8\n", "7\n102\n8\n", "7\n103\n8\n"};
  OutputVerdict Right = judge(OldRuns, {"7\n104\n8\n"});
  CHECK(Right.Varies);
  CHECK(Right.OddRuns == 0);
  CHECK(Right.ComparedLines == 2);
  OutputVerdict Wrong = judge(OldRuns, {"7\n104\n8\n", "7\n105\n9\n"});
  CHECK(Wrong.OddRuns == 1);
  CHECK(Wrong.Difference == "line 3 was \"8\", and is \"9\"\n");
  CHECK(judge(OldRuns, {"8\n104\n7\n"}).OddRuns == 1);
  CHECK(judge(OldRuns, {"7\n104\n8\n9\n"}).OddRuns == 1);
}

TEST_CASE("a result is compared though a time has the same text") {
  CHECK(judge({"0\n0\n", "0\n1\n"}, {"1\n0\n"}).OddRuns == 1);
}

TEST_CASE("the number of lines may vary") {
  Texts OldRuns{"at 1\nsum 5\n", "at 2\nat 3\nsum 5\n"};
  CHECK(judge(OldRuns, {"sum 5\n", "at 4\nat 5\nat 6\nsum 5\n"}).OddRuns == 0);
  CHECK(judge(OldRuns, {"at 1\nsum 6\n"}).OddRuns == 1);
  CHECK(judge(OldRuns, {"at 1\nbad heap\nsum 5\n"}).Difference ==
        "line 2 is new: \"bad heap\"\n");
}

TEST_CASE("lines in varying order are still compared") {
  Texts OldRuns{"a\nb\nc\n", "b\na\nc\n"};
  OutputVerdict Right = judge(OldRuns, {"c\nb\na\n"});
  CHECK(Right.OddRuns == 0);
  CHECK(Right.ComparedLines == 3);
  CHECK_FALSE(Right.ComparesOrder);
  CHECK(judge(OldRuns, {"c\nb\nb\n"}).OddRuns == 1);
}

TEST_CASE("a coarse time may be equal in all the old runs") {
  Texts OldRuns{"0 ms\n0 ms\nsum 5\n", "1 ms\n0 ms\nsum 5\n",
                "0 ms\n0 ms\nsum 5\n"};
  OutputVerdict Right = judge(OldRuns, {OldRuns[0], "0 ms\n1 ms\nsum 5\n"});
  CHECK(Right.OddRuns == 0);
  CHECK(Right.ComparedLines == 1);
  CHECK(judge(OldRuns, {OldRuns[0], "0 ms\n0 ms\nsum 6\n"}).OddRuns == 1);
}

TEST_CASE("a time in a long output hides none of its neighbours") {
  bool Shifts = GENERATE(false, true);
  for (int Seed = 0; Seed < 400; Seed += 10) {
    auto Run = [&](int Number, int Result = 42) {
      int Time = 1000000 + 10 * (Seed + Number);
      return countUp(100, 2000) +
             countUp(Time, Time + 1 + (Shifts ? Number % 3 : 0)) +
             countUp(Result, Result + 1) + countUp(2000, 4000);
    };
    Texts OldRuns{Run(0), Run(1), Run(2), Run(3)};
    OutputVerdict Right = judge(OldRuns, {Run(4), Run(5)});
    CHECK(Right.OddRuns == 0);
    CHECK(Right.ComparedLines == 3901);
    CHECK(judge(OldRuns, {Run(4), Run(5, 43)}).OddRuns == 1);
  }
}
