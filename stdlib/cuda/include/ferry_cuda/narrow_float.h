// A floating-point type of 16 bits, its pair, and their functions. Each works in `float`, and rounds once.
//
// cuda_fp16.h and cuda_bf16.h each include this once, with:
//   FERRY_ONE and FERRY_TWO  the two types, and FERRY_RAW and FERRY_TWO_RAW for their bits
//   FERRY_NAME(a, b)         a function's name, with the type's word between the two parts
//   FERRY_WIDEN, FERRY_NARROW  from the bits to a `float`, and back to the nearest

struct FERRY_RAW {
  unsigned short x;
};

struct __align__(4) FERRY_TWO_RAW {
  unsigned short x, y;
};

struct __align__(2) FERRY_ONE {
  FERRY_ONE() = default;
  __host__ __device__ constexpr FERRY_ONE(FERRY_RAW raw) : __x(raw.x) {}
  __host__ __device__ FERRY_ONE(float x) : __x(FERRY_NARROW(x)) {}
  template <class T, typename std::enable_if<std::is_arithmetic<T>::value, int>::type = 0>
  __host__ __device__ FERRY_ONE(T x) : __x(FERRY_NARROW(ferry_cuda::rounded_to_odd(x))) {}

  __host__ __device__ operator float() const { return FERRY_WIDEN(__x); }
  __host__ __device__ operator FERRY_RAW() const { return {__x}; }
  __host__ __device__ operator FERRY_RAW() const volatile { return {__x}; }
  __host__ __device__ FERRY_ONE& operator=(FERRY_RAW raw) { return *this = FERRY_ONE(raw); }
  __host__ __device__ void operator=(FERRY_RAW raw) volatile { __x = raw.x; }

  unsigned short __x;
};

struct __align__(4) FERRY_TWO {
  FERRY_TWO() = default;
  __host__ __device__ constexpr FERRY_TWO(FERRY_ONE low, FERRY_ONE high) : x(low), y(high) {}
  __host__ __device__ constexpr FERRY_TWO(FERRY_TWO_RAW raw) : x(FERRY_RAW{raw.x}), y(FERRY_RAW{raw.y}) {}
  __host__ __device__ operator FERRY_TWO_RAW() const { return {x.__x, y.__x}; }

  FERRY_ONE x, y;
};

// Conversions.
FERRY_CUDA_BOTH float FERRY_NAME(__, 2float)(FERRY_ONE a) { return a; }
FERRY_CUDA_BOTH FERRY_ONE FERRY_NAME(__float2, )(float x) { return x; }
FERRY_CUDA_BOTH FERRY_ONE FERRY_NAME(__double2, )(double x) { return x; }
FERRY_CUDA_BOTH FERRY_TWO FERRY_NAME(make_, 2)(FERRY_ONE low, FERRY_ONE high) { return {low, high}; }
FERRY_CUDA_BOTH FERRY_TWO FERRY_NAME(__halves2, 2)(FERRY_ONE low, FERRY_ONE high) { return {low, high}; }
FERRY_CUDA_BOTH FERRY_TWO FERRY_NAME(__float2, 2_rn)(float x) { return {x, x}; }
FERRY_CUDA_BOTH FERRY_TWO FERRY_NAME(__floats2, 2_rn)(float low, float high) { return {low, high}; }
FERRY_CUDA_BOTH FERRY_TWO FERRY_NAME(__float22, 2_rn)(float2 v) { return {v.x, v.y}; }
FERRY_CUDA_BOTH float2 FERRY_NAME(__, 22float2)(FERRY_TWO a) { return {a.x, a.y}; }
FERRY_CUDA_BOTH FERRY_ONE FERRY_NAME(__low2, )(FERRY_TWO a) { return a.x; }
FERRY_CUDA_BOTH FERRY_ONE FERRY_NAME(__high2, )(FERRY_TWO a) { return a.y; }
FERRY_CUDA_BOTH FERRY_TWO FERRY_NAME(__low2, 2)(FERRY_TWO a) { return {a.x, a.x}; }
FERRY_CUDA_BOTH FERRY_TWO FERRY_NAME(__high2, 2)(FERRY_TWO a) { return {a.y, a.y}; }
FERRY_CUDA_BOTH FERRY_TWO FERRY_NAME(__lows2, 2)(FERRY_TWO a, FERRY_TWO b) { return {a.x, b.x}; }
FERRY_CUDA_BOTH FERRY_TWO FERRY_NAME(__highs2, 2)(FERRY_TWO a, FERRY_TWO b) { return {a.y, b.y}; }
FERRY_CUDA_BOTH FERRY_TWO __lowhigh2highlow(FERRY_TWO a) { return {a.y, a.x}; }
FERRY_CUDA_BOTH float __low2float(FERRY_TWO a) { return a.x; }
FERRY_CUDA_BOTH float __high2float(FERRY_TWO a) { return a.y; }
FERRY_CUDA_BOTH short FERRY_NAME(__, _as_short)(FERRY_ONE a) { return short(a.__x); }
FERRY_CUDA_BOTH unsigned short FERRY_NAME(__, _as_ushort)(FERRY_ONE a) { return a.__x; }
FERRY_CUDA_BOTH FERRY_ONE FERRY_NAME(__ushort_as_, )(unsigned short bits) { return FERRY_RAW{bits}; }
FERRY_CUDA_BOTH FERRY_ONE FERRY_NAME(__short_as_, )(short bits) { return FERRY_RAW{(unsigned short)bits}; }

