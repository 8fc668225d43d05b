find_program(FERRY_SPIN spin REQUIRED)

function(ferry_check_model name model)
  add_test(NAME models/${name}
           COMMAND "${CMAKE_COMMAND}" "-DSPIN=${FERRY_SPIN}" "-DCC=${CMAKE_C_COMPILER}"
                   "-DMODEL=${CMAKE_CURRENT_SOURCE_DIR}/${model}.pml" "-DWORK=${CMAKE_CURRENT_BINARY_DIR}/${name}" ${ARGN}
                   -P "${CMAKE_CURRENT_SOURCE_DIR}/check.cmake")
  set_tests_properties(models/${name} PROPERTIES TIMEOUT 300)
endfunction()

# Passes if the checker finds the expected error in the broken protocol.
function(ferry_break_model model fault expected)
  string(TOLOWER "${model}-catches-${fault}" name)
  ferry_check_model(${name} ${model} -DFAULT=${fault} "-DEXPECT=${expected}")
endfunction()

ferry_check_model(grid grid)
ferry_break_model(grid TRUST_LAUNCH "invalid end state")
ferry_break_model(grid SPLIT_CLOSE "assertion violated..*id<groups")
ferry_break_model(grid RESET_BARRIER "(invalid end state|assertion violated)")
ferry_break_model(grid EARLY_FLIP "(invalid end state|assertion violated)")
ferry_break_model(grid ONE_VOTE_WORD "assertion violated..*voted_yes")

ferry_check_model(worklist worklist)
ferry_break_model(worklist TWO_COUNTERS "assertion violated..*pushed")
ferry_break_model(worklist NO_RESET "assertion violated..*pushed")
ferry_break_model(worklist HIDE_OVERFLOW "assertion violated..*pushed")
ferry_break_model(worklist OPEN_WITHOUT_SYNC "assertion violated..*first_round")

ferry_check_model(offer offer)
foreach(fault IN ITEMS ALL_LISTEN ONE_NOTICE LEAVERS_WAIT SILENT_DEPARTURE)
  ferry_break_model(offer ${fault} "(invalid end state|assertion violated)")
endforeach()

ferry_check_model(task_pool task_pool)
ferry_break_model(task_pool EARLY_RELEASE "assertion violated..*rings")
ferry_break_model(task_pool THIEF_STAYS_IDLE "(invalid end state|assertion violated)")
ferry_break_model(task_pool LEAVER_NOT_IDLE "invalid end state")
ferry_break_model(task_pool NO_SPILL "assertion violated..*has_run")
ferry_break_model(task_pool NO_FIRST_STEP "assertion violated..*made_progress")
