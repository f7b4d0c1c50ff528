//===- Compressor.cpp - Packs records as perf record -z does --------------===//

#include "Compressor.h"

#include "Encoding.h"

#include "llvm/Support/ErrorHandling.h"

namespace zbrs::perf {

/// The fastest ordinary level, since the rings fill while we compress.
constexpr uint32_t Level = 1;
/// So much fits in one record even if it does not shrink.
constexpr uint32_t PieceSize = 60 << 10;

Compressor::Compressor() : Context(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  ZSTD_CCtx_setParameter(Context.get(), ZSTD_c_compressionLevel, Level);
}

void Compressor::compress(StringRef Records, std::string &Out) {
  // Equal frames, since a short last one would pack badly.
  constexpr size_t MaxFrameSize = 1 << 20;
  for (size_t Left = llvm::divideCeil(Records.size(), MaxFrameSize); Left;
       --Left) {
    size_t Size = Records.size() / Left;
    addFrame(Records.take_front(Size), Out);
    Records = Records.drop_front(Size);
  }
}

void Compressor::addFrame(StringRef Records, std::string &Out) {
  ZSTD_CCtx_setPledgedSrcSize(Context.get(), Records.size());
  std::array<char, UINT16_MAX - sizeof(perf_event_header)> Packed;
  for (; !Records.empty(); Records = Records.substr(PieceSize)) {
    StringRef Piece = Records.take_front(PieceSize);
    ZSTD_inBuffer From{Piece.data(), Piece.size(), 0};
    ZSTD_outBuffer To{Packed.data(), Packed.size(), 0};
    // With room for all of the output, only an allocation can fail.
    if (ZSTD_compressStream2(
            Context.get(), &To, &From,
            Piece.size() == Records.size() ? ZSTD_e_end : ZSTD_e_flush) != 0)
      llvm::report_bad_alloc_error("cannot compress the recording");
    put(Out, perf_event_header{RecordCompressed, 0,
                               uint16_t(sizeof(perf_event_header) + To.pos)});
    Out.append(Packed.data(), To.pos);
  }
}

std::string Compressor::describe() {
  constexpr uint32_t Version = 0;
  constexpr uint32_t Zstd = 1;
  constexpr uint32_t UnknownRatio = 0;
  // perf inflates each record into a buffer of this size.
  constexpr uint32_t BufferSize = 128 << 10;
  std::string Body;
  put(Body, Version, Zstd, Level, UnknownRatio, BufferSize);
  return Body;
}

} // namespace zbrs::perf
