; RUN: ferry-opt -distinct -ferry-passes=plan-captures,resolve-pointers %s | FileCheck %s
; The closure holds a flag and a pointer. Both become parameters, and a pointer into either of two spaces a branch.
define void @ferry_kernel(ptr %closure) {
  ; CHECK-DAG: call i8 @ferry.parameter.i8(i8 0, i32 0, i64 0)
  ; CHECK-DAG: call ptr addrspace(1) @ferry.parameter.p1(
  ; CHECK: br i1
  ; CHECK-DAG: store volatile i32 7, ptr %
  ; CHECK-DAG: store volatile i32 7, ptr addrspace(1) %
  %own = alloca [4 x i32]
  %flag = load i8, ptr %closure
  %field = getelementptr i8, ptr %closure, i64 8
  %outer = load ptr, ptr %field
  %choice = icmp ne i8 %flag, 0
  %either = select i1 %choice, ptr %own, ptr %outer
  %index = zext i8 %flag to i64
  %element = getelementptr i32, ptr %either, i64 %index
  store volatile i32 7, ptr %element
  ret void
}
