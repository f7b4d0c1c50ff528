//===- TextPiece.cpp - Format a large text on several threads -------------===//

#include "TextPiece.h"

#include "llvm/Support/raw_ostream.h"

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

namespace zbrs {

void writeInPieces(raw_ostream &OS, size_t Count, size_t PieceSize,
                   llvm::function_ref<void(size_t, TextPiece &)> Format) {
  // No more are under way than this, so each can have memory that is warm.
  std::vector<TextPiece> Pieces(2 * tbb::this_task_arena::max_concurrency());
  size_t Begun = 0;
  auto Begin = [&](tbb::flow_control &Flow) {
    if (Begun * PieceSize >= Count)
      Flow.stop();
    return Begun++;
  };
  auto Fill = [&](size_t Number) {
    // On the stack, where no other thread shares its cache line.
    TextPiece &Home = Pieces[Number % Pieces.size()];
    TextPiece Piece = std::move(Home);
    Piece.clear();
    size_t End = std::min(Count, (Number + 1) * PieceSize);
    for (size_t Index = Number * PieceSize; Index < End; ++Index)
      Format(Index, Piece);
    return &(Home = std::move(Piece));
  };
  auto Write = [&](TextPiece *Piece) { OS << Piece->str(); };
  using enum tbb::filter_mode;
  tbb::parallel_pipeline(
      Pieces.size(),
      tbb::make_filter<void, size_t>(serial_in_order, Begin) &
          tbb::make_filter<size_t, TextPiece *>(parallel, Fill) &
          tbb::make_filter<TextPiece *, void>(serial_in_order, Write));
}

} // namespace zbrs
