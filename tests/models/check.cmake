# Searches every state of one model:
#   cmake -DSPIN=spin -DCC=cc -DMODEL=grid.pml -DWORK=DIR [-DFAULT=NAME -DEXPECT=REGEX] -P check.cmake
# With a fault, the search must find an error that matches EXPECT.
function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${WORK}" RESULT_VARIABLE status OUTPUT_VARIABLE output
                  ERROR_VARIABLE output)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${ARGN} failed:\n${output}")
  endif()
  set(output "${output}" PARENT_SCOPE)
endfunction()

file(REMOVE_RECURSE "${WORK}")
file(MAKE_DIRECTORY "${WORK}")
set(optimisation -O1)
if(FAULT)
  set(definition -DFAULT_${FAULT})
  # The search ends at the first error, so the optimiser would mostly take longer than it saves.
  set(optimisation -O0)
endif()
# spin would otherwise look for gcc.
run("${SPIN}" "-P${CC} -E -x c" ${definition} -a "${MODEL}")
run("${CC}" -w ${optimisation} -DSAFETY -DMEMLIM=2048 pan.c -o pan)
run("${WORK}/pan" -n -w22)
message("${output}")

if(FAULT)
  if(NOT output MATCHES "errors: 1" OR NOT output MATCHES "pan:1: ${EXPECT}")
    message(FATAL_ERROR "The check missed the fault ${FAULT}: expected '${EXPECT}'")
  endif()
elseif(NOT output MATCHES "errors: 0" OR output MATCHES "not completed|depth too small")
  message(FATAL_ERROR "The model has an error, or was not searched in full. 'spin -t -p' replays the trail in ${WORK}")
endif()
