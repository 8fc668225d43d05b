ferry_test_from_outside(install fetch-content bare pkg-config toolchain find-package cuda package)
# Only so that the linters see how it is compiled.
add_library(test-install OBJECT EXCLUDE_FROM_ALL managed.cpp)
target_link_libraries(test-install PRIVATE ferry-runtime)
target_compile_definitions(test-install PRIVATE FERRY_MANAGED)
add_library(test-install-standard OBJECT EXCLUDE_FROM_ALL standard.cpp)
target_link_libraries(test-install-standard PRIVATE Ferry::stdpar)
