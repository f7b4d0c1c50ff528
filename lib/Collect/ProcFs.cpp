//===- ProcFs.cpp - What /proc says about a task --------------------------===//

#include "zbrs/Collect/ProcFs.h"

#include "zbrs/Support/FileDescriptor.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/BuildID.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/Errno.h"

#include <fcntl.h>
#include <filesystem>
#include <linux/auxvec.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace zbrs::proc {

std::string path(pid_t Tid, const Twine &Entry) {
  return ("/proc/" + Twine(Tid) + "/" + Entry).str();
}

/// A short read ends a file of one record, but not a list.
static std::string readAll(const FileDescriptor &File, bool IsList) {
  std::string Text;
  std::array<char, 4096> Buffer;
  for (ssize_t Size; File && (Size = llvm::sys::RetryAfterSignal(
                                  -1, ::pread, File.get(), Buffer.data(),
                                  Buffer.size(), off_t(Text.size()))) > 0;) {
    Text.append(Buffer.data(), Size);
    if (!IsList && size_t(Size) < Buffer.size())
      break;
  }
  return Text;
}

static FileDescriptor open(const std::string &Path) {
  return FileDescriptor(::open(Path.c_str(), O_RDONLY | O_CLOEXEC));
}

/// Keeps the last few files open, since opening one costs more than reading it.
static std::string readRecord(const std::string &Path) {
  static thread_local std::array<std::pair<std::string, FileDescriptor>, 12>
      Recent;
  auto *Slot = std::ranges::find(
      Recent, Path, [](auto &Each) -> auto & { return Each.first; });
  std::string Text;
  if (Slot == Recent.end())
    --Slot;
  else
    Text = readAll(Slot->second, /*IsList=*/false);
  if (Text.empty()) { // Its task may have gone, and another have its id.
    *Slot = {Path, open(Path)};
    Text = readAll(Slot->second, /*IsList=*/false);
  }
  if (!Text.empty())
    std::rotate(Recent.begin(), Slot, Slot + 1);
  return Text;
}

static std::string pathOfThread(pid_t Tid, StringRef Entry) {
  return path(Tid, "task/" + Twine(Tid) + "/" + Entry);
}

static std::string readRecord(pid_t Tid, StringRef Entry) {
  return readRecord(pathOfThread(Tid, Entry));
}

/// For the files that stay with the address space in which they were opened.
static std::string read(pid_t Tid, StringRef Entry) {
  return readAll(open(pathOfThread(Tid, Entry)), /*IsList=*/true);
}

/// Returns whether a task is dead, and whether it is runnable.
static std::pair<bool, bool> parseState(StringRef State) {
  return {State.starts_with("Z") || State.starts_with("X"),
          State.starts_with("R")};
}

TaskStatus readStatus(pid_t Tid) {
  TaskStatus Status;
  std::string Text = readRecord(Tid, "status");
  for (StringRef Line : llvm::split(Text, '\n')) {
    auto [Key, Value] = Line.split(":\t");
    if (Key == "Name")
      Status.Name = Value;
    else if (Key == "State")
      std::tie(Status.IsDead, Status.IsRunnable) = parseState(Value);
    else if (Key == "VmSize")
      Status.HasMemory = true;
    else if (Key == "ShdPnd")
      llvm::to_integer(Value, Status.SharedSignals, 16);
    else if (Key == "SigPnd")
      llvm::to_integer(Value, Status.PendingSignals, 16);
    else if (Key == "voluntary_ctxt_switches")
      llvm::to_integer(Value, Status.Sleeps, 10);
    else if (Key == "Tgid")
      llvm::to_integer(Value, Status.Pid);
    else if (Key == "PPid")
      llvm::to_integer(Value, Status.ParentPid);
    else if (Key == "TracerPid")
      llvm::to_integer(Value, Status.TracerPid);
    else if (Key == "SigCgt")
      llvm::to_integer(Value, Status.CaughtSignals, 16);
  }
  return Status;
}

static std::vector<pid_t> listNumbers(const std::string &Directory) {
  std::vector<pid_t> Numbers;
  std::error_code Gone;
  for (std::filesystem::directory_iterator Entry(Directory, Gone), End;
       !Gone && Entry != End; Entry.increment(Gone))
    if (pid_t Number;
        llvm::to_integer(Entry->path().filename().native(), Number, 10))
      Numbers.push_back(Number);
  return Numbers;
}

std::vector<pid_t> listProcesses() { return listNumbers("/proc"); }

std::vector<pid_t> listThreads(pid_t Pid) {
  return listNumbers(path(Pid, "task"));
}

std::vector<pid_t> listTrees(std::vector<pid_t> Roots) {
  std::multimap<pid_t, pid_t> Children;
  for (pid_t Pid : listProcesses())
    if (Pid != ::getpid() && !llvm::is_contained(Roots, Pid))
      Children.emplace(readStat(Pid).ParentPid, Pid);
  for (size_t I = 0; I < Roots.size(); ++I)
    llvm::append_range(Roots, llvm::make_second_range(llvm::make_range(
                                  Children.equal_range(Roots[I]))));
  return Roots;
}

