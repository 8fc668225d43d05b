// The Clang plugin: maps the kernels' types, and adds the outliner to the start
// of the host's pipeline.

#include "driver/Outline.h"
#include "emit/SPIRVEncoder.h"
#include "frontend/CudaLaunches.h"
#include "frontend/Lookup.h"
#include "frontend/TypeMapper.h"
#include "support/Session.h"

#include "clang/Basic/ParsedAttrInfo.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/Sema.h"
#include "clang/Sema/SemaConsumer.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace clang;
using namespace ferry;

namespace {

/// A module's object may be made from its saved AST, which has no type map.
void refuseKernelsInModules(Sema &Actions, const FunctionTemplateDecl &Entry) {
  const Module *Own = Actions.Context.getCurrentNamedModule();
  if (!Own || Own->isModuleImplementation() || Entry.specializations().empty())
    return;
  Actions.Diags.Report(
      Own->DefinitionLoc,
      Actions.Diags.getCustomDiagID(
          DiagnosticsEngine::Error,
          "a kernel cannot be launched in a module's interface, as Ferry's "
          "plugin does not see all of its compile; "
          "launch it in an ordinary source file"));
}

/// Entry is declared in <ferry/detail/launch.hpp>.
void addFerrysDir(Session &S, const FunctionTemplateDecl &Entry) {
  const SourceManager &Sources = Entry.getASTContext().getSourceManager();
  SmallString<128> Dir(
      Sources.getPresumedLoc(Entry.getLocation()).getFilename());
  llvm::sys::path::append(Dir, "..", "..");
  S.addLibraryDir(Dir);
}

class KernelConsumer : public SemaConsumer {
public:
  KernelConsumer(std::shared_ptr<Session> S, bool EmitsCode)
      : S(std::move(S)), EmitsCode(EmitsCode) {}

  void InitializeSema(Sema &Given) override {
    Actions = &Given;
    if (Given.getLangOpts().CUDAIsDevice)
      refuseLaunchesInKernels(Given);
  }

