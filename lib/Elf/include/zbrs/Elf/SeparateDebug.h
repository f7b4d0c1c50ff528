//===- SeparateDebug.h - Stripped files and their debug files -------------===//

#ifndef ZBRS_ELF_SEPARATEDEBUG_H
#define ZBRS_ELF_SEPARATEDEBUG_H

#include "zbrs/Elf/ElfFile.h"

namespace zbrs {

/// Whether \p File lists code that it does not hold, as a debug file does.
bool isDebugFile(const ElfFile &File);

/// The name in .gnu_debuglink; empty if there is none.
StringRef readDebugLink(const ElfFile &File);

/// Returns where a file with the build id \p Id would be below \p Directory, by
/// the layouts of GDB and of perf's cache.
std::vector<std::string> listBuildIdPaths(const BuildId &Id,
                                          StringRef Directory);

/// Returns where GDB would look for the debug file of \p Program, and its place
/// directly in each of \p Directories, which default to /usr/lib/debug.
std::vector<std::string>
listDebugPaths(const ElfFile &Program,
               std::span<const std::string> Directories);

/// Returns the first of \p Paths that \p IsWanted and is of the same build as
/// \p File, by the build id or else by the debug link's CRC. May return null.
std::unique_ptr<ElfFile>
openSameBuild(const ElfFile &File, std::span<const std::string> Paths,
              llvm::function_ref<bool(const ElfFile &)> IsWanted);

/// Returns a file in memory, named \p Path, which is \p Stripped with the
/// symbols and the other unloaded sections of \p Debug. DWARF is left out,
/// since it is large and its readers find the debug file themselves.
Expected<std::unique_ptr<ElfFile>>
unstrip(const ElfFile &Stripped, const ElfFile &Debug, StringRef Path);

} // namespace zbrs

#endif // ZBRS_ELF_SEPARATEDEBUG_H
