// Runs SPIRV-LLVM-Translator's program, for an LLVM that has no SPIR-V target.

#include "emit/SPIRVEncoder.h"

#include "support/Versions.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;

/// The one that the build found, or else one of its name on the PATH.
static ErrorOr<std::string> findTranslator() {
  if (sys::fs::can_execute(FERRY_TRANSLATOR))
    return FERRY_TRANSLATOR;
  return sys::findProgramByName(sys::path::filename(FERRY_TRANSLATOR));
}

static void presentAsOpenCL(Module &M) {
  M.setTargetTriple(ferry::asTarget(Triple("spir64-unknown-unknown")));
  M.setDataLayout("e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-"
                  "v256:256-v512:512-v1024:1024-G1");
  // Only with this does it know the built-in functions.
  IRBuilder<> B(M.getContext());
  M.getOrInsertNamedMetadata("opencl.ocl.version")
      ->addOperand(MDNode::get(M.getContext(),
                               {ConstantAsMetadata::get(B.getInt32(2)),
                                ConstantAsMetadata::get(B.getInt32(0))}));
}

static std::string translate(Module &M, StringRef Version,
                             std::string &Problem) {
  ErrorOr<std::string> Program = findTranslator();
  SmallString<128> Folder;
  if (std::error_code Code =
          Program ? sys::fs::createUniqueDirectory("ferry", Folder)
                  : Program.getError()) {
    Problem = "cannot run " FERRY_TRANSLATOR ": " + Code.message();
    return {};
  }
  std::string Input = (Folder + "/in.bc").str(),
              Output = (Folder + "/out.spv").str(),
              Log = (Folder + "/log").str();
  presentAsOpenCL(M);
  // It refuses to stay within 1.0, but needs nothing later; validation checks.
  StringRef Allowed = std::max<StringRef>(Version, "1.1");
  Problem = toString(writeToOutput(Input, [&](raw_ostream &OS) {
    WriteBitcodeToFile(M, OS);
    return Error::success();
  }));
  bool Worked = Problem.empty() &&
                sys::ExecuteAndWait(*Program,
                                    {*Program, Input, "-o", Output,
                                     "--spirv-fp-contract=off",
                                     ("--spirv-max-version=" + Allowed).str()},
                                    {}, {"", Log, Log}, 0, 0, &Problem) == 0;
  auto File = MemoryBuffer::getFile(Worked ? Output : Log);
  std::string Bytes = File ? (*File)->getBuffer().str() : "";
  consumeError(errorCodeToError(sys::fs::remove_directories(Folder)));
  if (!Worked)
    Problem += std::exchange(Bytes, "");
  if (constexpr size_t MinorVersion = 5;
      Allowed != Version && Bytes.size() > MinorVersion)
    Bytes[MinorVersion] = 0;
  return Bytes;
}

/// The translator is a program of its own, so there is nothing to prepare.
void ferry::prepareEncoder() {}

ferry::PendingSPIRV ferry::encodeSPIRV(Module &M, StringRef Version) {
  return [&M, Version](std::string &Problem) {
    return translate(M, Version, Problem);
  };
}
