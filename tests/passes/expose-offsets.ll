; RUN: ferry-opt -ferry-passes=expose-offsets %s | FileCheck %s
define void @ferry_kernel(ptr addrspace(3) %tile, i8 %item) {
  ; CHECK: [[BASE:%.*]] = getelementptr {{.*}}%tile
  ; CHECK-NEXT: [[SECOND:%.*]] = getelementptr i8, ptr addrspace(3) [[BASE]], i64 4
  ; CHECK-NEXT: store i32 1, ptr addrspace(3) [[SECOND]]
  ; CHECK-NEXT: [[FOURTH:%.*]] = getelementptr i8, ptr addrspace(3) [[BASE]], i64 12
  ; CHECK-NEXT: store i32 3, ptr addrspace(3) [[FOURTH]]
  %x = zext i8 %item to i64
  %first = and i64 %x, 252
  %one = or disjoint i64 %first, 1
  %p = getelementptr i32, ptr addrspace(3) %tile, i64 %one
  store i32 1, ptr addrspace(3) %p
  %three = or i64 %x, 3
  %q = getelementptr i32, ptr addrspace(3) %tile, i64 %three
  store i32 3, ptr addrspace(3) %q
  ret void
}
