set(FERRY_TEST_DRIVERS intel-spirv intel-opencl-c pocl7-spirv pocl oclgrind CACHE STRING
    "The drivers that device tests run on; see scripts/on-driver")
find_package(Catch2 REQUIRED)
set(on_driver "${PROJECT_SOURCE_DIR}/scripts/on-driver")

# The imitations of a GPU run on Intel's driver. The quick tier uses the drivers that build kernels soonest.
if(intel-spirv IN_LIST FERRY_TEST_DRIVERS)
  set(FERRY_TEST_IMITATIONS own-memory own-memory-svm)
  set(quick_drivers intel-spirv own-memory)
else()
  list(GET FERRY_TEST_DRIVERS 0 quick_drivers)
endif()
list(GET quick_drivers 0 quickest_driver)

# ctest starts the costly tests first, so that none is left to run alone at the end.
function(ferry_note_cost test)
  if(test MATCHES "^(install|builds|tools)/|groups$|tiles$|irregular$|^oclgrind/samples/")
    set_tests_properties(${test} PROPERTIES COST 20)
  endif()
endfunction()

# Adds the test DRIVER/NAME. The other arguments are its command.
function(ferry_test_on driver name)
  set(test ${driver}/${name})
  add_test(NAME ${test} COMMAND "${on_driver}" ${driver} ${ARGN})
  set(environment "FERRY_TEST_LAYER=$<TARGET_FILE:fault-layer>")
  # The graph's tests build the same kernels, and so do the two imitations. PoCL has a cache of its own.
  # Two tests count builds, which a variant from another's run would change.
  if(test MATCHES "^(intel-.*/graph-|own-memory)" AND NOT name MATCHES "^(replays|variants)$")
    list(APPEND environment "FERRY_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/program-cache")
  endif()
  set_tests_properties(${test} PROPERTIES TIMEOUT 900 ENVIRONMENT "${environment}")
  ferry_note_cost(${test})
  # Their groups wait for each other, and would spin whenever another test has taken one's core.
  if(test MATCHES "^(intel|pocl).*[/-](mesh|cooperation)$")
    set_tests_properties(${test} PROPERTIES PROCESSORS 2)
  endif()
endfunction()

# The same for each real driver.
function(ferry_test_on_drivers name)
  foreach(driver IN LISTS FERRY_TEST_DRIVERS)
    ferry_test_on(${driver} ${name} ${ARGN})
  endforeach()
endfunction()

# Runs the folder's script `check` for each case; see support/outside.sh.
function(ferry_test_from_outside group)
  foreach(case IN LISTS ARGN)
    add_test(NAME ${group}/${case} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check" ${case} "${PROJECT_BINARY_DIR}" "${CMAKE_CXX_COMPILER}")
    ferry_note_cost(${group}/${case})
  endforeach()
endfunction()

add_library(test-main STATIC support/main.cpp)
target_include_directories(test-main PUBLIC support)
target_link_libraries(test-main PUBLIC ferry-runtime Catch2::Catch2)
# Optimising Catch2's runner takes longer than it saves.
target_compile_options(test-main PRIVATE -O0)

# Catch2's header takes longer to compile than most tests.
ferry_precompile(catch-header support/test.hpp test-main)
function(ferry_add_test_program name)
  ferry_add_plain_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test-main)
  target_precompile_headers(${name} REUSE_FROM catch-header)
endfunction()
# Debian 12's std::stable_sort uses a function that the library itself deprecates.
set_source_files_properties(device/library.cpp PROPERTIES COMPILE_OPTIONS -Wno-deprecated-declarations)

