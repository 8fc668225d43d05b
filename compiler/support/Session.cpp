#include "support/Session.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace ferry;

SourcePlace SourcePlace::of(const DILocation *Loc) {
  if (!Loc)
    return {};
  SmallString<128> Path(Loc->getFilename());
  if (!sys::path::is_absolute(Path)) {
    Path = Loc->getDirectory();
    sys::path::append(Path, Loc->getFilename());
  }
  return {std::string(Path), Loc->getLine(), Loc->getColumn()};
}

std::string Session::pathOnDisk(StringRef File) const {
  // The last option counts, and several may give the same prefix.
  for (const auto &[Real, Written] : reverse(PrefixMap))
    if (SmallString<128> Path(File);
        sys::path::replace_path_prefix(Path, Written, Real) &&
        sys::fs::exists(Path))
      return std::string(Path);
  return File.str();
}

bool Session::isLibrary(StringRef File) const {
  SmallString<128> Path(pathOnDisk(File));
  if (sys::fs::make_absolute(Path))
    return false;
  sys::path::remove_dots(Path, /*remove_dot_dot=*/true);
  return any_of(LibraryDirs, [&](StringRef Dir) {
    return Path.starts_with(Dir) && Path.substr(Dir.size()).starts_with("/");
  });
}

const DILocation *Session::userFrame(const DILocation *Loc) const {
  for (; Loc; Loc = Loc->getInlinedAt()) {
    auto [It, IsNew] = KnownFiles.try_emplace(Loc->getFile());
    if (IsNew)
      It->second = isLibrary(SourcePlace::of(Loc).File);
    if (Loc->getLine() && !It->second)
      break;
  }
  return Loc;
}

std::string ferry::fileAndLine(const DILocation *Loc) {
  if (!Loc)
    return "an unknown line";
  return (Loc->getFilename() + ":" + Twine(Loc->getLine())).str();
}