bool exists(pid_t Tid) { return ::access(path(Tid, "").c_str(), F_OK) == 0; }

bool mayBeInExec(pid_t Tid) {
  std::string Text = read(Tid, "syscall");
  StringRef Call = llvm::getToken(Text).first;
  return Call == "running" || Call == llvm::utostr(SYS_execve) ||
         Call == llvm::utostr(SYS_execveat);
}

pid_t readLastTaskId() {
  pid_t Id = 0;
  // A system container may show the host's loadavg. The other file is always of
  // this namespace, but needs CONFIG_CHECKPOINT_RESTORE.
  static const char *const Path = ::access("/proc/sys/kernel/ns_last_pid", R_OK)
                                      ? "/proc/loadavg"
                                      : "/proc/sys/kernel/ns_last_pid";
  std::string Text = " " + readRecord(Path);
  llvm::to_integer(StringRef(Text).rtrim().rsplit(' ').second, Id, 10);
  return Id;
}

TaskStat readStat(pid_t Tid) {
  constexpr unsigned FirstAfterName = 3, LastUsed = 28, ExitingFlag = 4;
  std::string Text = readRecord(Tid, "stat");
  // The name may itself hold parentheses.
  auto [Start, Rest] = StringRef(Text).rsplit(") ");
  llvm::SmallVector<StringRef, LastUsed> Fields;
  Rest.split(Fields, ' ', LastUsed - FirstAfterName + 1);
  if (Fields.size() <= LastUsed - FirstAfterName)
    return {};
  auto Field = [&](unsigned Number) { // As proc_pid_stat(5) numbers them.
    uint64_t Value = 0;
    llvm::to_integer(Fields[Number - FirstAfterName], Value, 10);
    return Value;
  };
  auto [IsDead, IsRunnable] = parseState(Fields[0]);
  return {.Name = Start.split('(').second.str(),
          .IsDead = IsDead,
          .IsEnding = bool(Field(9) & ExitingFlag),
          .IsRunnable = IsRunnable,
          .ParentPid = pid_t(Field(4)),
          .Threads = Field(20),
          .MappedSize = Field(23),
          .EndCode = Field(27),
          .StartStack = Field(28)};
}

std::optional<SchedStat> readSchedStat(pid_t Tid) {
  std::string Text = readRecord(Tid, "schedstat");
  StringRef Rest = Text;
  std::array<int64_t, 3> Fields;
  for (int64_t &Field : Fields)
    if (Rest = Rest.ltrim(); Rest.consumeInteger(10, Field))
      return std::nullopt;
  return SchedStat{std::chrono::nanoseconds(Fields[0]),
                   std::chrono::nanoseconds(Fields[1]), Fields[2]};
}

std::string readExecutable(pid_t Tid) {
  std::error_code Gone;
  return std::filesystem::read_symlink(path(Tid, "exe"), Gone);
}

std::optional<uint64_t> readAuxiliary(pid_t Tid, uint64_t Type) {
  std::string Vector = read(Tid, "auxv");
  for (ByteCursor Entries(asBytes(Vector)); !Entries.empty();)
    if (auto [Key, Value] = Entries.read<std::array<uint64_t, 2>>();
        Key == Type)
      return Value;
  return std::nullopt;
}

/// Parses "start-end perms offset device inode name".
static Area parseArea(StringRef Line) {
  auto Next = [&](char Separator) {
    StringRef Field;
    std::tie(Field, Line) = Line.split(Separator);
    return Field;
  };
  auto Number = [&](char Separator, unsigned Base) {
    uint64_t Value = 0;
    llvm::to_integer(Next(Separator), Value, Base);
    return Value;
  };
  Area Result;
  Result.Start = Number('-', 16);
  Result.End = Number(' ', 16);
  StringRef Permissions = Next(' ');
  Result.Protection = (Permissions.contains('r') ? PROT_READ : 0) |
                      (Permissions.contains('w') ? PROT_WRITE : 0) |
                      (Permissions.contains('x') ? PROT_EXEC : 0);
  Result.IsShared = Permissions.contains('s');
  Result.Offset = Number(' ', 16);
  Result.Device = Number(':', 16) << 32;
  Result.Device |= Number(' ', 16);
  Result.Inode = Number(' ', 10);
  Result.Name = Line.ltrim(' ');
  return Result;
}

bool MemoryMap::update(pid_t Tid) {
  std::string Current = read(Tid, "maps");
  if (Current == Text)
    return false;
  Text = std::move(Current);
  Areas.clear();
  for (StringRef Line : llvm::split(Text, '\n'))
    if (Area Each = parseArea(Line);
        Each.End && !isKernel(RuntimeAddress(Each.Start)))
      Areas.push_back(Each);
  findMovedText(Tid);
  return true;
}

static bool isAnonymous(const Area &Each) {
  return Each.Name.empty() || Each.Name.starts_with("[anon:") ||
         Each.Name.starts_with("/anon_hugepage");
}