#define FERRY_INTEGER(Integer, from, to, mode)                                                                         \
  template <class = void> __host__ __device__ Integer FERRY_NAME(__, to##mode)(FERRY_ONE a) {                          \
    return ferry_cuda::to_integer<Integer, ferry_cuda::rounding::mode>(float(a));                                      \
  }                                                                                                                    \
  template <class = void> __host__ __device__ FERRY_ONE FERRY_NAME(from, _##mode)(Integer x) {                         \
    return ferry_cuda::narrowed<FERRY_ONE, ferry_cuda::rounding::mode>(ferry_cuda::rounded_to_odd(x));                 \
  }
#define FERRY_ROUNDING(mode)                                                                                           \
  FERRY_CUDA_BOTH FERRY_ONE FERRY_NAME(__float2, _##mode)(float x) {                                                   \
    return ferry_cuda::narrowed<FERRY_ONE, ferry_cuda::rounding::mode>(x);                                             \
  }                                                                                                                    \
  FERRY_INTEGER(short, __short2, 2short_, mode)                                                                        \
  FERRY_INTEGER(unsigned short, __ushort2, 2ushort_, mode)                                                             \
  FERRY_INTEGER(int, __int2, 2int_, mode)                                                                              \
  FERRY_INTEGER(unsigned, __uint2, 2uint_, mode)                                                                       \
  FERRY_INTEGER(long long, __ll2, 2ll_, mode)                                                                          \
  FERRY_INTEGER(unsigned long long, __ull2, 2ull_, mode)
FERRY_ROUNDING(rn)
FERRY_ROUNDING(rz)
FERRY_ROUNDING(ru)
FERRY_ROUNDING(rd)

// Arithmetic, on one number and on each of a pair. `x` and `y` are the operands as `float`.
#define FERRY_UNARY(one, two, result)                                                                                  \
  FERRY_CUDA_BOTH FERRY_ONE one(FERRY_ONE a) {                                                                         \
    const float x = a;                                                                                                 \
    return float(result);                                                                                              \
  }                                                                                                                    \
  FERRY_CUDA_BOTH FERRY_TWO two(FERRY_TWO a) { return {one(a.x), one(a.y)}; }
#define FERRY_BINARY(one, two, result)                                                                                 \
  FERRY_CUDA_BOTH FERRY_ONE one(FERRY_ONE a, FERRY_ONE b) {                                                            \
    const float x = a, y = b;                                                                                          \
    return float(result);                                                                                              \
  }                                                                                                                    \
  FERRY_CUDA_BOTH FERRY_TWO two(FERRY_TWO a, FERRY_TWO b) { return {one(a.x, b.x), one(a.y, b.y)}; }
