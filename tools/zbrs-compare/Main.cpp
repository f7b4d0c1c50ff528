//===- Main.cpp - Checks and times one binary against another -------------===//

#include "WorkloadFlags.h"
#include "WorkloadReport.h"

#include "zbrs/Support/AtomicOutput.h"
#include "zbrs/Support/SignalRelay.h"
#include "zbrs/Workload/Substitution.h"

#include "llvm/Support/FileSystem.h"

using namespace zbrs;

constexpr StringRef Tool = "zbrs-compare";
constexpr StringRef Usage =
    R"(Usage: zbrs-compare OLD NEW [FLAGS] -- COMMAND [ARGS...]

Runs COMMAND with each of two binaries in turn, checks that it behaves the same,
and measures the speed-up. COMMAND is anything that starts or loads OLD; for
half of the runs, it finds NEW at that path.

Examples:
  zbrs-compare ./app app.bolt -- ./app input.txt
  zbrs-compare libfoo.so new/libfoo.so --verify-file out -- ./run-tests.sh
  zbrs-compare ./srv srv.bolt --ready ./ping --load './client 10000' -- ./srv
)";

static Error checkBinary(const std::string &Path) {
  llvm::sys::fs::file_status Status;
  if (std::error_code Code = llvm::sys::fs::status(Path, Status))
    return failErrno(Code.value(), "cannot read '" + Path + "'",
                     "give the binary's path");
  if (!llvm::sys::fs::is_regular_file(Status))
    return failUsage("'" + Path + "' is not a regular file",
                     "name a program or a shared library");
  return Error::success();
}

static Error compare(const Console &Out, const std::string &Old,
                     const std::string &New, const WorkloadFlags &Flags,
                     const std::string &Sysroot, const std::string &JsonPath) {
  Expected<TempPath> Scratch = TempPath::makeDirectory(Tool);
  if (!Scratch)
    return Scratch.takeError();
  JobHooks Hooks = printTo(Out);
  Harness Runs(Flags.Workload, Hooks, Scratch->path(), /*IsRepeated=*/true);
  const std::vector<std::string> &Command = Flags.Workload.Command;
  const std::string &Place =
      namesFile(Command, New) && !namesFile(Command, Old) ? New : Old;
  if (Error Err = Substitution::check(Runs, Place, Tool))
    return Err;
  Expected<Verification> Result =
      verify(Runs,
             {.Old = {{Old, Place}},
              .New = {{New, Place}},
              .Sysroot = Sysroot,
              .Requester = Tool.str(),
              .OldAdjective = "old",
              .NewAdjective = "new",
              .Remedy = "run '" + New + "' by hand to see why"},
             Flags.Verify);
  if (!Result)
    return Result.takeError();
  report(Out, *Result, Flags.Workload);
  if (Error Err = writeJson(
          JsonPath,
          llvm::json::Object{{"old", asUnicode(Old)},
                             {"new", asUnicode(New)},
                             {"verification", toJson(*Result, Flags.Verify)}}))
    return Err;
  return checkSpeedup(*Result, Flags.Verify);
}

static Error run(const Console &Out, int Argc, char **Argv) {
  CommandLine Flags(Tool, Usage, CommandLine::Operands::Files);
  WorkloadFlags Running;
  Running.addRunningTo(Flags);
  Flags.section("The check");
  Running.addVerifyingTo(Flags);
  std::string JsonPath;
  Flags.text("json", "FILE", JsonPath, "also write the result there, as JSON");
  Flags.section("");
  std::string Sysroot = "/";
  Flags.text("sysroot", "DIR", Sysroot, "");
  bool Verifies = true; // So that the flags of zbrs-optimize can stay.
  Flags.flag("verify", Verifies, "");
  auto Operands = Running.parse(Flags, Argc, Argv);
  if (!Operands || !*Operands)
    return Operands.takeError();
  const std::vector<std::string> &Binaries = **Operands;
  if (Binaries.size() != 2 || Running.Workload.Command.empty())
    return failUsage(Binaries.size() != 2 ? "it takes two binaries to compare"
                                          : "no workload to run",
                     "name them, and put the workload after '--': zbrs-compare "
                     "./old ./new -- ./old ARGS");
  for (const std::string &Path : Binaries)
    if (Error Err = checkBinary(Path))
      return Err;
  std::vector<std::string> Inputs = Binaries;
  llvm::append_range(Inputs, Running.Workload.Command);
  if (Error Err = checkNotOverwritten(Setting::JsonResult, JsonPath, Inputs))
    return Err;
  if (Error Err = discardOutput(JsonPath))
    return Err;
  using llvm::sys::fs::can_execute;
  if (namesFile({Running.Workload.Command.front()}, Binaries[0]) &&
      !can_execute(Binaries[1]))
    return fail("'" + Binaries[1] + "' cannot be executed",
                "'chmod +x' gives that permission");
  SignalRelay Relay(SignalRelay::Policy::EndJob);
  return compare(Out, Binaries[0], Binaries[1], Running, Sysroot, JsonPath);
}

int main(int Argc, char **Argv) {
  Console Out(Tool);
  continueUnderReaper(Out);
  return finishJob(Out, run(Out, Argc, Argv));
}
