//===- ShortTransfer.h - Finishes a transfer that a stop cut short --------===//
//
// A ptrace stop makes a blocking write to a pipe return a partial count.
// Without ptrace only a signal handler does that, so many programs never check.
// The thread is made to repeat the call for the rest of its buffers, and then
// sees a single call that returned the total.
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

  /// Returns nullopt unless \p Thread is leaving a call that was cut short.
  static std::optional<ShortTransfer> find(Tracee Thread,
                                           const ProcessMemory &Memory);

  /// Sets the thread's registers to transfer the rest. From then on, resume it
  /// with PTRACE_SYSCALL.
  void begin() { startNextPiece(); }
  /// Returns true once the transfer is over and the registers are restored.
  bool onSystemCallStop();
  /// Whether a signal may have cut the repeated call short too.
  bool wasCutShort() const { return WasCutShort; }
  /// Abandons the transfer, so that the program sees the partial count.
  void cancel() const { Thread.setRegisters(Original); }

private:
  ShortTransfer(Tracee Thread, const Registers &Original,
                std::vector<Piece> Pieces)
      : Thread(Thread), Original(Original), Pieces(std::move(Pieces)),
        BytesDone(Original.rax) {}

  uint64_t messagesLeft() const;
  bool startNextPiece();

  Tracee Thread;
  /// The registers to restore at the end, with the count so far in rax.
  Registers Original;
  /// The call's buffers; for sendmmsg, those of the last message it started.
  std::vector<Piece> Pieces;
  uint64_t BytesDone;
  uint64_t Asked = 0;
  bool IsInCall = false;
  bool WasCutShort = false;
};

} // namespace zbrs

#endif // ZBRS_LIB_SOFTSAMPLE_SHORTTRANSFER_H
