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

void Session::report(Severity Level, SourcePlace Place,
                     StringRef Message) const {
  Place.File = pathOnDisk(Place.File);
  Show(Level, Place, Message);
}

/// Absolute, and without dots. It stays relative if the current folder is gone.
static std::string normalised(StringRef Given) {
  SmallString<128> Path(Given);
  std::ignore = sys::fs::make_absolute(Path);
  sys::path::remove_dots(Path, /*remove_dot_dot=*/true);
  return std::string(Path);
}

void Session::addLibraryDir(StringRef Dir) {
  LibraryDirs.push_back(normalised(Dir));
}

bool Session::isLibrary(StringRef File) const {
  const std::string Path = normalised(pathOnDisk(File));
  return any_of(LibraryDirs, [&](const std::string &Dir) {
    return Path.starts_with(Dir + "/");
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