/// Where some of the text is still mapped, the fold tells the rest by that.
void MemoryMap::findMovedText(pid_t Tid) {
  MovedText.clear();
  auto Code = llvm::make_filter_range(
      Areas, [](const Area &Each) { return Each.Protection & PROT_EXEC; });
  if (llvm::none_of(Code, isAnonymous))
    return;
  Program = readExecutable(Tid);
  struct stat Status;
  if (::stat(path(Tid, "exe").c_str(), &Status) != 0 ||
      llvm::any_of(Code,
                   [&](const Area &Each) { return Each.Name == Program; }))
    return;
  auto File = llvm::expectedToOptional(
      llvm::object::ObjectFile::createObjectFile(path(Tid, "exe")));
  auto *Object =
      File ? llvm::dyn_cast<llvm::object::ELF64LEObjectFile>(File->getBinary())
           : nullptr;
  std::optional<uint64_t> Entry = readAuxiliary(Tid, AT_ENTRY);
  if (!Object || !Entry)
    return;
  const auto &Elf = Object->getELFFile();
  auto Segments = llvm::expectedToOptional(Elf.program_headers());
  if (!Segments)
    return;
  for (Area Each : llvm::make_filter_range(Code, isAnonymous))
    for (const auto &Load : *Segments) {
      uint64_t Start = Load.p_vaddr + (*Entry - Elf.getHeader().e_entry);
      if (Load.p_type != llvm::ELF::PT_LOAD ||
          !(Load.p_flags & llvm::ELF::PF_X) || Start >= Each.End ||
          Start + Load.p_filesz <= Each.Start)
        continue;
      Area &Copy = MovedText.emplace_back(Each);
      Copy.Start = std::max(Each.Start, Start);
      Copy.End = std::min<uint64_t>(Each.End, Start + Load.p_filesz);
      Copy.Offset = Load.p_offset + (Copy.Start - Start);
      Copy.Inode = Status.st_ino;
      Copy.Name = Program;
    }
}

std::vector<Mapping> MemoryMap::code() const {
  std::vector<Area> Code = MovedText;
  for (const Area &Each : Areas)
    if ((Each.Protection & PROT_EXEC) &&
        llvm::none_of(MovedText, [&](const Area &Copy) {
          return Copy.Start >= Each.Start && Copy.Start < Each.End;
        }))
      Code.push_back(Each);
  std::ranges::sort(Code, {}, &Area::Start);
  std::vector<Mapping> Mappings;
  for (const Area &Each : Code) {
    bool IsAnonymous = isAnonymous(Each);
    // A newline is the one character that /proc escapes here.
    std::string Name = IsAnonymous
                           ? "//anon"
                           : llvm::join(llvm::split(Each.Name, "\\012"), "\n");
    Mappings.push_back({{RuntimeAddress(Each.Start),
                         Each.End - Each.Start,
                         FileOffset(IsAnonymous ? Each.Start : Each.Offset),
                         {std::move(Name), Each.Inode}},
                        Each.Protection,
                        uint32_t(Each.IsShared ? MAP_SHARED : MAP_PRIVATE)});
  }
  return Mappings;
}

std::vector<Mapping> readCodeMappings(pid_t Tid) {
  MemoryMap Map;
  Map.update(Tid);
  return Map.code();
}

static BuildId readBuildId(const std::string &Path) {
  auto Object = llvm::expectedToOptional(
      llvm::object::ObjectFile::createObjectFile(Path));
  if (!Object)
    return {};
  llvm::object::BuildIDRef Id = llvm::object::getBuildID(Object->getBinary());
  return BuildId(Bytes(Id.data(), Id.size()));
}

std::array<std::string, 4> listFilePaths(pid_t Tid, const MapEvent &Map) {
  // The first always leads to the right file, but takes privilege. Only the
  // last outlives the process.
  return {path(Tid, formatv("map_files/{0:x-}-{1:x-}", raw(Map.Start),
                            raw(Map.Start) + Map.Size)),
          path(Tid, "root" + Map.File.Name), path(Tid, "exe"), Map.File.Name};
}

BuildId BuildIdReader::read(pid_t Tid, const MapEvent &Map) {
  const MappedFile &File = Map.File;
  if (!File.Inode)
    return {};
  for (const std::string &Path : listFilePaths(Tid, Map)) {
    // An overlay file system may put the layer's number in the upper bits.
    struct stat Status;
    if (::stat(Path.c_str(), &Status) != 0 || !S_ISREG(Status.st_mode) ||
        uint32_t(Status.st_ino) != uint32_t(File.Inode))
      continue;
    BuildId &Id = Known[{Status.st_dev, Status.st_ino, Status.st_ctim.tv_sec,
                         Status.st_ctim.tv_nsec}];
    if (Id.empty())
      Id = readBuildId(Path);
    if (!Id.empty())
      return Id;
  }
  return {};
}

} // namespace zbrs::proc
