//===- Record.cpp - Records a command -------------------------------------===//

#include "zbrs/Driver/Record.h"

#include "zbrs/Record/OutputFile.h"
#include "zbrs/Record/SignalRelay.h"

#include "llvm/Support/FileSystem.h"

#include <sys/utsname.h>
#include <sys/wait.h>

namespace zbrs {

static Expected<std::string> chooseSource(StringRef Request) {
  if (Request == "auto" || Request == "step")
    return "step";
  return failUsage("unknown source '" + Request + "'",
                   "--source takes 'auto' or 'step'");
}

static perf::Metadata describe(const RecordOptions &Options,
                               const std::string &Source) {
  utsname Host{};
  ::uname(&Host);
  return {Host.release, Host.machine, Options.Invocation, {{"source", Source}}};
}

/// Keeps the user's spelling, unless the command was a wrapper or on PATH.
static std::string nameProgram(const std::string &Typed,
                               const std::string &Busiest) {
  return llvm::sys::fs::equivalent(Typed, Busiest) ? Typed : Busiest;
}

Expected<RecordResult> record(const RecordOptions &Options) {
  Expected<std::string> Source = chooseSource(Options.Source);
  if (!Source)
    return Source.takeError();
  for (const std::string &Word : Options.Command)
    if (llvm::sys::fs::is_regular_file(Word) &&
        llvm::sys::fs::can_execute(Word) &&
        llvm::sys::fs::equivalent(Word, Options.Output))
      return failUsage("the recording would replace the program '" + Word + "'",
                       "give -o another name, such as perf.data");
  Expected<Workload> Program = Workload::hold(Options.Command);
  if (!Program)
    return Program.takeError();
  SignalRelay Relay(Program->pid());
  if (Error Err = launchTraced(*Program))
    return Err;

  // Only now is it sure that there will be a new recording.
  Expected<FileDescriptor> File = createRecordingFile(Options.Output);
  if (!File) {
    ::kill(Program->pid(), SIGKILL); // It has not run an instruction yet.
    ::waitpid(Program->pid(), nullptr, 0);
    return File.takeError();
  }
  perf::Writer Out(std::move(*File), Options.Output,
                   {describeSoftEvent(Options.Sampling)},
                   describe(Options, *Source));
  Expected<SoftResult> Traced = traceWorkload(*Program, Options.Sampling, Out);
  if (!Traced)
    return Traced.takeError();
  if (Error Err = Out.finish())
    return Err;

  int Status = Traced->WaitStatus;
  return RecordResult{.ExitStatus = shellStatus(Status),
                      .Signal = WIFSIGNALED(Status) ? WTERMSIG(Status) : 0,
                      .Source = *Source,
                      .Stacks = Traced->Stacks,
                      .Branches = Traced->Branches,
                      .FileSize = Out.size(),
                      .Program =
                          nameProgram(Program->name(), Traced->BusiestProgram),
                      .Warnings = std::move(Traced->Warnings)};
}

} // namespace zbrs
