// Numeric code, which takes the compiler along other paths than text does.

#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>
#include <random>
#include <tuple>
#include <valarray>

template <typename T>
static double blend(std::vector<T> &A, std::vector<T> &B) {
  for (size_t I = 0; I + 1 < A.size(); ++I)
    A[I] = B[I] > A[I] ? T(A[I] * B[I + 1]) : T(B[I] / 3 + A[I + 1]);
  for (size_t I = 0; 3 * I + 2 < B.size(); ++I)
    A[I] += B[3 * I] - B[3 * I + 2] * B[size_t(A[I])];
  std::sort(B.begin(), B.end());
  return double(std::inner_product(A.begin(), A.end(), B.begin(), T()));
}

template <typename T>
static T analyse(std::valarray<T> &X, std::mt19937 &Dice) {
  X = std::sqrt(std::abs(X)) * std::exp(X) + std::pow(X, T(3));
  std::complex<T> Z(X.sum(), std::gamma_distribution<T>(X[0])(Dice));
  return std::abs(std::pow(Z, Z)) + std::cyl_bessel_j(X[1], X[2]) +
         std::riemann_zeta(X[3]) + std::ellint_3(X[4], X[5], X[6]);
}

// Taking their addresses has the compiler emit them.
template <typename... T> constexpr auto Blends = std::tuple(&blend<T>...);
template <typename... T> constexpr auto Analyses = std::tuple(&analyse<T>...);

auto Everything = std::tuple(
    Blends<int8_t, uint16_t, int, uint64_t, __int128_t, float, double>,
    Analyses<float, double, long double>);
