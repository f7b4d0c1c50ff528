//===- FileOutput.cpp - The files that the runs of two binaries wrote -----===//

#include "FileOutput.h"

#include "zbrs/Support/FileDescriptor.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Errno.h"

#include <fcntl.h>
#include <filesystem>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>

namespace zbrs {

static Expected<Transcript> transcribeFile(const std::string &Path,
                                           const TranscriptPlan &Plan) {
  FileDescriptor File(::open(Path.c_str(), O_RDONLY | O_CLOEXEC));
  Transcriber Lines(Plan);
  std::vector<char> Buffer(1 << 16);
  while (File) {
    ssize_t Size = llvm::sys::RetryAfterSignal(-1, ::read, File.get(),
                                               Buffer.data(), Buffer.size());
    if (Size < 0)
      break;
    if (Size == 0)
      return std::move(Lines).finish();
    Lines.add(StringRef(Buffer.data(), Size));
  }
  return failErrno(errno, "cannot read '" + Path + "'",
                   "the workload's output must be readable, to be compared");
}

std::map<std::string, FileOutput::Stamp> FileOutput::listFiles() const {
  std::map<std::string, Stamp> Found;
  auto Add = [&](const std::string &Name) {
    if (struct stat Info;
        ::stat(Name.c_str(), &Info) == 0 && S_ISREG(Info.st_mode))
      Found[Name] = {Info.st_ino, Info.st_ctim.tv_sec, Info.st_ctim.tv_nsec};
  };
  Add(Path);
  std::error_code Code;
  for (std::filesystem::recursive_directory_iterator Entry(
           Path, std::filesystem::directory_options::skip_permission_denied,
           Code),
       End;
       !Code && Entry != End; Entry.increment(Code))
    Add(Entry->path());
  return Found;
}

void FileOutput::beginRun() {
  Earlier = listFiles();
  // File times advance once a kernel tick; wait so that a write changes ctime.
  std::this_thread::sleep_for(std::chrono::milliseconds(11));
}

Error FileOutput::addRun(Variant Which) {
  // A directory may hold thousands of files, so each gets less memory.
  constexpr size_t MaxPassagesInDirectory = 1 << 12;
  std::map<std::string, Stamp> Written = listFiles();
  std::erase_if(Written, [&](const auto &File) {
    auto Was = Earlier.find(File.first);
    return Was != Earlier.end() && Was->second == File.second;
  });
  for (const std::string &Name : llvm::make_first_range(Written)) {
    auto [File, IsNew] = Files.try_emplace(
        Name,
        Name == Path ? OutputHistory() : OutputHistory(MaxPassagesInDirectory));
    for (Variant Each : {Old, New})
      for (size_t Run = 0; IsNew && Run < Runs[Each]; ++Run)
        File->second.addRun(Each, std::nullopt);
  }
  ++Runs[Which];
  for (auto &[Name, History] : Files) {
    std::optional<Transcript> Run;
    if (Written.contains(Name))
      if (Error Err = transcribeFile(Name, History.plan()).moveInto(Run))
        return Err;
    History.addRun(Which, std::move(Run));
  }
  return Error::success();
}

bool FileOutput::needsOldRun() const {
  return llvm::any_of(llvm::make_second_range(Files),
                      std::mem_fn(&OutputHistory::needsOldRun));
}

} // namespace zbrs
