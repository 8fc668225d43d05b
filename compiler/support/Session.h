// What the passes need from whoever runs them: Clang, or ferry-opt.

#ifndef FERRY_SUPPORT_SESSION_H
#define FERRY_SUPPORT_SESSION_H

#include "support/TypeMap.h"

#include "llvm/ADT/DenseMap.h"

#include <functional>

namespace llvm {
class DIFile;
class DILocation;
} // namespace llvm

namespace ferry {

struct SourcePlace {
  std::string File; ///< Absolute; empty if unknown.
  unsigned Line = 0, Column = 0;

  static SourcePlace of(const llvm::DILocation *Loc);
};

enum class Severity : uint8_t { Error, Warning, Remark, Note };

/// The text of an error or of one of its notes.
struct Remark {
  SourcePlace Place;
  std::string Text;
};

struct Session {
  TypeMap Types;
  /// From -ffile-prefix-map and its like: each real prefix, and what source
  /// lines have in its place.
  std::vector<std::pair<std::string, std::string>> PrefixMap;
  /// Shows a message to the user. Passes call `report`.
  std::function<void(Severity, const SourcePlace &, llvm::StringRef)> Show;
  /// How many calls a recursion may have in progress.
  unsigned StackDepth = 64;
  /// A CUDA warp's threads stay in step at each access of memory.
  bool KeepsLockstep = false;
  /// Print the IR after each pass.
  bool Dump = false;
  /// Only the kernels need source lines: the user asked for none.
  bool DropsLines = false;
  /// The headers have left the runtime to the plugin.
  bool AddsRuntime = false;
  /// They bring its code instead, and the file is optimised.
  bool CompilesRuntime = false;
  /// The file is built for the package ferry-managed.
  bool IsManaged = false;
  /// A sanitizer puts a zone of its own after each global variable.
  bool HasRedZones = false;
  /// What a standard call that runs on the host gets.
  enum class Declining : uint8_t { Warning, Strict, Quiet };
  Declining OnDecline = Declining::Warning;
  /// See import/SharedCode.h.
  bool Exports = false, ExportsOnly = false;
  std::vector<std::string> Imports;

  void report(Severity Level, SourcePlace Place, llvm::StringRef Message) const;
  /// Where system headers and Ferry's own lie. Errors point outside them.
  void addLibraryDir(llvm::StringRef Dir);
  bool isLibrary(llvm::StringRef File) const;
  /// The innermost of Loc's inlined frames that is the user's own, or null.
  const llvm::DILocation *userFrame(const llvm::DILocation *Loc) const;

private:
  /// Undoes PrefixMap.
  std::string pathOnDisk(llvm::StringRef File) const;

  std::vector<std::string> LibraryDirs;
  mutable llvm::DenseMap<const llvm::DIFile *, bool> KnownFiles;
};

/// "file:line", with the file named as the command line named it.
std::string fileAndLine(const llvm::DILocation *Loc);

} // namespace ferry

#endif
