#include "device_code.hpp"

#include "cuda/Cuda.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace ferry::cuda {

namespace {

void print_message(Severity level, const SourcePlace& place, StringRef message) {
  if (level == Severity::Remark) return;
  if (place.Line == 0)
    errs() << "ferry-cuda: ";
  else
    errs() << place.File << ":" << place.Line << ":" << std::max(place.Column, 1U) << ": ";
  errs() << (level == Severity::Error     ? "error: "
             : level == Severity::Warning ? "warning: "
                                          : "note: ")
         << message << "\n";
}

Session session_for(const device_settings& settings) {
  Session session;
  for (const char* folder : {settings.library_folder.c_str(), "/usr/include", "/usr/lib"})
    session.addLibraryDir(folder);
  session.PrefixMap = settings.prefix_map;
  session.Show = print_message;
  session.StackDepth = settings.stack_depth;
  session.KeepsLockstep = settings.keeps_lockstep;
  return session;
}

std::string stored(const rt::cuda_module& module) { return rt::with_header(rt::cuda_module_magic, module); }

std::vector<rt::cuda_module> modules_in(std::string_view file) {
  std::vector<rt::cuda_module> found;
  for (std::size_t at = file.find(rt::cuda_module_magic); at != file.npos;
       at = file.find(rt::cuda_module_magic, at + 1))
    if (std::optional module = rt::behind_header<rt::cuda_module>(rt::cuda_module_magic, file.substr(at)))
      found.push_back(std::move(*module));
  return found;
}

/// The bitcode of a file that hands the module to the runtime, ahead of the parts' own constructors.
std::string registration_of(const rt::cuda_module& linked, LLVMContext& context) {
  constexpr int before_files = 100;
  Module object("linked", context);
  IRBuilder<> builder(context);
  Function* constructor =
      Function::Create(FunctionType::get(builder.getVoidTy(), false), Function::InternalLinkage, "register", object);
  builder.SetInsertPoint(BasicBlock::Create(context, "", constructor));
  builder.CreateCall(object.getOrInsertFunction("ferry_cuda_register_module", builder.getPtrTy(), builder.getPtrTy()),
                     builder.CreateGlobalString(stored(linked)));
  builder.CreateRetVoid();
  appendToGlobalCtors(object, constructor, before_files);
  std::string bitcode;
  raw_string_ostream out(bitcode);
  WriteBitcodeToFile(object, out);
  return bitcode;
}

} // namespace

std::optional<std::string> compile_device_code(const device_settings& settings, StringRef bitcode) {
  LLVMContext context;
  Session session = session_for(settings);
  const std::unique_ptr<Module> code =
      ExitOnError("ferry-cuda: error: ")(parseBitcodeFile({bitcode, "device code"}, context));
  const std::optional<rt::cuda_module> module = compileCudaModule(session, *code);
  return module ? std::optional(stored(*module)) : std::nullopt;
}

relocatable_code make_relocatable(StringRef bitcode, StringRef source) {
  rt::cuda_module part{rt::module_kind::part,
                       ".ferry." + utohexstr(xxh3_64bits(bitcode) ^ xxh3_64bits(source), true, 16)};
  relocatable_code made{stored(part), {}};
  part.bitcode = bitcode;
  made.for_linker = stored(part);
  return made;
}

std::optional<std::string> link_device_code(const device_settings& settings, const words& files) {
  std::vector<rt::cuda_module> parts;
  std::string done;
  for (const std::string& path : files)
    if (const auto file = MemoryBuffer::getFile(path))
      for (rt::cuda_module& module : modules_in((*file)->getBuffer())) {
        if (module.kind == rt::module_kind::linked) done += module.suffix;
        if (!module.bitcode.empty()) parts.push_back(std::move(module));
      }
  // An archive may be named twice.
  std::string suffixes;
  erase_if(parts, [&](const rt::cuda_module& part) {
    const bool is_known = StringRef(done).contains(part.suffix) || StringRef(suffixes).contains(part.suffix);
    if (!is_known) suffixes += part.suffix;
    return is_known;
  });
  if (parts.empty()) return "";

  LLVMContext context;
  Session session = session_for(settings);
  const std::unique_ptr<Module> whole = linkCudaParts(session, parts, context);
  std::optional<rt::cuda_module> linked = whole ? compileCudaModule(session, *whole) : std::nullopt;
  if (!linked) return {};
  linked->kind = rt::module_kind::linked;
  linked->suffix = suffixes;
  return registration_of(*linked, context);
}

} // namespace ferry::cuda
