// LLVM's own SPIR-V target runs in another process, for two reasons. LLVM 22
// keeps its block labels in a static table that it never clears, so a second
// module in the same process gets the first one's ids. And it ends the process
// on any input that it dislikes, where Ferry owes the user an error with a
// line. Meanwhile the compiler goes on with the next form.

#include "emit/SPIRVEncoder.h"
#include "emit/encoders/Workshop.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"

#include <unistd.h>

using namespace llvm;

/// The last byte of a reply says what comes before it. A crash leaves neither.
static constexpr char EndOfModule = 'M', EndOfMessage = 'E';

static void encode(StringRef Bitcode, raw_ostream &Reply) {
  auto Fail = [](void *To, const char *Reason, bool) {
    *static_cast<raw_ostream *>(To) << Reason << EndOfMessage;
    _exit(1);
  };
  remove_fatal_error_handler();
  install_fatal_error_handler(Fail, &Reply);

  LLVMContext Context;
  Expected<std::unique_ptr<Module>> Parsed =
      parseBitcodeFile({Bitcode, "kernel"}, Context);
  if (!Parsed)
    Fail(&Reply, toString(Parsed.takeError()).c_str(), false);
  Module &M = **Parsed;
  std::string Problem;
  const Target *Backend =
      TargetRegistry::lookupTarget(M.getTargetTriple(), Problem);
  if (!Backend)
    Fail(&Reply, Problem.c_str(), false);
  // No optimisation, which could make the IR less portable again.
  std::unique_ptr<TargetMachine> Machine(Backend->createTargetMachine(
      M.getTargetTriple(), "", "", {}, std::nullopt, std::nullopt,
      CodeGenOptLevel::None));
  M.setDataLayout(Machine->createDataLayout());
  SmallString<0> Words;
  raw_svector_ostream Buffer(Words);
  legacy::PassManager Passes;
  Machine->addPassesToEmitFile(Passes, Buffer, nullptr,
                               CodeGenFileType::ObjectFile);
  Passes.run(M);
  Buffer << EndOfModule;
  Reply << Words;
  // Without freeing anything.
  _exit(0);
}

static const ferry::Workshop &workshop() {
  static const ferry::Workshop Only(encode);
  return Only;
}

void ferry::prepareEncoder() { workshop(); }

static std::string awaitModule(int Job, std::string &Problem) {
  Expected<std::string> Reply = ferry::Workshop::finish(Job);
  if (!Reply) {
    Problem = toString(Reply.takeError());
    return {};
  }
  StringRef Bytes = *Reply;
  if (Bytes.consume_back({&EndOfModule, 1}))
    return Bytes.str();
  Problem = Bytes.consume_back({&EndOfMessage, 1}) ? Bytes : "it crashed";
  return {};
}

ferry::PendingSPIRV ferry::encodeSPIRV(Module &M, StringRef Version) {
  M.setTargetTriple(Triple("spirv64v" + Version + "-unknown-unknown"));
  SmallString<0> Bitcode;
  raw_svector_ostream Buffer(Bitcode);
  BitcodeWriter Writer(Buffer);
  Writer.writeModule(M);
  Writer.writeStrtab();
  Expected<int> Job = workshop().start(Bitcode);
  if (!Job)
    return [Reason = toString(Job.takeError())](std::string &Problem) {
      Problem = Reason;
      return std::string();
    };
  return
      [Job = *Job](std::string &Problem) { return awaitModule(Job, Problem); };
}
