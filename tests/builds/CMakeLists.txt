ferry_test_from_outside(builds debug fast c++23-without-exceptions libc++ full-lto thin-lto address-and-undefined coverage
                        host-only host-code released-headers precompiled-header-and-ccache shared-library refusals prefix-map modules editors sharing)
ferry_add_for_linters(test-builds app.cpp host_loop.cpp other.cpp reload.cpp)
