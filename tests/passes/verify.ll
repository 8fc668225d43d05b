; RUN: not ferry-opt -ferry-passes=verify %s 2>&1 | FileCheck %s --check-prefix=WIDTH
; RUN: not ferry-opt -ferry-passes=legalise-integers,verify %s 2>&1 | FileCheck %s --check-prefix=ALIGNMENT
; RUN: not ferry-opt -ferry-passes=legalise-integers,legalise-memory,verify %s 2>&1 | FileCheck %s --check-prefix=CALL
; WIDTH: error: this code needs a value of type 'i40', which cannot run on a device
; ALIGNMENT: error: this code needs this form of 'store'
; CALL: error: this code needs a call of 'llvm.readcyclecounter'
define void @ferry_kernel(ptr addrspace(1) %p, i64 %a) {
  %odd = trunc i64 %a to i40
  store i40 %odd, ptr addrspace(1) %p, align 1
  %time = call i64 @llvm.readcyclecounter()
  ret void
}