# Each file in device/ is one program. A case tagged [large] is too slow for Oclgrind's interpreter. One tagged [counts]
# expects certain numbers of builds or plans, which eager variants change. One tagged [workaround] crashes Intel's
# driver unless Ferry knows that it is there, which the imitations of a GPU hide.
add_custom_target(device-tests)
file(GLOB device_tests CONFIGURE_DEPENDS device/*.cpp)
foreach(source IN LISTS device_tests)
  cmake_path(GET source STEM name)
  ferry_add_test_program(test-${name} "${source}")
  add_dependencies(device-tests test-${name})
  set(program $<TARGET_FILE:test-${name}>)
  foreach(driver IN LISTS FERRY_TEST_DRIVERS FERRY_TEST_IMITATIONS)
    set(filter "")
    if(driver STREQUAL "oclgrind")
      set(filter "~[large]")
    elseif(driver IN_LIST FERRY_TEST_IMITATIONS)
      set(filter "~[workaround]")
    endif()
    ferry_test_on(${driver} ${name} ${program} ${filter})
    if(driver IN_LIST FERRY_TEST_DRIVERS)
      set_property(TEST ${driver}/${name} APPEND PROPERTY LABELS device)
    endif()
    if(driver IN_LIST quick_drivers)
      set_property(TEST ${driver}/${name} APPEND PROPERTY LABELS quick)
    endif()
    # Most launches are too small to get variants, unless FERRY_VARIANTS says so. Each variant is one more build, so the
    # slower drivers get only the programs that try the most shapes of launch.
    if(driver IN_LIST quick_drivers OR name MATCHES "^(launches|groups)$")
      ferry_test_on(${driver} eager-${name} env FERRY_VARIANTS=eager ${program} "~[large]~[counts]")
    endif()
  endforeach()
endforeach()
# glibc overwrites what is freed, so that a driver which uses it again is sure to crash.
if(intel-opencl-c IN_LIST FERRY_TEST_DRIVERS)
  ferry_test_on(intel-opencl-c many-barriers env MALLOC_PERTURB_=165 GLIBC_TUNABLES=glibc.malloc.tcache_count=0
                $<TARGET_FILE:test-items> "dozens of barriers that a group may skip")
endif()
# Only the OpenCL C of a GPU's variant fixes the group and its local memory.
if(FERRY_TEST_IMITATIONS)
  foreach(name IN ITEMS alignment variants)
    ferry_test_on(own-memory eager-opencl-c-${name} env FERRY_IMAGE=opencl-c FERRY_VARIANTS=eager $<TARGET_FILE:test-${name}> "~[large]~[counts]")
  endforeach()
endif()
# Eigen picks other instructions for a newer processor.
ferry_add_plain_program(test-third_party-native device/third_party.cpp)
target_link_libraries(test-third_party-native PRIVATE test-main)
target_compile_options(test-third_party-native PRIVATE -march=native)
set_target_properties(test-third_party-native PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
ferry_test_on(${quickest_driver} third_party-native $<TARGET_FILE:test-third_party-native>)
# The others count copies and builds, or make sure that they are on an OpenCL device.
foreach(name IN ITEMS algorithms atomics compound_values cooperation groups irregular items locks persistent)
  add_test(NAME host/${name} COMMAND "${on_driver}" host $<TARGET_FILE:test-${name}> "~[large]~[opencl]")
endforeach()

foreach(sample IN ITEMS mandelbrot transpose matrix_product motion_search nbody histogram)
  ferry_test_on_drivers(samples/${sample} $<TARGET_FILE:${sample}>)
  add_test(NAME host/samples/${sample} COMMAND "${on_driver}" host $<TARGET_FILE:${sample}>)
endforeach()
add_test(NAME host/samples/wave COMMAND "${on_driver}" host $<TARGET_FILE:wave>)
set(filter_sample env "FERRY_TUNING_FILE=${CMAKE_CURRENT_BINARY_DIR}/tuning.txt" $<TARGET_FILE:filter>)
foreach(driver IN LISTS FERRY_TEST_DRIVERS)
  if(driver STREQUAL "oclgrind")
    ferry_test_on(${driver} samples/wave $<TARGET_FILE:wave> 3)
    ferry_test_on(${driver} samples/filter ${filter_sample} 21 40)
  else()
    ferry_test_on(${driver} samples/wave $<TARGET_FILE:wave>)
    ferry_test_on(${driver} samples/filter ${filter_sample} 21)
  endif()
endforeach()
# Oclgrind would take minutes.
foreach(driver IN ITEMS ${quick_drivers} pocl)
  ferry_test_on(${driver} samples/path_tracer $<TARGET_FILE:path_tracer> "${CMAKE_CURRENT_BINARY_DIR}/${driver}.ppm" 64 2)
endforeach()
ferry_test_on(${quickest_driver} samples/clblast_product $<TARGET_FILE:clblast_product>)
if(intel-spirv IN_LIST FERRY_TEST_DRIVERS)
  ferry_test_on(intel-spirv eager-suite env FERRY_VARIANTS=eager $<TARGET_FILE:benchmark-suite-cpu> --check)
endif()
# PoCL with its whole header and library; see scripts/lighten-pocl.
foreach(driver IN ITEMS pocl pocl7-spirv)
  if(driver IN_LIST FERRY_TEST_DRIVERS)
    ferry_test_on(${driver} as-installed $<TARGET_FILE:test-halves>)
    set_property(TEST ${driver}/as-installed APPEND PROPERTY ENVIRONMENT FERRY_TEST_AS_INSTALLED=1)
  endif()
endforeach()
# rusticl has no `double` and cuts long loops short, so it runs only programs that need neither.
foreach(sample IN ITEMS mandelbrot transpose histogram)
  add_test(NAME rusticl/samples/${sample} COMMAND "${on_driver}" rusticl $<TARGET_FILE:${sample}>)
endforeach()

# Ferry works around a bug in its `clFinish`, which these meet.
add_test(NAME rusticl/order COMMAND "${on_driver}" rusticl $<TARGET_FILE:test-order> "~[large]")

# The quick part of scripts/other-vendors, with packages of a stable suite, which do not change under the tests.
find_program(FERRY_OLD_CLANG clang-19)
set(amd_programs $<TARGET_FILE:test-items>)
set(mesa_programs $<TARGET_FILE:test-items> $<TARGET_FILE:test-rounding> $<TARGET_FILE:test-allocation>)
foreach(vendor IN ITEMS amd mesa)
  if(vendor STREQUAL "mesa" OR FERRY_OLD_CLANG)
    add_test(NAME vendors/${vendor} COMMAND "${PROJECT_SOURCE_DIR}/scripts/other-vendors" ${vendor} -- ${${vendor}_programs})
    set_tests_properties(vendors/${vendor} PROPERTIES COST 20 RESOURCE_LOCK packages ENVIRONMENT
                         "BUILD=${PROJECT_BINARY_DIR};FERRY_DEBIAN_SUITE=trixie;FERRY_CLANG=19;FERRY_AMD_GPUS=gfx1030")
  endif()
endforeach()

add_test(NAME samples/several_devices COMMAND "${on_driver}" pocl env "POCL_DEVICES=basic pthread" $<TARGET_FILE:several_devices>)
set_tests_properties(samples/several_devices PROPERTIES PASS_REGULAR_EXPRESSION "2 devices agree with the host")
find_program(FERRY_MPIRUN mpirun REQUIRED)
set(mpirun "${FERRY_MPIRUN}" --allow-run-as-root --oversubscribe --mca btl self,vader)
foreach(ranks IN ITEMS 1 2 4)
  add_test(NAME samples/jacobi-${ranks}
           COMMAND "${on_driver}" pocl env FERRY_DEVICE= "POCL_DEVICES=basic pthread" ${mpirun} -n ${ranks} $<TARGET_FILE:jacobi>)
  set_tests_properties(samples/jacobi-${ranks} PROPERTIES TIMEOUT 300 PASS_REGULAR_EXPRESSION "${ranks} ranks agree with the host, bit for bit")
endforeach()

find_program(FILECHECK FileCheck PATHS "${LLVM_TOOLS_BINARY_DIR}" NO_DEFAULT_PATH REQUIRED)
add_subdirectory(install)
add_subdirectory(builds)
add_subdirectory(cuda)
add_subdirectory(faults)
add_subdirectory(fuzz)
add_subdirectory(globals)
add_subdirectory(graph)
add_subdirectory(managed)
add_subdirectory(mesh)
add_subdirectory(models)
add_subdirectory(process)
add_subdirectory(prove)
add_subdirectory(random)
add_subdirectory(sharing)
add_subdirectory(source)
add_subdirectory(stdpar)
add_subdirectory(tools)

# The quick tier: the device tests that are labelled above, and all tests of these folders.
add_custom_target(quick-tests)
add_dependencies(quick-tests device-tests fault-layer test-random-captures ferry-cli ferry-opt)
function(ferry_add_quick_folder folder)
  add_subdirectory(${folder})
  set_property(DIRECTORY ${folder} APPEND PROPERTY LABELS quick)
  get_property(targets DIRECTORY ${folder} PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(is_only_for_linters ${target} EXCLUDE_FROM_ALL)
    if(NOT is_only_for_linters)
      add_dependencies(quick-tests ${target})
    endif()
  endforeach()
endfunction()
ferry_add_quick_folder(diagnostics)
ferry_add_quick_folder(layers)
ferry_add_quick_folder(passes)
ferry_add_quick_folder(unit)
