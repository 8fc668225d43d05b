ferry_test_from_outside(install fetch-content bare pkg-config toolchain find-package package)
