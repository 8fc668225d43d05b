# Written for nvcc.
NVCC ?= nvcc
FLAGS = -O3 -std=c++14 -m64 -gencode arch=compute_70,code=sm_70 -Xcompiler -Wall,-fPIC -Xptxas -v -lineinfo -DSIDES=4

app: main.o areas.o shapes.o
	$(NVCC) $(FLAGS) $^ -o $@ -lcudart -lm

%.o: %.cu
	$(NVCC) $(FLAGS) -dc -MMD $< -o $@

%.o: %.c
	$(NVCC) $(FLAGS) -c $< -o $@

-include *.d