  void HandleTranslationUnit(ASTContext &Ctx) override {
    if (!Actions || Ctx.getDiagnostics().hasErrorOccurred())
      return;
    FunctionTemplateDecl *Entry = findKernelEntry(Ctx);
    if (Entry)
      refuseKernelsInModules(*Actions, *Entry);
    if (!EmitsCode || Ctx.getDiagnostics().hasErrorOccurred())
      return;
    S->AddsRuntime =
        Actions->PP.isMacroDefined("FERRY_DETAIL_RUNTIME_FROM_PLUGIN");
    S->CompilesRuntime =
        Actions->PP.isMacroDefined("FERRY_DETAIL_INLINE_RUNTIME") &&
        Actions->PP.isMacroDefined("__OPTIMIZE__");
    S->IsManaged = Actions->PP.isMacroDefined("FERRY_MANAGED");
    S->HasRedZones = Ctx.getLangOpts().Sanitize.hasOneOf(
        SanitizerKind::Address | SanitizerKind::HWAddress);
    if (Entry) {
      addFerrysDir(*S, *Entry);
      mapKernelTypes(*Actions, *Entry, *S);
    }
  }

private:
  std::shared_ptr<Session> S;
  bool EmitsCode;
  Sema *Actions = nullptr;
};

void report(CompilerInstance &CI, Severity Level, const SourcePlace &Place,
            StringRef Message) {
  if (Level == Severity::Remark &&
      !CI.getCodeGenOpts().OptimizationRemarkMissed.patternMatches("ferry"))
    return;
  SourceLocation Loc;
  if (auto File = CI.getFileManager().getOptionalFileRef(Place.File);
      File && Place.Line)
    Loc = CI.getSourceManager().translateLineCol(
        CI.getSourceManager().getOrCreateFileID(*File, SrcMgr::C_User),
        Place.Line, std::max(Place.Column, 1U));
  DiagnosticsEngine &Diags = CI.getDiagnostics();
  auto Own = Level == Severity::Error     ? DiagnosticsEngine::Error
             : Level == Severity::Warning ? DiagnosticsEngine::Warning
             : Level == Severity::Remark  ? DiagnosticsEngine::Remark
                                          : DiagnosticsEngine::Note;
  Diags.Report(Loc, Diags.getCustomDiagID(Own, "%0")) << Message;
}

bool emitsCode(const CompilerInstance &CI) {
  using namespace frontend;
  return llvm::is_contained(
      {EmitObj, EmitAssembly, EmitBC, EmitLLVM, EmitLLVMOnly, EmitCodeGenOnly},
      CI.getFrontendOpts().ProgramAction);
}

class FerryAction : public PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &CI,
                                                 StringRef) override {
    if (CI.getLangOpts().CUDA)
      BracketJoiner::addTo(CI);
    // ferry-cuda compiles the device's half itself.
    if (!emitsCode(CI) || CI.getLangOpts().CUDAIsDevice)
      return std::make_unique<KernelConsumer>(S, false);

    prepareEncoder();
    for (const auto &Entry : CI.getHeaderSearchOpts().UserEntries)
      if (Entry.Group >= frontend::System)
        S->addLibraryDir(Entry.Path);
    llvm::append_range(S->PrefixMap, CI.getCodeGenOpts().DebugPrefixMap);
    S->Show = [&CI](Severity Level, const SourcePlace &Place,
                    StringRef Message) { report(CI, Level, Place, Message); };

    // So that a dependency file names the imports.
    if (PPCallbacks *Listeners = CI.getPreprocessor().getPPCallbacks())
      for (const std::string &Path : S->Imports)
        Listeners->HasInclude({}, Path, false,
                              CI.getFileManager().getOptionalFileRef(Path),
                              SrcMgr::C_User);

    CodeGenOptions &Options = CI.getCodeGenOpts();
    // Source lines for diagnostics, without debug sections in the object.
    if (Options.getDebugInfo() == llvm::codegenoptions::NoDebugInfo) {
      // Only for gcov does Clang keep lines at this level.
      S->DropsLines =
          Options.CoverageNotesFile.empty() && Options.CoverageDataFile.empty();
      Options.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
    }
    Options.PassBuilderCallbacks.emplace_back(
        [S = S](llvm::PassBuilder &PB) { registerOutliner(PB, S); });
    return std::make_unique<KernelConsumer>(S, true);
  }

  bool ParseArgs(const CompilerInstance &CI,
                 const std::vector<std::string> &Args) override {
    for (StringRef Arg : Args) {
      auto [Name, Value] = Arg.split('=');
      if (Arg == "dump") {
        S->Dump = true;
      } else if (Arg == "export" || Arg == "export=only") {
        S->Exports = true;
        S->ExportsOnly |= !Value.empty();
      } else if (Arg == "stdpar=strict") {
        S->OnDecline = Session::Declining::Strict;
      } else if (Arg == "stdpar=quiet") {
        S->OnDecline = Session::Declining::Quiet;
      } else if (Name == "import" && !Value.empty()) {
        S->Imports.push_back(Value.str());
      } else if (Name != "stack-depth" ||
                 Value.getAsInteger(10, S->StackDepth) || !S->StackDepth) {
        DiagnosticsEngine &Diags = CI.getDiagnostics();
        Diags.Report(Diags.getCustomDiagID(
            DiagnosticsEngine::Error, "Ferry's plugin does not understand "
                                      "'%0'; it takes 'dump', 'export', "
                                      "'export=only', 'import=FILE', "
                                      "'stdpar=strict', 'stdpar=quiet' and "
                                      "'stack-depth=N', with N at least 1"))
            << Arg;
        return false;
      }
    }
    return true;
  }

  ActionType getActionType() override { return AddBeforeMainAction; }

  std::shared_ptr<Session> S = std::make_shared<Session>();
};

/// Lets the headers see the plugin, with __has_attribute.
struct Presence : ParsedAttrInfo {
  Presence() {
    static constexpr Spelling Only[] = {
        {AttributeCommonInfo::AS_GNU, "ferry_plugin"}};
    Spellings = Only;
  }
};

const ParsedAttrInfoRegistry::Add<Presence> Attribute("ferry_plugin", "");
const FrontendPluginRegistry::Add<FerryAction>
    Registration("ferry", "compile C++ kernels for OpenCL devices");

} // namespace
