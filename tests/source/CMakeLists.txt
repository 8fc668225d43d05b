# What `ferry inspect` writes for other toolchains, beside Ferry's own results. scripts/test-gpu runs nvcc's build.
ferry_add_test_program(exported-kernels kernels.cpp)
target_link_libraries(exported-kernels PRIVATE ${CMAKE_DL_LIBS})
# So that results can be compared bit for bit.
target_compile_options(exported-kernels PRIVATE -ffp-contract=off)
ferry_add_program(unexported-kernels others.cpp)

find_program(FERRY_GCC gcc REQUIRED)
find_program(FERRY_GFORTRAN gfortran REQUIRED)
find_program(FERRY_NVCC nvcc DOC "NVIDIA's compiler, for the tests of exported kernels")

# Builds exported-NAME.so. The other arguments are the compiler and its options.
function(ferry_export_library name language)
  add_custom_command(
    OUTPUT exported-${name}.so
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/build-library" ${language} "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" exported-${name}.so ${ARGN}
    DEPENDS ferry-cli exported-kernels build-library callers.f90 device_memory.cu
    VERBATIM)
  add_custom_target(exported-by-${name} ALL DEPENDS exported-${name}.so)
endfunction()
ferry_export_library(gcc c "${FERRY_GCC}" -O2)
ferry_export_library(clang c "${CMAKE_C_COMPILER}" -O1 -fsanitize=undefined -fsanitize-trap=undefined)
ferry_export_library(gfortran fortran "${FERRY_GFORTRAN}")
ferry_export_library(ferry-cuda cuda $<TARGET_FILE:ferry-cuda> -O0)

function(ferry_compare_export driver name filter)
  ferry_test_on(${driver} exported-${name} env "EXPORTED_LIBRARY=${CMAKE_CURRENT_BINARY_DIR}/exported-${name}.so" ${ARGN}
                $<TARGET_FILE:exported-kernels> "${filter}")
endfunction()
foreach(driver IN LISTS FERRY_TEST_DRIVERS FERRY_TEST_IMITATIONS)
  if(driver STREQUAL "oclgrind")
    ferry_compare_export(${driver} gcc "~[large]")
  else()
    ferry_compare_export(${driver} gcc "*")
  endif()
endforeach()
ferry_compare_export(${quickest_driver} clang "*")
ferry_compare_export(${quickest_driver} gfortran "[fortran]" EXPORTED_PREFIX=fortran_)
ferry_compare_export(${quickest_driver} ferry-cuda "*")

ferry_test_from_outside(source refusals command-line tuned)
if(FERRY_NVCC)
  ferry_test_from_outside(source nvcc docs)
  set_tests_properties(source/nvcc source/docs PROPERTIES ENVIRONMENT "FERRY_NVCC=${FERRY_NVCC}")
endif()
