add_library(fault-layer SHARED layer.cpp other_devices.cpp own_memory.cpp)
# Not called test-*, as scripts/test-gpu runs those without the layer.
ferry_add_program(faults-each-call each_call.cpp)
target_link_libraries(faults-each-call PRIVATE fault-layer)
ferry_add_test_program(faults-strict strict.cpp)
target_link_libraries(faults-strict PRIVATE fault-layer)
ferry_add_test_program(faults-imitations imitations.cpp)
target_link_libraries(faults-imitations PRIVATE fault-layer)
foreach(imitation IN LISTS FERRY_TEST_IMITATIONS)
  ferry_test_on(${imitation} imitation $<TARGET_FILE:faults-imitations>)
endforeach()

function(ferry_test_with_layer name imitates)
  add_test(NAME faults/${name} COMMAND "${on_driver}" pocl env OPENCL_LAYERS=$<TARGET_FILE:fault-layer> LAYER_IMITATES=${imitates} ${ARGN})
  set_tests_properties(faults/${name} PROPERTIES TIMEOUT 600 COST 30)
endfunction()
ferry_test_with_layer(each-call none FERRY_CACHE_SIZE=9 FERRY_CACHE_DIR=cache $<TARGET_FILE:faults-each-call>)
ferry_test_with_layer(each-call-discrete discrete FERRY_TRACE=trace.json $<TARGET_FILE:faults-each-call>)
ferry_test_with_layer(strict discrete,strict $<TARGET_FILE:faults-strict>)
ferry_test_with_layer(strict-unrelated-functions discrete,strict $<TARGET_FILE:test-unrelated_functions>)

# Each tag of vendors.cpp is a word of other_devices.hpp.
ferry_add_test_program(faults-vendors vendors.cpp)
target_link_libraries(faults-vendors PRIVATE fault-layer)
if(FERRY_TEST_IMITATIONS)
  foreach(word IN ITEMS weak-order rocm rusticl version-2.1 no-fma wide-lanes coarse-svm)
    ferry_test_on(own-memory-svm imitates-${word} env -u FERRY_IMAGE -u FERRY_CACHE_DIR FERRY_CACHE_SIZE=0 LAYER_IMITATES=coarse-svm,${word}
                  $<TARGET_FILE:faults-vendors> [${word}])
  endforeach()
endif()
foreach(word IN ITEMS first-is-old first-is-broken first-is-integrated)
  ferry_test_with_layer(${word} discrete,${word} FERRY_DEVICE= "POCL_DEVICES=basic pthread" $<TARGET_FILE:faults-vendors> [${word}])
endforeach()

ferry_add_plain_program(faults-threads threads.cpp)
target_compile_options(faults-threads PRIVATE -fsanitize=thread -O1)
target_link_options(faults-threads PRIVATE -fsanitize=thread)
# The driver is not instrumented, so the sanitizer cannot see its synchronisation.
foreach(driver IN ITEMS pocl host)
  add_test(NAME faults/threads-${driver}
           COMMAND "${on_driver}" ${driver} env TSAN_OPTIONS=ignore_noninstrumented_modules=1 FERRY_TRACE=threads-${driver}.json
                   $<TARGET_FILE:faults-threads>)
endforeach()
