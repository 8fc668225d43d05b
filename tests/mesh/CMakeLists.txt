ferry_add_test_program(test-mesh-host host.cpp)
target_link_libraries(test-mesh-host PRIVATE mesh-host)
# It runs no kernel, but the tests' main function asks for a device.
add_test(NAME mesh/host COMMAND "${on_driver}" host $<TARGET_FILE:test-mesh-host>)

ferry_add_test_program(test-mesh device.cpp)
target_link_libraries(test-mesh PRIVATE mesh-device)
foreach(driver IN LISTS FERRY_TEST_DRIVERS FERRY_TEST_IMITATIONS ITEMS host)
  set(filter "")
  if(driver MATCHES "^(oclgrind|host)$")
    set(filter "~[large]")
  endif()
  ferry_test_on(${driver} mesh $<TARGET_FILE:test-mesh> ${filter})
endforeach()

ferry_test_from_outside(mesh files comparison refusals)