#define FERRY_FUSED(one, two, result)                                                                                  \
  FERRY_CUDA_BOTH FERRY_ONE one(FERRY_ONE a, FERRY_ONE b, FERRY_ONE c) {                                               \
    const float x = ferry_cuda::odd_sum(float(a) * float(b), c);                                                       \
    return result;                                                                                                     \
  }                                                                                                                    \
  FERRY_CUDA_BOTH FERRY_TWO two(FERRY_TWO a, FERRY_TWO b, FERRY_TWO c) {                                               \
    return {one(a.x, b.x, c.x), one(a.y, b.y, c.y)};                                                                   \
  }
#define FERRY_OPERATOR(sign, one, two)                                                                                 \
  FERRY_BINARY(one, two, x sign y)                                                                                     \
  FERRY_CUDA_BOTH FERRY_ONE operator sign(const FERRY_ONE& a, const FERRY_ONE& b) { return one(a, b); }                \
  FERRY_CUDA_BOTH FERRY_TWO operator sign(const FERRY_TWO& a, const FERRY_TWO& b) { return two(a, b); }                \
  FERRY_CUDA_BOTH FERRY_ONE& operator sign## = (FERRY_ONE & a, const FERRY_ONE& b) { return a = one(a, b); }           \
  FERRY_CUDA_BOTH FERRY_TWO& operator sign## = (FERRY_TWO & a, const FERRY_TWO& b) { return a = two(a, b); }
FERRY_OPERATOR(+, __hadd, __hadd2)
FERRY_OPERATOR(-, __hsub, __hsub2)
FERRY_OPERATOR(*, __hmul, __hmul2)
FERRY_OPERATOR(/, __hdiv, __h2div)
FERRY_BINARY(__hadd_rn, __hadd2_rn, x + y)
FERRY_BINARY(__hsub_rn, __hsub2_rn, x - y)
FERRY_BINARY(__hmul_rn, __hmul2_rn, (x * y))
FERRY_BINARY(__hadd_sat, __hadd2_sat, fminf(fmaxf(x + y, 0), 1))
FERRY_BINARY(__hsub_sat, __hsub2_sat, fminf(fmaxf(x - y, 0), 1))
FERRY_BINARY(__hmul_sat, __hmul2_sat, fminf(fmaxf(x* y, 0), 1))
FERRY_BINARY(__hmin, __hmin2, fminf(x, y))
FERRY_BINARY(__hmax, __hmax2, fmaxf(x, y))
FERRY_BINARY(__hmin_nan, __hmin2_nan, x != x || x < y ? x : y)
FERRY_BINARY(__hmax_nan, __hmax2_nan, x != x || x > y ? x : y)
FERRY_FUSED(__hfma, __hfma2, x)
FERRY_FUSED(__hfma_sat, __hfma2_sat, fminf(fmaxf(x, 0), 1))
FERRY_FUSED(__hfma_relu, __hfma2_relu, x < 0 ? 0 : x)
FERRY_UNARY(__hneg, __hneg2, -x)
FERRY_UNARY(__habs, __habs2, fabsf(x))
FERRY_UNARY(hsqrt, h2sqrt, sqrtf(x))
FERRY_UNARY(hrsqrt, h2rsqrt, 1 / sqrtf(x))
FERRY_UNARY(hrcp, h2rcp, 1 / x)
FERRY_UNARY(hexp, h2exp, expf(x))
FERRY_UNARY(hexp2, h2exp2, exp2f(x))
FERRY_UNARY(hexp10, h2exp10, exp10f(x))
FERRY_UNARY(hlog, h2log, logf(x))
FERRY_UNARY(hlog2, h2log2, log2f(x))
FERRY_UNARY(hlog10, h2log10, log10f(x))
FERRY_UNARY(hsin, h2sin, sinf(x))
FERRY_UNARY(hcos, h2cos, cosf(x))
FERRY_UNARY(htanh, h2tanh, tanhf(x))
FERRY_UNARY(hceil, h2ceil, ceilf(x))
FERRY_UNARY(hfloor, h2floor, floorf(x))
FERRY_UNARY(htrunc, h2trunc, truncf(x))
FERRY_UNARY(hrint, h2rint, rintf(x))
FERRY_CUDA_BOTH FERRY_ONE operator+(const FERRY_ONE& a) { return a; }
FERRY_CUDA_BOTH FERRY_ONE operator-(const FERRY_ONE& a) { return __hneg(a); }
FERRY_CUDA_BOTH FERRY_TWO operator-(const FERRY_TWO& a) { return __hneg2(a); }
FERRY_CUDA_BOTH FERRY_ONE& operator++(FERRY_ONE& a) { return a += 1; }
FERRY_CUDA_BOTH FERRY_ONE& operator--(FERRY_ONE& a) { return a -= 1; }
FERRY_CUDA_BOTH FERRY_ONE operator++(FERRY_ONE& a, int) {
  const FERRY_ONE old = a;
  ++a;
  return old;
}
FERRY_CUDA_BOTH FERRY_ONE operator--(FERRY_ONE& a, int) {
  const FERRY_ONE old = a;
  --a;
  return old;
}

