# Programs that are built with the package ferry-managed.
function(ferry_add_managed_test name)
  ferry_add_test_program(test-managed-${name} ${name}.cpp)
  target_link_libraries(test-managed-${name} PRIVATE Ferry::managed ${ARGN})
endfunction()

ferry_add_managed_test(pointers)
ferry_add_managed_test(growing)
foreach(driver IN LISTS FERRY_TEST_DRIVERS FERRY_TEST_IMITATIONS)
  set(filter "")
  if(driver STREQUAL "oclgrind")
    set(filter "~[large]")
  endif()
  ferry_test_on(${driver} managed-pointers $<TARGET_FILE:test-managed-pointers> ${filter})
  ferry_test_on(${driver} managed-growing $<TARGET_FILE:test-managed-growing> ${filter})
endforeach()

# A library that knows nothing of Ferry: one copy to link, and one to load.
add_library(plain-library SHARED plain/library.cpp)
add_library(plain-module MODULE plain/library.cpp)
set_target_properties(plain-module PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
foreach(name IN ITEMS signals system_calls)
  ferry_add_managed_test(${name} plain-library)
  target_compile_definitions(test-managed-${name} PRIVATE PLAIN_MODULE="libplain-module.so")
  add_dependencies(test-managed-${name} plain-module)
  foreach(driver IN ITEMS pocl ${FERRY_TEST_IMITATIONS})
    ferry_test_on(${driver} managed-${name} $<TARGET_FILE:test-managed-${name}>)
  endforeach()
endforeach()

# Not called test-*, as it needs mpirun.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
ferry_add_program(managed-mpi mpi.cpp)
target_link_libraries(managed-mpi PRIVATE Ferry::managed MPI::MPI_CXX)
if(FERRY_TEST_IMITATIONS)
  ferry_test_on(own-memory-svm managed-mpi ${mpirun} -n 2 $<TARGET_FILE:managed-mpi>)
  ferry_test_on(own-memory-svm samples/jacobi ${mpirun} -n 2 $<TARGET_FILE:jacobi>)
endif()

# Not called test-*, as scripts/test-gpu runs those without the layer.
ferry_add_test_program(managed-full-device full_device.cpp)
target_include_directories(managed-full-device PRIVATE ../faults)
target_link_libraries(managed-full-device PRIVATE Ferry::managed fault-layer)
foreach(imitation IN LISTS FERRY_TEST_IMITATIONS)
  ferry_test_on(${imitation} managed-full-device $<TARGET_FILE:managed-full-device>)
endforeach()

# PoCL has two devices, and the layer gives each memory of its own.
add_test(NAME managed/two-devices
         COMMAND "${on_driver}" pocl env "POCL_DEVICES=pthread pthread" OPENCL_LAYERS=$<TARGET_FILE:fault-layer> LAYER_IMITATES=discrete
                 $<TARGET_FILE:test-managed_vectors> "all devices*")

include(outside.cmake)
