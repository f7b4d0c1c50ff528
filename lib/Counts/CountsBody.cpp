//===- CountsBody.cpp - The compressed part of a counts file --------------===//
//
// One function describes the layout, and both the encoder and the decoder walk
// it, so they cannot disagree.
//
//===----------------------------------------------------------------------===//

#include "CountsBody.h"

#include "llvm/Support/LEB128.h"
#include "llvm/Support/raw_ostream.h"

#include <algorithm>

namespace zbrs {
namespace {

class Encoder {
public:
  template <typename T> void number(const T &Value) {
    llvm::encodeULEB128(uint64_t(Value), OS);
  }
  /// The difference wraps around, so any two offsets have one.
  void offset(const FileOffset &Value, FileOffset Base) {
    llvm::encodeSLEB128(int64_t(raw(Value) - raw(Base)), OS);
  }
  void distance(const int32_t &Value) { llvm::encodeSLEB128(Value, OS); }
  void text(llvm::StringRef Text) {
    number(Text.size());
    OS << Text;
  }
  void id(const BuildId &Id) { text(asText(Id.bytes())); }
  void list(const auto &Items, auto Visit) {
    number(Items.size());
    for (const auto &Item : Items)
      Visit(Item);
  }

  std::string Body;

private:
  llvm::raw_string_ostream OS{Body};
};

class BodyDecoder {
public:
  explicit BodyDecoder(Bytes Body) : Cursor(Body) {}

  template <typename T> void number(T &Value) {
    Value = T(readLEB</*IsSigned=*/false>());
  }
  void offset(FileOffset &Value, FileOffset Base) {
    Value = FileOffset(raw(Base) + readLEB</*IsSigned=*/true>());
  }
  void distance(int32_t &Value) { Value = int32_t(Cursor.readSLEB()); }
  void text(std::string &Text) { Text = asText(takeField()); }
  void id(BuildId &Id) { Id = BuildId(takeField()); }
  template <typename List> void list(List &Items, auto Visit) {
    // A trace takes at least this many bytes, so a wrong count cannot reserve
    // more than an intact file of this size would.
    constexpr size_t LeastTraceSize = 5;
    uint64_t Left = Cursor.readULEB();
    if constexpr (std::is_same_v<List, std::vector<CountedTrace>>)
      Items.reserve(
          std::min<uint64_t>(Left, Cursor.rest().size() / LeastTraceSize));
    for (; Left && !Cursor.failed(); --Left) {
      typename List::value_type Item{};
      Visit(Item);
      Items.insert(Items.end(), std::move(Item));
    }
  }

  bool isWhole() const { return !Cursor.failed() && Cursor.empty(); }

private:
  /// Adding up many files is mostly this. The lengths of the numbers cannot be
  /// predicted, so one of up to four bytes is read without a branch on that.
  template <bool IsSigned> uint64_t readLEB() {
    auto Word = ByteCursor(Cursor).read<uint32_t>();
    uint32_t Ends = ~Word & 0x80808080;
    if (!Ends || Cursor.rest().size() < sizeof(Word)) [[unlikely]]
      return IsSigned ? Cursor.readSLEB() : Cursor.readULEB();
    unsigned Size = (std::countr_zero(Ends) + 1) / 8, Spare = 64 - 7 * Size;
    Cursor.skip(Size);
    uint64_t Bits = (Word & 0x7f) | (Word >> 1 & 0x7f << 7) |
                    (Word >> 2 & 0x7f << 14) | (Word >> 3 & 0x7f << 21);
    return IsSigned ? uint64_t(int64_t(Bits << Spare) >> Spare)
                    : Bits << Spare >> Spare;
  }

  Bytes takeField() { return Cursor.take(Cursor.readULEB()); }

  ByteCursor Cursor;
};

} // namespace

static void walkObject(auto &Codec, auto &Object) {
  Codec.id(Object.Id);
  Codec.text(Object.Path);
  Codec.number(Object.IsIdAssumed);
  Codec.number(Object.HasBareAddresses);
  FileOffset Last{};
  Codec.list(Object.Traces, [&](auto &Counted) {
    auto &[From, To, RunEnd] = Counted.Key;
    Codec.offset(From, Last);
    Codec.offset(To, From);
    Codec.offset(RunEnd, To);
    Codec.number(Counted.Count.Taken);
    Codec.number(Counted.Count.Mispredicted);
    Last = From;
  });
  for (auto *Sites : {&Object.IpSamples, &Object.Loads}) {
    Last = {};
    Codec.list(*Sites, [&](auto &Counted) {
      Codec.offset(Counted.Key.Offset, Last);
      Codec.distance(Counted.Key.DataDistance);
      Codec.number(Counted.Count);
      Last = Counted.Key.Offset;
    });
  }
}

static void walkCounts(auto &Codec, auto &Counts) {
  auto &Totals = Counts.Totals;
  for (auto *Flag :
       {&Counts.HasIpSamples, &Counts.HasLoadEvent, &Totals.HasPredictions})
    Codec.number(*Flag);
  for (auto *Total : {&Totals.Samples, &Totals.UnusedSamples, &Totals.Loads,
                      &Totals.OtherSamples, &Totals.Entries, &Totals.Counted,
                      &Totals.Unmapped, &Totals.Kernel, &Totals.Zero,
                      &Totals.WrongPath, &Totals.Repeated})
    Codec.number(*Total);
  Codec.list(Counts.Events, [&](auto &Name) { Codec.text(Name); });
  Codec.list(Counts.Objects, [&](auto &Object) { walkObject(Codec, Object); });
}

/// What version 2 has after all of version 1.
static void walkSplit(auto &Codec, auto &Split, auto &Objects) {
  for (auto *Total :
       {&Split.Moments, &Split.Lookaheads, &Split.Stacks, &Split.Entries})
    Codec.number(*Total);
  Codec.number(Split.HasTimes);
  Codec.number(Split.HasEveryBranch);
  for (auto &Object : Objects) {
    Codec.number(Object.SquaredArrivals);
    for (auto &Counted : Object.Traces)
      Codec.number(Counted.Count.InHalf);
    for (auto &Counted : Object.IpSamples)
      Codec.number(Counted.InHalf);
  }
}

static bool hasRisingKeys(const auto &List) {
  return std::ranges::adjacent_find(List, [](const auto &A, const auto &B) {
           return A.Key >= B.Key;
         }) == List.end();
}

std::string encodeBody(const CountSet &Counts, bool WithSplit) {
  Encoder Out;
  walkCounts(Out, Counts);
  if (WithSplit && Counts.Split)
    walkSplit(Out, *Counts.Split, Counts.Objects);
  return std::move(Out.Body);
}

std::optional<CountSet> decodeBody(Bytes Body, bool HasSplit) {
  BodyDecoder In(Body);
  CountSet Counts{.Split = std::nullopt};
  walkCounts(In, Counts);
  if (HasSplit)
    walkSplit(In, Counts.Split.emplace(), Counts.Objects);
  auto IsSorted = [](const ObjectCounts &Object) {
    return hasRisingKeys(Object.Traces) && hasRisingKeys(Object.IpSamples) &&
           hasRisingKeys(Object.Loads);
  };
  if (!In.isWhole() || !std::ranges::all_of(Counts.Objects, IsSorted))
    return std::nullopt;
  return Counts;
}

} // namespace zbrs
