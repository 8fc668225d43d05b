; Errors for IR that no known C++ leads to. sed picks each case as the entry point.
; RUN: sed s/@width/@ferry_kernel/ %s | not ferry-opt -ferry-passes=legalise-integers 2>&1 | FileCheck %s --check-prefix=WIDTH
; RUN: sed s/@pointer/@ferry_kernel/ %s | not ferry-opt -ferry-passes=plan-captures,resolve-pointers 2>&1 | FileCheck %s --check-prefix=POINTER
; RUN: sed s/@variable/@ferry_kernel/ %s | not ferry-opt -ferry-passes=lower-primitives 2>&1 | FileCheck %s --check-prefix=VARIABLE
; RUN: sed s/@caller/@ferry_kernel/ %s | not ferry-opt -ferry-passes=inline 2>&1 | FileCheck %s --check-prefix=CALL
; RUN: sed s/@entries/@ferry_kernel/ %s | not ferry-opt -ferry-passes=verify 2>&1 | FileCheck %s --check-prefix=ENTRIES
; RUN: sed s/@invalid/@ferry_kernel/ %s | not ferry-opt -ferry-passes=verify 2>&1 | FileCheck %s --check-prefix=INVALID

; WIDTH: error: 'inttoptr' on an integer of this width cannot run on a device
define void @width(i64 %a) {
  %wide = zext i64 %a to i128
  %p = inttoptr i128 %wide to ptr
  ret void
}

; POINTER: error: this way of making a pointer cannot run on a device
declare ptr @source()
define void @pointer(ptr %closure) {
  %p = call ptr @source()
  store volatile i32 7, ptr %p
  ret void
}

; VARIABLE: error: this argument must be a constant
declare i64 @ferry_device_launch_value(i32)
define void @variable(i32 %slot, ptr %p) {
  %value = call i64 @ferry_device_launch_value(i32 %slot)
  store i64 %value, ptr %p
  ret void
}

; CALL: error: this call cannot run on a device: incompatible GC
define void @callee(ptr %p) gc "shadow-stack" {
  store volatile i32 7, ptr %p
  ret void
}
define void @caller(ptr %p) gc "erlang" {
  call void @callee(ptr %p)
  ret void
}

; ENTRIES: error: this kernel has a loop with two entries
define void @entries(i1 %choice) {
  br i1 %choice, label %first, label %second
first:
  br label %second
second:
  br label %first
}

; INVALID: error: Ferry could not compile this kernel, which is a fault in Ferry
define void @invalid(i32 %a) {
  %early = add i32 %late, 1
  %late = add i32 %a, 1
  ret void
}
