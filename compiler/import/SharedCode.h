// Lets kernels call functions of other source files. A file exports its IR in a
// section of its object; a file with kernels imports objects and archives.

#ifndef FERRY_IMPORT_SHAREDCODE_H
#define FERRY_IMPORT_SHAREDCODE_H

#include "support/Session.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/MemoryBuffer.h"

namespace ferry {

/// The name of a file's own symbol gains this, and the file's id.
inline constexpr llvm::StringLiteral SharedSuffix = ".ferry.";

/// Embeds M's IR in M, and gives importers a way to name all that has an
/// address. With Only, M keeps nothing else.
void exportCode(llvm::Module &M, bool Only);

/// Whether the program takes F's address for anything but a vtable or a launch.
bool isAddressTaken(const llvm::Constant &F);

class ImportedCode {
public:
  /// Reads S.Imports, and reports those that are unusable.
  ImportedCode(const Session &S, llvm::LLVMContext &Context);

  /// A function's body may not have been read yet.
  llvm::GlobalValue *definitionOf(llvm::StringRef Name) const {
    return Definitions.lookup(Name);
  }
  llvm::ArrayRef<std::unique_ptr<llvm::Module>> modules() const {
    return Modules;
  }

  /// A symbol that only this very version of From's file defines, so that a
  /// program whose kernels hold an older copy of its code does not link.
  static llvm::GlobalValue *versionOf(llvm::Module &From);

private:
  llvm::Error add(llvm::MemoryBufferRef File, llvm::LLVMContext &Context);
  llvm::Error addModule(llvm::StringRef Bitcode, llvm::LLVMContext &Context);

  std::vector<std::unique_ptr<llvm::Module>> Modules;
  llvm::StringMap<llvm::GlobalValue *> Definitions;
};

} // namespace ferry

#endif
