//===- KernelMappings.cpp - The kernel's mappings, as perf spells them ----===//

#include "KernelMappings.h"

#include "llvm/Support/MathExtras.h"

namespace zbrs::perf {

/// zbrs-record maps this where a module was.
constexpr StringRef UnloadedName = "[unloaded]";

std::string readKernelName(StringRef Spelled) {
  if (Spelled == UnloadedName)
    return "";
  if (Spelled.starts_with(VmlinuxName))
    return VmlinuxName.str();
  if (Spelled.starts_with("[") && Spelled.ends_with("]"))
    return nameModule(Spelled.drop_front().drop_back());
  return nameKernelFile(Spelled);
}

std::string spellKernelName(StringRef Name) {
  if (StringRef Module = moduleOf(Name); !Module.empty())
    return ("[" + Module + "]").str();
  return (Name.empty() ? UnloadedName : Name).str();
}

std::optional<MapEvent> readMapping(uint32_t Pid, MapEvent Map) {
  uint64_t End = llvm::SaturatingAdd(raw(Map.Start), Map.Size);
  if (Pid == KernelPid) {
    Map.File.Name = readKernelName(Map.File.Name);
    if (Map.File.Name == VmlinuxName) {
      Map.Start = RuntimeAddress(raw(Map.Offset));
      // Old perf maps all that follows too. The offset of a module or of a BPF
      // program from vmlinux would tell where that lay.
      constexpr uint64_t MaxTextSize = 128 << 20;
      End = std::min(End, llvm::SaturatingAdd(raw(Map.Start), MaxTextSize));
    }
    Map.Offset = {};
  }
  if (End <= raw(Map.Start) || isKernel(Map.Start) != (Pid == KernelPid) ||
      isKernel(Map.Start) != isKernel(RuntimeAddress(End - 1)))
    return std::nullopt;
  Map.Size = End - raw(Map.Start);
  return Map;
}

MapEvent spellKernelMapping(MapEvent Map) {
  Map.File.Name = spellKernelName(Map.File.Name);
  if (Map.File.Name == VmlinuxName) {
    Map.File.Name += "_text";
    Map.Offset = FileOffset(raw(Map.Start));
  }
  return Map;
}

} // namespace zbrs::perf
