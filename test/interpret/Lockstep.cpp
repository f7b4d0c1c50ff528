//===- Lockstep.cpp - Holds look-aheads to the thread that they are of
//------===//
//
// lockstep [--sabotage] BRANCHES COMMAND...
//
// At a stop, the interpreter foresees some branches, and then the step source
// follows the same thread through them. This repeats until BRANCHES have been
// compared. --sabotage hands the interpreter a wrong zero flag.
//
//===----------------------------------------------------------------------===//

#include "HostThread.h"
#include "Stepper.h"

#include "zbrs/Interpret/Interpreter.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

#include <fstream>
#include <map>
#include <sstream>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace zbrs;

namespace {

class Lockstep {
public:
  Lockstep(pid_t Pid, bool Sabotages)
      : Pid(Pid), Sabotages(Sabotages), Memory(Pid),
        Steps(Tracee(Pid), Memory) {}

  /// Returns false at the first wrong branch, or if the program ends too soon.
  bool compare(uint64_t Wanted);
  void printTotals() const;

private:
  void foresee();
  std::optional<Progress> step();

  pid_t Pid;
  bool Sabotages;
  ProcessMemory Memory;
  Stepper Steps;
  x86::Interpreter Model;
  std::vector<lookahead::Region> Regions;
  std::span<const perf::BranchEntry> Foreseen;
  uint64_t NumLookaheads = 0;
  uint64_t NumCompared = 0;
  std::map<StringRef, uint64_t> Culprits;
};

} // namespace

static std::vector<lookahead::Region> readRegions(pid_t Pid) {
  std::vector<lookahead::Region> Regions;
  std::ifstream Maps("/proc/" + std::to_string(Pid) + "/maps");
  for (std::string Line, Mode; std::getline(Maps, Line);) {
    uint64_t Start, End;
    char Dash;
    std::istringstream(Line) >> std::hex >> Start >> Dash >> End >> Mode;
    if (Mode[0] == 'r')
      Regions.push_back({Start, End, Mode[1] == 'w', Mode[2] == 'x'});
  }
  return Regions;
}

void Lockstep::foresee() {
  if (Regions.empty())
    Regions = readRegions(Pid);
  Tracee Thread(Pid);
  x86::CpuState Cpu = readCpu(Thread, Thread.registers().value_or(Registers{}));
  Cpu.Flags ^= Sabotages ? x86::ZeroFlag : 0;
  lookahead::Run Made = Model.run({Pid, Regions}, Cpu, {.Branches = 4096});
  Foreseen = Made.Branches;
  NumLookaheads += !Foreseen.empty();
  if (!Foreseen.empty() && !Made.Culprit.empty())
    ++Culprits[Made.Culprit];
}

/// Makes one move, with any system call in it. Returns nothing at the end.
std::optional<Progress> Lockstep::step() {
  for (bool IsInCall = false;; IsInCall = true) {
    Steps.advance();
    int Status;
    if (::waitpid(Pid, &Status, 0) < 0 || !WIFSTOPPED(Status))
      return std::nullopt;
    if (WSTOPSIG(Status) != (SIGTRAP | 0x80))
      return Steps.onSignal(WSTOPSIG(Status));
    Regions.clear();
    if (Progress Made = Steps.onSystemCallStop(); IsInCall || Made.IsGap)
      return Made;
  }
}

bool Lockstep::compare(uint64_t Wanted) {
  while (NumCompared < Wanted) {
    if (Foreseen.empty())
      foresee();
    std::optional<Progress> Made = step();
    if (!Made || Made->IsGap || Made->IsSignal) {
      llvm::outs() << "the program ended, or got a signal\n";
      return false;
    }
    if (!Made->Branch || Foreseen.empty())
      continue;
    const perf::BranchEntry &Real = *Made->Branch, &Guess = Foreseen.front();
    if (Real.From != Guess.From || Real.To != Guess.To) {
      llvm::outs() << llvm::formatv(
          "wrong: foresaw {0:x} -> {1:x}, but it took {2:x} -> {3:x}\n",
          raw(Guess.From), raw(Guess.To), raw(Real.From), raw(Real.To));
      return false;
    }
    ++NumCompared;
    Foreseen = Foreseen.subspan(1);
  }
  return true;
}

void Lockstep::printTotals() const {
  llvm::outs() << "agreed: " << NumCompared << "\n"
               << "look-aheads: " << NumLookaheads << "\n";
  for (auto [Mnemonic, Count] : Culprits)
    llvm::outs() << "ended by " << Mnemonic << ": " << Count << "\n";
}

int main(int Argc, char **Argv) {
  bool Sabotages = Argc > 1 && StringRef(Argv[1]) == "--sabotage";
  char **Arguments = Argv + 1 + Sabotages;
  uint64_t Wanted;
  if (Argc < 3 + Sabotages || StringRef(*Arguments).getAsInteger(10, Wanted)) {
    llvm::errs() << "usage: lockstep [--sabotage] BRANCHES COMMAND...\n";
    return 2;
  }
  pid_t Pid = ::fork();
  if (Pid == 0) {
    ::ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);
    ::execvp(Arguments[1], Arguments + 1);
    ::_exit(127);
  }
  int Status;
  if (Pid < 0 || ::waitpid(Pid, &Status, 0) < 0 || !WIFSTOPPED(Status)) {
    llvm::errs() << "lockstep: cannot trace " << Arguments[1] << "\n";
    return 2;
  }
  ::ptrace(PTRACE_SETOPTIONS, Pid, nullptr,
           PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL);
  Lockstep Pair(Pid, Sabotages);
  bool Agrees = Pair.compare(Wanted);
  Pair.printTotals();
  return !Agrees;
}
