// A table is a variable in constant memory. It is an array of bytes.

#ifndef FERRY_SUPPORT_TABLES_H
#define FERRY_SUPPORT_TABLES_H

#include "llvm/IR/Constants.h"
#include "llvm/IR/GlobalVariable.h"

namespace ferry {

inline std::vector<uint8_t> bytesOfTable(const llvm::GlobalVariable &Table) {
  std::vector<uint8_t> Bytes(Table.getValueType()->getArrayNumElements());
  // LLVM keeps no bytes for an array of zeros.
  if (!Table.getInitializer()->isNullValue())
    llvm::copy(llvm::cast<llvm::ConstantDataArray>(Table.getInitializer())
                   ->getRawDataValues(),
               Bytes.begin());
  return Bytes;
}

} // namespace ferry

#endif
