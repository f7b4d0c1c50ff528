//===- KernelLayout.cpp - Where the running kernel and its modules lie ----===//

#include "KernelLayout.h"

#include "zbrs/Support/Failure.h"
#include "zbrs/Support/LineReader.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"

#include <mutex>
#include <sys/mman.h>

namespace zbrs {

static BuildId readNotes(const Twine &Path) {
  auto Notes = llvm::MemoryBuffer::getFileAsStream(Path);
  return Notes ? BuildId::fromNotes(asBytes((*Notes)->getBuffer())) : BuildId();
}

/// Returns the addresses of _text and _etext, which are zero if they are
/// hidden.
static Expected<std::pair<uint64_t, uint64_t>> readTextBounds(StringRef Path) {
  Expected<LineReader> Lines = LineReader::open(Path);
  if (!Lines)
    return Lines.takeError();
  for (uint64_t Start = 0;;) {
    Expected<std::optional<StringRef>> Line = Lines->next();
    if (!Line)
      return Line.takeError();
    if (!*Line)
      return fail("it does not list _etext");
    StringRef Rest = **Line;
    uint64_t Address = 0;
    Rest.consumeInteger(16, Address);
    // A kernel that lists only its functions may lack _text.
    if (!Start && (Rest.ends_with(" _text") || Rest.ends_with(" _stext")))
      Start = Address;
    if (Rest.ends_with(" _etext"))
      return std::pair(Start, Address);
  }
}

/// Reading kallsyms is slow, and would leave a gap between the intervals of a
/// continuous recording. The kernel does not move while it runs.
static Expected<std::pair<uint64_t, uint64_t>> getTextBounds(StringRef Path) {
  static std::mutex Lock;
  static llvm::StringMap<std::pair<uint64_t, uint64_t>> Known;
  std::scoped_lock Guard(Lock);
  auto &Bounds = Known[Path];
  if (!Bounds.first)
    if (Error Err = readTextBounds(Path).moveInto(Bounds))
      return Err;
  return Bounds;
}

Expected<KernelLayout> KernelLayout::read(StringRef Root) {
  KernelLayout Layout;
  Layout.Root = Root.rtrim('/');
  std::string Path = Layout.Root + "/proc/kallsyms";
  auto Bounds = getTextBounds(Path);
  if (!Bounds)
    return fail(formatv("'{0}' does not say where the kernel lies: {1}", Path,
                        takeDiagnostic(Bounds.takeError()).Message),
                "boot a kernel with CONFIG_KALLSYMS=y; in a systemd unit, set "
                "ProtectKernelTunables=no");
  auto [Start, End] = *Bounds;
  if (!Start)
    return fail("'" + Path + "' hides the kernel's addresses",
                "record as root, or with CAP_SYSLOG; if kernel.kptr_restrict "
                "is 2, also run "
                "'sudo sysctl kernel.kptr_restrict=1'");
  Layout.Vmlinux = {RuntimeAddress(Start),
                    End - Start,
                    {},
                    {.Name = VmlinuxName.str(),
                     .Id = readNotes(Layout.Root + "/sys/kernel/notes")}};
  Layout.Modules = Layout.readModules();
  return Layout;
}

KernelLayout::ModuleMap KernelLayout::readModules() const {
  ModuleMap Found;
  auto Text = llvm::MemoryBuffer::getFileAsStream(Root + "/proc/modules");
  for (StringRef Line : llvm::split(Text ? (*Text)->getBuffer() : "", '\n')) {
    // Name, size, users, their names, state, address.
    llvm::SmallVector<StringRef, 7> Fields;
    llvm::SplitString(Line, Fields);
    uint64_t Size, Address;
    if (Fields.size() < 6 || Fields[1].getAsInteger(10, Size) ||
        Fields[5].getAsInteger(0, Address))
      continue;
    MapEvent Map{RuntimeAddress(Address), Size, {}, {nameModule(Fields[0])}};
    auto Known = Modules.find(Map.Start);
    bool IsKnown = Known != Modules.end() &&
                   Known->second.File.Name == Map.File.Name &&
                   Known->second.Size == Size;
    Map.File.Id = IsKnown ? Known->second.File.Id
                          : readNotes(Root + "/sys/module/" + Fields[0] +
                                      "/notes/.note.gnu.build-id");
    // Until a module is live, it may have no notes yet.
    if (!Map.File.Id.empty() || Fields[4] == "Live")
      Found[Map.Start] = std::move(Map);
  }
  return Found;
}

/// The size in /proc/modules includes the data, which lies apart from the code
/// since Linux 6.4. So a mapping ends where the next of \p Others starts.
static MapEvent clip(MapEvent Map,
                     const std::map<RuntimeAddress, MapEvent> &Others) {
  if (auto Next = Others.upper_bound(Map.Start); Next != Others.end())
    Map.Size = std::min(Map.Size, raw(Next->first) - raw(Map.Start));
  return Map;
}

static void writeKernelMapping(perf::Writer &Out, uint64_t Time, MapEvent Map) {
  Out.addMapping({{KernelPid, 0}, Time}, std::move(Map), PROT_READ | PROT_EXEC,
                 MAP_PRIVATE);
}

void KernelLayout::describe(perf::Writer &Out) const {
  writeKernelMapping(Out, 0, Vmlinux);
  for (const auto &[Start, Map] : Modules)
    writeKernelMapping(Out, 0, clip(Map, Modules));
}

void KernelLayout::update(perf::Writer &Out, uint64_t Earlier,
                          uint64_t Latest) {
  ModuleMap Before = std::exchange(Modules, readModules());
  auto ListMissing = [](const ModuleMap &All, const ModuleMap &Others) {
    std::vector<MapEvent> Missing;
    for (const auto &[Start, Map] : All)
      if (auto Same = Others.find(Start);
          Same == Others.end() || Same->second.File != Map.File)
        Missing.push_back(clip(Map, All));
    return Missing;
  };
  std::vector<MapEvent> Gone = ListMissing(Before, Modules),
                        Come = ListMissing(Modules, Before);
  auto Overlaps = [](const MapEvent &Map, const std::vector<MapEvent> &Others) {
    return llvm::any_of(Others, [&](const MapEvent &Other) {
      return raw(Map.Start) - raw(Other.Start) < Other.Size ||
             raw(Other.Start) - raw(Map.Start) < Map.Size;
    });
  };
  for (const MapEvent &Map : Gone)
    writeKernelMapping(Out, (Overlaps(Map, Come) ? Earlier : Latest) + 1,
                       {Map.Start, Map.Size});
  for (const MapEvent &Map : Come)
    writeKernelMapping(Out, (Overlaps(Map, Gone) ? Latest : Earlier) + 1, Map);
}

} // namespace zbrs
