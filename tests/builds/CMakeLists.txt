ferry_test_from_outside(builds debug fast c++23-without-exceptions libc++ full-lto thin-lto address-and-undefined coverage
                        host-only host-code released-headers precompiled-header-and-ccache shared-library refusals prefix-map modules editors sharing)
# Only so that the linters see how they are compiled.
add_library(test-builds OBJECT EXCLUDE_FROM_ALL app.cpp host_loop.cpp other.cpp reload.cpp)
target_link_libraries(test-builds PRIVATE ferry-runtime)
