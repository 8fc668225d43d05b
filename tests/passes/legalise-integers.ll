; RUN: ferry-opt -ferry-passes=legalise-integers,legalise-memory,verify %s | FileCheck %s --implicit-check-not='{{i(24|128)}}'
define void @ferry_kernel(ptr addrspace(1) %p, i64 %a, i64 %b) {
  ; Exactly three bytes are read and written, and the sum wraps at 24 bits.
  ; CHECK: load i16
  ; CHECK: load i8
  ; CHECK: [[SUM:%.*]] = add i32 {{.*}}, 1
  ; CHECK: and i32 [[SUM]], 16777215
  ; CHECK: store i16
  ; CHECK: store i8
  %narrow = load i24, ptr addrspace(1) %p, align 4
  %next = add i24 %narrow, 1
  store i24 %next, ptr addrspace(1) %p, align 4
  ; CHECK: [[HIGH:%.*]] = call i64 @ferry.builtin.mul_hi.i64.i64(i64 %a, i64 %b)
  ; CHECK-NEXT: store i64 [[HIGH]]
  %x = zext i64 %a to i128
  %y = zext i64 %b to i128
  %product = mul i128 %x, %y
  %shifted = lshr i128 %product, 64
  %high = trunc i128 %shifted to i64
  store i64 %high, ptr addrspace(1) %p, align 8
  ret void
}
