//===- ProfileFile.h - Read a profile of either format --------------------===//

#ifndef ZBRS_PROFILE_PROFILEFILE_H
#define ZBRS_PROFILE_PROFILEFILE_H

#include "zbrs/Profile/BlockProfile.h"
#include "zbrs/Profile/Profile.h"
#include "zbrs/Support/LineReader.h"

#include <variant>

namespace zbrs {

enum class ProfileSyntax { Fdata, Yaml };

/// Tells the format from \p Start, the first bytes of a file, which should
/// hold a whole line. Returns nothing for a recording or any other file.
std::optional<ProfileSyntax> identifyProfile(StringRef Start);

/// The same for a stream, of which it takes only blank lines and comments.
Expected<std::optional<ProfileSyntax>> identifyProfile(LineReader &Lines);

using AnyProfile = std::variant<Profile, BlockProfile>;

/// Errors name the line.
Expected<AnyProfile> readProfile(LineReader &Lines);

/// "-" is standard input. Errors name \p Path and the line.
Expected<AnyProfile> readProfile(StringRef Path);

} // namespace zbrs

#endif // ZBRS_PROFILE_PROFILEFILE_H
