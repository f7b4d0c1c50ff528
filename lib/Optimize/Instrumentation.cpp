//===- Instrumentation.cpp - Counts the workload's branches ---------------===//

#include "Instrumentation.h"

#include "StandIn.h"

#include "zbrs/Formats/Bolt/Conversion.h"
#include "zbrs/Formats/Bolt/FdataSum.h"

#include "llvm/Support/FileSystem.h"

#include <future>
#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

namespace zbrs {
namespace {

/// Adds up the profiles that appear in a directory.
class ProfileInbox {
public:
  explicit ProfileInbox(std::string Directory)
      : Directory(std::move(Directory)) {}

  Error open();
  /// Takes each as soon as it is closed, since a library that is loaded again
  /// writes to the same name. After \p IsOver, takes the rest.
  Error receive(const std::atomic<bool> &IsOver);

  uint64_t received() const { return Received; }
  FdataProfile sum() && { return FdataProfile(std::move(Sum).take()); }

private:
  Error take(const std::string &Path);
  Error takeClosed();

  std::string Directory;
  FileDescriptor Watch;
  FdataSum Sum;
  uint64_t Received = 0;
};

} // namespace

Error ProfileInbox::open() {
  if (std::error_code Code = llvm::sys::fs::create_directory(Directory))
    return failErrno(Code.value(), "cannot make '" + Directory + "'",
                     "set TMPDIR to a place that you can write to");
  return watchPath(Directory, IN_CLOSE_WRITE).moveInto(Watch);
}

Error ProfileInbox::take(const std::string &Path) {
  if (uint64_t Size = 0; llvm::sys::fs::file_size(Path, Size) || !Size) {
    ::unlink(Path.c_str()); // It ran none of the binary's code.
    return Error::success();
  }
  Expected<LineReader> Lines = LineReader::open(Path);
  ::unlink(Path.c_str());
  Expected<FdataReader> Reader =
      Lines ? FdataReader::open(*Lines) : Lines.takeError();
  Expected<FdataSum::ParsedFile> File =
      Reader ? Sum.read(*Reader) : Reader.takeError();
  if (!File)
    return fail("a process wrote a damaged profile: " +
                    takeDiagnostic(File.takeError()).Message,
                "see that TMPDIR has room");
  Sum.add(std::move(*File), /*Weight=*/1);
  ++Received;
  return Error::success();
}

Error ProfileInbox::takeClosed() {
  std::array<uint8_t, 4096> Buffer;
  for (ssize_t Size;
       (Size = ::read(Watch.get(), Buffer.data(), Buffer.size())) > 0;)
    for (ByteCursor Events(Bytes(Buffer).first(Size));
         !Events.rest().empty();) {
      Events.skip(offsetof(inotify_event, len));
      StringRef Name = Events.readPadded(Events.read<uint32_t>());
      if (Error Err = Name.empty() ? Error::success()
                                   : take((Directory + "/" + Name).str()))
        return Err;
    }
  return Error::success();
}

Error ProfileInbox::receive(const std::atomic<bool> &IsOver) {
  for (pollfd Polled{Watch.get(), POLLIN, 0}; !IsOver; ::poll(&Polled, 1, 10))
    if (Error Err = takeClosed())
      return Err;
  std::error_code Code;
  for (llvm::sys::fs::directory_iterator Entry(Directory, Code), End;
       !Code && Entry != End; Entry.increment(Code))
    if (Error Err = take(Entry->path()))
      return Err;
  return Error::success();
}

static Error runCounted(const Job &Ctx, const StandIn &Runner,
                        ProfileInbox &Inbox) {
  std::atomic<bool> IsOver = false;
  std::future<Error> Receiving =
      std::async(std::launch::async, [&] { return Inbox.receive(IsOver); });
  Expected<ProcessEnd> End =
      Runner.run(Ctx.Candidate, "instrumented",
                 {.Stdout = "", .Stderr = "", .DecidesOnSignals = true});
  IsOver = true;
  Error Damage = Receiving.get();
  if (End && !End->failed())
    return Damage;
  llvm::consumeError(std::move(Damage));
  if (!End)
    return End.takeError();
  Diagnostic Cause =
      takeDiagnostic(checkTrainingRun(Ctx.Options.Command, *End));
  return fail("with the instrumented binary, " + Cause.Message,
              Cause.Note +
                  "\nif it does with the original, see that it keeps its "
                  "user and its view of TMPDIR, where the counts are written");
}

Expected<TrainedProfile> countBranches(const Job &Ctx, const BoltProgram &Bolt,
                                       const InspectedBinary &Input) {
  const OptimizeOptions &Options = Ctx.Options;
  StandIn Runner(Ctx, "the instrument source", "has counted nothing");
  if (Error Err = Runner.check())
    return Err;
  std::string Directory = Ctx.scratchFile("counts");
  ProfileInbox Inbox(Directory);
  if (Error Err = Inbox.open())
    return Err;
  if (Error Err = instrument(Ctx, Bolt, Input, Directory + "/process"))
    return Err;
  for (uint64_t Run = 1; Run <= Options.Runs; ++Run) {
    Ctx.Hooks.OnStep(formatv("counting run {0} of {1}", Run, Options.Runs));
    if (Error Err = runCounted(Ctx, Runner, Inbox))
      return Err;
  }
  uint64_t Exits = Inbox.received();
  if (!Exits)
    return fail(
        formatv("no process wrote a profile of '{0}'", Options.Binary),
        "the workload must run the binary's code in a process that exits: "
        "not one that ends by exec or a signal");

  FdataProfile Sum = std::move(Inbox).sum();
  Ctx.Hooks.OnStep(
      formatv("profile: the counts of {0:N} process{1} that exited", Exits,
              Exits == 1 ? "" : "es"));
  Expected<TrainedProfile> Profile = storeProfile(Ctx, Sum);
  if (!Profile || !namesYaml(Options.SavedProfile))
    return Profile;
  GraphSet Graphs(*Input.Program);
  Expected<PlacedProfile> Placed = toFlow(std::move(Sum), Graphs);
  if (Error Err =
          Placed ? addYaml(Ctx, Placed->Flow, *Profile) : Placed.takeError())
    return Err;
  return Profile;
}

} // namespace zbrs
