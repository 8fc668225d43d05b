// OpenCL counts each variable in constant memory as an argument of the kernel,
// and promises only eight of those.

#include "legalise/Legalise.h"

using namespace llvm;
using namespace ferry;

void ferry::mergeTables(Kernel &K) {
  constexpr size_t MostTables = 8;
  SmallVector<std::pair<GlobalVariable *, uint64_t>> Starts;
  std::vector<uint8_t> Bytes;
  Align Strictest;
  for (GlobalVariable &G : K.M->globals()) {
    G.removeDeadConstantUsers();
    if (spaceOf(&G) != ConstantSpace || G.use_empty())
      continue;
    Strictest = std::max(Strictest, G.getAlign().valueOrOne());
    Bytes.resize(alignTo(Bytes.size(), G.getAlign().valueOrOne()));
    Starts.push_back({&G, Bytes.size()});
    for (unsigned N = 0; N < G.getValueType()->getArrayNumElements(); ++N)
      Bytes.push_back(
          cast<ConstantInt>(G.getInitializer()->getAggregateElement(N))
              ->getZExtValue());
  }
  if (Starts.size() <= MostTables)
    return;

  Constant *Data = ConstantDataArray::get(K.context(), Bytes);
  auto *All = new GlobalVariable(
      *K.M, Data->getType(), true, GlobalValue::InternalLinkage, Data,
      "ferry.tables", nullptr, GlobalValue::NotThreadLocal, ConstantSpace);
  All->setAlignment(Strictest);
  IRBuilder<> B(K.context());
  for (auto [Table, Start] : Starts) {
    Table->replaceAllUsesWith(
        ConstantExpr::getGetElementPtr(B.getInt8Ty(), All, B.getInt64(Start)));
    Table->eraseFromParent();
  }
}
