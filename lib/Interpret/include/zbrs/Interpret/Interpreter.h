//===- Interpreter.h - Looks ahead in x86-64 code -------------------------===//
//
// Given the registers of a stopped thread, the interpreter runs ahead on a
// private copy of its state, and lists the branches that the thread is about to
// take. It only ever reads from the process.
//
// It never guesses. The outputs of an instruction that it does not model become
// unknown, and the run ends when a branch or an address depends on one.
//
//===----------------------------------------------------------------------===//

#ifndef ZBRS_INTERPRET_INTERPRETER_H
#define ZBRS_INTERPRET_INTERPRETER_H

#include "zbrs/Interpret/CpuState.h"
#include "zbrs/Interpret/Run.h"

#include <memory>
#include <optional>

namespace zbrs::x86 {

using namespace lookahead;

/// One serves any number of processes, and keeps their decoded code.
class Interpreter {
public:
  Interpreter();
  ~Interpreter();

  /// Advances \p Cpu. Its Rip ends up in the block where the run ended.
  Run run(const Process &Target, CpuState &Cpu, const RunLimits &Limits);

  /// The byte at \p Address as the last run left it, if that is known. The
  /// regions of that run must still exist.
  std::optional<uint8_t> peek(uint64_t Address);

private:
  class Engine;
  std::unique_ptr<Engine> Core;
};

} // namespace zbrs::x86

#endif // ZBRS_INTERPRET_INTERPRETER_H
