//===- ShortTransfer.h - Finishes a transfer that a stop cut short --------===//
//
// A blocking write to a pipe returns early, with a partial count, when a ptrace
// stop comes. Untraced, only a signal handler does that, so many programs never
// check. The thread is made to repeat the call for the rest of its buffers, and
// then sees one call that returned the sum.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_LIB_SOFTSAMPLE_SHORTTRANSFER_H
#define ZBRS_LIB_SOFTSAMPLE_SHORTTRANSFER_H

#include "Tracee.h"

#include <vector>

namespace zbrs {

class ShortTransfer {
public:
  struct Piece {
    uint64_t Address, Size;
  };

  /// Returns nothing unless \p Thread is leaving such a call.
  static std::optional<ShortTransfer> find(Tracee Thread,
                                           const ProcessMemory &Memory);

  /// Sets the thread up to transfer the rest. Resume it to its system call
  /// stops from then on.
  void begin() { startNextPiece(); }
  /// Returns true once the call is over and the registers are the thread's own.
  bool onSystemCallStop();
  /// Whether a signal may have ended the call once more.
  bool wasCutShort() const { return WasCutShort; }
  /// Gives up at any other stop, which leaves the partial count.
  void cancel() const { Thread.setRegisters(Original); }

private:
  ShortTransfer(Tracee Thread, const Registers &Original,
                std::vector<Piece> Pieces)
      : Thread(Thread), Original(Original), Pieces(std::move(Pieces)),
        BytesDone(Original.rax) {}

  uint64_t messagesLeft() const;
  bool startNextPiece();

  Tracee Thread;
  /// As the thread is to see them, with the count so far.
  Registers Original;
  /// The call's buffers; for sendmmsg, those of the last message that it began.
  std::vector<Piece> Pieces;
  uint64_t BytesDone;
  uint64_t Asked = 0;
  bool IsInCall = false;
  bool WasCutShort = false;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_SHORTTRANSFER_H
