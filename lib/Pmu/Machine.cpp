//===- Machine.cpp - The processor and its PMUs ---------------------------===//

#include "zbrs/Pmu/Machine.h"

#include "KernelFile.h"

#include "zbrs/Support/CpuList.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <algorithm>
#include <sys/utsname.h>

namespace zbrs {

static unsigned numberOrZero(StringRef Text) {
  unsigned Value = 0;
  return Text.getAsInteger(10, Value) ? 0 : Value;
}

unsigned PmuDevice::capability(StringRef Cap) const {
  auto Found = Caps.find(Cap);
  return Found == Caps.end() ? 0 : numberOrZero(Found->second);
}

bool PmuDevice::isCore() const {
  // Other PMUs name their CPUs in "cpumask" rather than in "cpus".
  return Name == "cpu" || !Cpus.empty();
}

bool Processor::isZen3() const {
  return isAmd() && Family == 0x19 &&
         (Model < 0x10 || (Model >= 0x20 && Model < 0x60));
}

std::string Processor::cpuId() const {
  if (Vendor.empty())
    return "";
  return formatv("{0},{1},{2},{3}", Vendor, Family, Model, Stepping);
}

const PmuDevice *Machine::findPmu(StringRef Name) const {
  auto Found = std::ranges::find(Pmus, Name, &PmuDevice::Name);
  return Found == Pmus.end() ? nullptr : &*Found;
}

std::vector<const PmuDevice *> Machine::corePmus() const {
  std::vector<const PmuDevice *> Cores;
  for (const PmuDevice &Pmu : Pmus)
    if (Pmu.isCore())
      Cores.push_back(&Pmu);
  return Cores;
}

static std::vector<std::string> listDirectory(const Twine &Path) {
  std::vector<std::string> Names;
  std::error_code Code;
  for (llvm::sys::fs::directory_iterator Entry(Path, Code), End;
       !Code && Entry != End; Entry.increment(Code))
    Names.push_back(llvm::sys::path::filename(Entry->path()).str());
  return Names;
}

static PmuDevice::Files readFiles(const std::string &Directory) {
  PmuDevice::Files Files;
  for (const std::string &Name : listDirectory(Directory))
    if (!StringRef(Name).contains('.')) // As "x.unit", a note on the event x.
      Files[Name] = readKernelFile(Twine(Directory) + "/" + Name);
  return Files;
}

static Expected<std::vector<unsigned>> readCpus(const std::string &Path) {
  std::string Text = readKernelFile(Path);
  if (Text.empty())
    return std::vector<unsigned>();
  if (std::optional<std::vector<unsigned>> Cpus = parseCpuRanges(Text))
    return *Cpus;
  return fail(formatv("{0}: '{1}' is not a range of CPUs", Path, Text),
              "the file should read like '0-7,16'");
}

/// A copy of sysfs may leave out what is the same on every x86 processor.
static void addArchitecturalTraits(PmuDevice &Core) {
  if (!Core.Type)
    Core.Type = PERF_TYPE_RAW;
  if (Core.Formats.empty())
    Core.Formats = {{"event", "config:0-7"},
                    {"umask", "config:8-15"},
                    {"edge", "config:18"},
                    {"inv", "config:23"},
                    {"cmask", "config:24-31"}};
}

static Expected<PmuDevice> readPmu(const std::string &Directory) {
  PmuDevice Pmu;
  Pmu.Name = llvm::sys::path::filename(Directory);
  Pmu.Type = numberOrZero(readKernelFile(Directory + "/type"));
  if (Error Err = readCpus(Directory + "/cpus").moveInto(Pmu.Cpus))
    return Err;
  // A server has hundreds of uncore PMUs, none of which can sample.
  if (Pmu.isCore() || Pmu.Name == "ibs_op") {
    Pmu.Caps = readFiles(Directory + "/caps");
    Pmu.Formats = readFiles(Directory + "/format");
    Pmu.Events = readFiles(Directory + "/events");
  }
  if (Pmu.Name == "cpu")
    addArchitecturalTraits(Pmu);
  return Pmu;
}

static Processor parseCpuInfo(StringRef Text) {
  Processor Cpu;
  Cpu.Vendor = findField(Text, "vendor_id");
  Cpu.Name = findField(Text, "model name");
  if (StringRef Part = findField(Text, "CPU part"); !Part.empty())
    Cpu.Name = ("Arm part " + Part).str();
  Cpu.Family = numberOrZero(findField(Text, "cpu family"));
  Cpu.Model = numberOrZero(findField(Text, "model"));
  Cpu.Stepping = numberOrZero(findField(Text, "stepping"));
  for (StringRef Flag : llvm::split(findField(Text, "flags"), ' '))
    Cpu.Flags.emplace(Flag);
  return Cpu;
}

/// A copy of another machine's files need not say which kernel they are from.
static llvm::VersionTuple readKernelVersion(StringRef Root) {
  std::string Release = readKernelFile(Root + "/proc/sys/kernel/osrelease");
  if (utsname Host{}; Release.empty() && ::uname(&Host) == 0)
    Release = Host.release;
  auto [Major, Rest] = StringRef(Release).split('.');
  return llvm::VersionTuple(numberOrZero(Major),
                            numberOrZero(Rest.take_while(llvm::isDigit)));
}

Expected<Machine> probeMachine(StringRef Root) {
  Root = Root.rtrim('/');
  std::string Devices = (Root + "/sys/bus/event_source/devices/").str();
  if (!Root.empty() && !llvm::sys::fs::is_directory(Devices))
    return failUsage("'" + Devices + "' is not a directory",
                     Setting::Sysroot +
                         " takes a directory that holds sys and proc");
  Machine Host;
  for (const std::string &Name : listDirectory(Devices))
    if (Error Err = readPmu(Devices + Name).moveInto(Host.Pmus.emplace_back()))
      return Err;
  std::ranges::sort(Host.Pmus, {}, &PmuDevice::Type);
  Host.Cpu = parseCpuInfo(readKernelFile(Root + "/proc/cpuinfo"));
  Host.Kernel = readKernelVersion(Root);
  Host.Rights = probeAccess();
  return Host;
}

} // namespace zbrs
