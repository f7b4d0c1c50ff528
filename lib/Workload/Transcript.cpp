//===- Transcript.cpp - One run's output, as hashes of lines --------------===//

#include "Transcript.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

namespace zbrs {

/// A line longer than this is hashed in parts of this size.
constexpr size_t LinePartSize = 4096;
constexpr size_t ExcerptWidth = 100;

uint64_t combineHashes(uint64_t First, uint64_t Second) {
  // The finaliser of SplitMix64.
  uint64_t Hash = (First + 1) * 0x9e3779b97f4a7c15 + Second;
  Hash = (Hash ^ (Hash >> 30)) * 0xbf58476d1ce4e5b9;
  Hash = (Hash ^ (Hash >> 27)) * 0x94d049bb133111eb;
  return Hash ^ (Hash >> 31);
}

static uint32_t hashShape(StringRef Line) {
  uint32_t Shape = 0, WithWord = 0;
  bool HasDigit = false;
  for (char C : Line) {
    if (llvm::isAlnum(C)) {
      WithWord = WithWord * 131 + C;
      HasDigit |= llvm::isDigit(C);
    } else {
      Shape = WithWord = std::exchange(HasDigit, false) ? Shape : WithWord;
    }
  }
  return (HasDigit ? Shape : WithWord) * 2 + 1;
}

std::optional<StringRef> Transcript::findExcerpt(uint64_t Line) const {
  StringRef Rest = Excerpts;
  for (; Line && !Rest.empty(); --Line)
    Rest = Rest.split('\n').second;
  if (Rest.empty())
    return std::nullopt;
  return Rest.split('\n').first;
}

void Transcriber::add(StringRef Text) {
  for (size_t End; (End = Text.find('\n')) != StringRef::npos;
       Text = Text.drop_front(End + 1)) {
    if (Pending.empty() && End < LinePartSize) {
      endLine(Text.take_front(End + 1));
    } else {
      extendLine(Text.take_front(End + 1));
      endLine(Pending);
    }
  }
  extendLine(Text);
}

/// Appends \p Text to Pending, hashing each full part only once more follows.
void Transcriber::extendLine(StringRef Text) {
  while (!Text.empty()) {
    if (Pending.size() == LinePartSize) {
      if (LineStart.empty())
        LineStart = Pending.substr(0, ExcerptWidth);
      LineHash = combineHashes(LineHash, llvm::xxh3_64bits(StringRef(Pending)));
      Pending.clear();
    }
    StringRef Part = Text.take_front(LinePartSize - Pending.size());
    Pending += Part;
    Text = Text.drop_front(Part.size());
  }
}

void Transcriber::endLine(StringRef Rest) {
  uint64_t Hash =
      combineHashes(std::exchange(LineHash, 0), llvm::xxh3_64bits(Rest));
  StringRef Start =
      LineStart.empty() ? Rest.take_front(ExcerptWidth) : LineStart;
  Result.Hash = combineHashes(Result.Hash, Hash);
  if (Result.Lines++ < Plan.MaxPassages / 32)
    (Result.Excerpts += Start.rtrim('\n')) += '\n';

  bool IsFull = Result.Coarse.size() + 1 >= Plan.MaxPassages;
  if (Plan.BlockLines == 1 && !IsFull) {
    Result.Coarse.push_back({Hash, hashShape(Start), 1});
  } else {
    Block.Hash = combineHashes(Block.Hash, Hash);
    ++Block.Lines;
    if (HasFine && LinesOfBlock.size() <= Plan.MaxPassages)
      LinesOfBlock.push_back({Hash, hashShape(Start), 1});
    // Cap the block size: repetitive output may have no line that ends a block.
    bool EndsBlock = (Hash & (Plan.BlockLines - 1)) == 0;
    if (!IsFull && (EndsBlock || Block.Lines >= 16 * Plan.BlockLines)) {
      endBlock();
      // A varying line, such as a timestamp, ends a block only in some runs.
      // Seed the next block's hash with it, so that the next block is never in
      // KnownBlocks and every run keeps these lines singly.
      Block.Hash = Hash;
    }
  }
  Pending.clear();
  LineStart.clear();
}

void Transcriber::endBlock() {
  Result.Coarse.push_back(Block);
  if (HasFine && Plan.KnownBlocks.contains(Block.Hash))
    Result.Fine.push_back(Block);
  else
    llvm::append_range(Result.Fine, LinesOfBlock);
  if (Result.Fine.size() > Plan.MaxPassages) {
    HasFine = false;
    Result.Fine = Passages();
  }
  LinesOfBlock.clear();
  Block = {};
}

Transcript Transcriber::finish() && {
  if (!Pending.empty())
    endLine(Pending);
  if (Block.Lines)
    endBlock();
  return std::move(Result);
}

} // namespace zbrs
