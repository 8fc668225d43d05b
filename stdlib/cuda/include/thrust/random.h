// Random numbers that start in any thread of a kernel. The engines give Thrust's sequences.
#pragma once

#include <ferry_cuda/thrust/functional.h>

#include <math.h>
#include <stdint.h>

namespace thrust {
inline namespace random {

/// Lehmer's generator, modulo 2^31 - 1.
template <uint32_t Multiplier> class lehmer_engine {
public:
  using result_type = uint32_t;
  static constexpr result_type modulus = 0x7fffffff, min = 1, max = modulus - 1, default_seed = 1;

  FERRY_THRUST explicit lehmer_engine(result_type value = default_seed) { seed(value); }
  FERRY_THRUST void seed(result_type value = default_seed) { state_ = value % modulus == 0 ? 1 : value % modulus; }
  FERRY_THRUST result_type operator()() { return state_ = product(state_, Multiplier); }
  FERRY_THRUST void discard(unsigned long long count) {
    for (result_type power = Multiplier; count != 0; count /= 2, power = product(power, power))
      if (count % 2 != 0) state_ = product(state_, power);
  }

private:
  static FERRY_THRUST result_type product(uint64_t a, uint64_t b) { return result_type(a * b % modulus); }

  result_type state_;
};
using minstd_rand0 = lehmer_engine<16807>;
using minstd_rand = lehmer_engine<48271>;
using default_random_engine = minstd_rand;

template <class T = double> class uniform_real_distribution {
public:
  using result_type = T;

  FERRY_THRUST explicit uniform_real_distribution(T low = 0, T high = 1) : low_(low), high_(high) {}
  template <class Engine> FERRY_THRUST T operator()(Engine& engine) const {
    return T(engine() - Engine::min) / (T(Engine::max - Engine::min) + 1) * (high_ - low_) + low_;
  }

private:
  T low_, high_;
};

template <class T = int> class uniform_int_distribution {
public:
  using result_type = T;

  FERRY_THRUST explicit uniform_int_distribution(T low = 0, T high = std::numeric_limits<T>::max())
      : reals_(double(low), double(high) + 1) {}
  template <class Engine> FERRY_THRUST T operator()(Engine& engine) const { return T(floor(reals_(engine))); }

private:
  uniform_real_distribution<double> reals_;
};

/// By Box and Muller's method, so its numbers are not Thrust's.
template <class T = double> class normal_distribution {
public:
  using result_type = T;

  FERRY_THRUST explicit normal_distribution(T mean = 0, T deviation = 1) : mean_(mean), deviation_(deviation) {}
  template <class Engine> FERRY_THRUST T operator()(Engine& engine) const {
    const T share = (T(engine() - Engine::min) + 1) / (T(Engine::max - Engine::min) + 1);
    return mean_ + deviation_ * sqrt(-2 * log(share)) * cos(uniform_real_distribution<T>(0, T(2 * M_PI))(engine));
  }

private:
  T mean_, deviation_;
};

} // namespace random
} // namespace thrust
