; RUN: ferry-opt -ferry-passes=pack-arguments %s | FileCheck %s
; CHECK: @ferry_kernel(<8 x i64> [[FIRST:%[0-9]+]], <2 x i64> [[LAST:%[0-9]+]], ptr addrspace(1) noalias [[OUT:%[0-9]+]])
define void @ferry_kernel(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h, i8 %ninth,
                          ptr addrspace(1) noalias %out) {
  ; CHECK: [[EIGHTH:%.*]] = extractelement <8 x i64> [[FIRST]], i32 7
  ; CHECK: [[WORD:%.*]] = extractelement <2 x i64> [[LAST]], i32 0
  ; CHECK: [[NINTH:%.*]] = trunc i64 [[WORD]] to i8
  ; CHECK: store i64 [[EIGHTH]], ptr addrspace(1) [[OUT]]
  ; CHECK: store i8 [[NINTH]], ptr addrspace(1) [[OUT]]
  store i64 %h, ptr addrspace(1) %out
  store i8 %ninth, ptr addrspace(1) %out
  ret void
}
