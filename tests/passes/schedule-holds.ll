; RUN: ferry-opt -ferry-passes=schedule-holds %s | FileCheck %s --implicit-check-not='call void @ferry_device_'
; A wait for a nested lock goes round the outer hold's loop, and so does the way out.
; CHECK: [[STATE:%.*]] = load volatile i32
; CHECK-NEXT: switch i32 [[STATE]]
; CHECK-NEXT: i32 1, label
; CHECK-NEXT: i32 2, label
; CHECK-NEXT: i32 3, label
; CHECK-NEXT: ]
; CHECK-NOT: switch
define void @ferry_kernel(ptr addrspace(1) %first, ptr addrspace(1) %second) {
  call void @ferry_device_hold_begin()
  br label %outer
outer:
  %a = load atomic i32, ptr addrspace(1) %first acquire, align 4
  %has_first = icmp eq i32 %a, 0
  br i1 %has_first, label %nest, label %wait_outer
wait_outer:
  call void @ferry_device_yield()
  br label %outer
nest:
  call void @ferry_device_hold_begin()
  br label %inner
inner:
  %b = load atomic i32, ptr addrspace(1) %second acquire, align 4
  %has_second = icmp eq i32 %b, %a
  br i1 %has_second, label %done, label %wait_inner
wait_inner:
  call void @ferry_device_yield()
  br label %inner
done:
  call void @ferry_device_hold_end()
  call void @ferry_device_hold_end()
  ret void
}

declare void @ferry_device_hold_begin()
declare void @ferry_device_hold_end()
declare void @ferry_device_yield()
