ferry_test_from_outside(layers sources sound upward sibling cycles links opencl compiler)