// Comparisons. Those whose names have a `u` hold for NaN too.
#define FERRY_TEST(name, holds)                                                                                        \
  FERRY_CUDA_BOTH bool __h##name(FERRY_ONE a, FERRY_ONE b) {                                                           \
    const float x = a, y = b;                                                                                          \
    return holds;                                                                                                      \
  }                                                                                                                    \
  FERRY_CUDA_BOTH FERRY_TWO __h##name##2(FERRY_TWO a, FERRY_TWO b) {                                                   \
    return {float(__h##name(a.x, b.x)), float(__h##name(a.y, b.y))};                                                   \
  }                                                                                                                    \
  FERRY_CUDA_BOTH bool __hb##name##2(FERRY_TWO a, FERRY_TWO b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }
#define FERRY_COMPARISON(sign, name)                                                                                   \
  FERRY_TEST(name, x sign y&& x == x && y == y)                                                                        \
  FERRY_TEST(name##u, x sign y || x != x || y != y)                                                                    \
  FERRY_CUDA_BOTH bool operator sign(const FERRY_ONE& a, const FERRY_ONE& b) { return float(a) sign float(b); }        \
  FERRY_CUDA_BOTH bool operator sign(const FERRY_TWO& a, const FERRY_TWO& b) { return a.x sign b.x && a.y sign b.y; }
FERRY_COMPARISON(==, eq)
FERRY_COMPARISON(!=, ne)
FERRY_COMPARISON(<, lt)
FERRY_COMPARISON(<=, le)
FERRY_COMPARISON(>, gt)
FERRY_COMPARISON(>=, ge)
FERRY_CUDA_BOTH bool __hisnan(FERRY_ONE a) { return a != a; }
FERRY_CUDA_BOTH FERRY_TWO __hisnan2(FERRY_TWO a) { return __hneu2(a, a); }
FERRY_CUDA_BOTH int __hisinf(FERRY_ONE a) { return __builtin_isinf_sign(float(a)); }

#ifdef __CUDA__
FERRY_CUDA_DEVICE FERRY_ONE atomicAdd(FERRY_ONE* sum, FERRY_ONE value) {
  return ferry_cuda::add_by_swapping<unsigned short>(sum, value);
}
FERRY_CUDA_DEVICE FERRY_TWO atomicAdd(FERRY_TWO* sum, FERRY_TWO value) {
  return ferry_cuda::add_by_swapping<unsigned>(sum, value);
}
#endif

#undef FERRY_INTEGER
#undef FERRY_ROUNDING
#undef FERRY_UNARY
#undef FERRY_BINARY
#undef FERRY_FUSED
#undef FERRY_OPERATOR
#undef FERRY_TEST
#undef FERRY_COMPARISON
#undef FERRY_ONE
#undef FERRY_TWO
#undef FERRY_RAW
#undef FERRY_TWO_RAW
#undef FERRY_NAME
#undef FERRY_WIDEN
#undef FERRY_NARROW
