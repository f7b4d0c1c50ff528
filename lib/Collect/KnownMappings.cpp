//===- KnownMappings.cpp - The mappings that a recording has of a process -===//

#include "zbrs/Collect/KnownMappings.h"

#include "llvm/ADT/STLExtras.h"

namespace zbrs {

/// A mapping is the same one after it has shrunk or its file was deleted.
bool KnownMappings::covers(const proc::Mapping &Code) const {
  auto Old = llvm::partition_point(Known, [&](const proc::Mapping &Each) {
    return Each.end() <= Code.start();
  });
  if (Old == Known.end() || Old->start() > Code.start() ||
      Old->end() < Code.end())
    return false;
  const MappedFile &Was = Old->Map.File;
  const MappedFile &Is = Code.Map.File;
  return Was.Inode == Is.Inode &&
         (Was.Name == Is.Name || Was.Name + " (deleted)" == Is.Name) &&
         Old->start() - raw(Old->Map.Offset) ==
             Code.start() - raw(Code.Map.Offset);
}

std::vector<proc::Mapping>
KnownMappings::update(pid_t Tid, std::vector<proc::Mapping> Current) {
  static thread_local proc::BuildIdReader Ids;
  std::vector<proc::Mapping> Added;
  for (const proc::Mapping &Code : Current)
    if (!covers(Code))
      Added.emplace_back(Code).Map.File.Id = Ids.read(Tid, Code.Map);
  Known = std::move(Current);
  return Added;
}

} // namespace zbrs
