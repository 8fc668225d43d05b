#include "emit/Emit.h"

using namespace llvm;
using namespace ferry;

Constant *ferry::embedKernel(KernelSource &Source,
                             std::vector<rt::form> Forms) {
  Module &Host = Source.Host;
  auto Define = [&](Constant *Value, const char *Name) {
    auto *G = new GlobalVariable(Host, Value->getType(), true,
                                 GlobalValue::PrivateLinkage, Value, Name);
    G->setAlignment(Align(alignof(rt::descriptor_header)));
    return G;
  };
  std::vector<std::string> Remarks;
  for (auto [Place, Text] : Source.Remarks) {
    Source.S.report(Severity::Remark, SourcePlace::of(Place), Text);
    Remarks.push_back(fileAndLine(Place) + ": " + Text.str());
  }
  std::string Bytes = rt::serialize(
      {Source.Name, uint8_t(Source.Kind), Source.Dimensions, Source.Layouts,
       std::move(Forms), Source.NeedsOneGroup, Remarks, Source.IsCuda});
  SmallVector<Constant *> Symbols(Source.Symbols.begin(), Source.Symbols.end());
  auto *TableTy =
      ArrayType::get(PointerType::getUnqual(Host.getContext()), Symbols.size());
  return Define(
      ConstantStruct::getAnon(
          {Define(ConstantDataArray::getString(Host.getContext(), Bytes, false),
                  "ferry.descriptor"),
           Define(ConstantArray::get(TableTy, Symbols), "ferry.symbols")}),
      "ferry.image");
}
