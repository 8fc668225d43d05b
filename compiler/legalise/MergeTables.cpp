// OpenCL counts each variable in constant memory as an argument of the kernel,
// and promises only eight of those.

#include "legalise/Legalise.h"
#include "support/Tables.h"

using namespace llvm;
using namespace ferry;

void ferry::mergeTables(Kernel &K) {
  constexpr size_t MostTables = 8;
  SmallVector<GlobalVariable *> Tables;
  for (GlobalVariable &G : K.M->globals()) {
    G.removeDeadConstantUsers();
    if (spaceOf(&G) == ConstantSpace && !G.use_empty())
      Tables.push_back(&G);
  }
  if (Tables.size() <= MostTables)
    return;

  SmallVector<uint64_t> Starts;
  std::vector<uint8_t> Bytes;
  Align Strictest;
  for (GlobalVariable *Table : Tables) {
    Align Alignment = Table->getAlign().valueOrOne();
    Strictest = std::max(Strictest, Alignment);
    Bytes.resize(alignTo(Bytes.size(), Alignment));
    Starts.push_back(Bytes.size());
    append_range(Bytes, bytesOfTable(*Table));
  }

  Constant *Data = ConstantDataArray::get(K.context(), Bytes);
  auto *All = new GlobalVariable(
      *K.M, Data->getType(), true, GlobalValue::InternalLinkage, Data,
      "ferry.tables", nullptr, GlobalValue::NotThreadLocal, ConstantSpace);
  All->setAlignment(Strictest);
  IRBuilder<> B(K.context());
  for (auto [Table, Start] : zip_equal(Tables, Starts)) {
    Table->replaceAllUsesWith(
        ConstantExpr::getGetElementPtr(B.getInt8Ty(), All, B.getInt64(Start)));
    Table->eraseFromParent();
  }
}
