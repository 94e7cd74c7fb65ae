// Ordinary computing of many kinds, whose result instrumenting must not change.
#include <stdint.h>

enum { N = 256 };
static uint32_t numbers[N], spare[N];
static float reals[N];

static uint32_t rotate(uint32_t x) { return x << 7 | x >> 25; }
static uint32_t collatz(uint32_t x) { return x <= 1 ? 0 : 1 + collatz(x % 2 ? (3 * x + 1) % 9973 / 2 : x / 2) % 1000; }
static uint32_t extend(uint32_t x) { return (int8_t)x * (int64_t)(int16_t)(x >> 8); }
static uint32_t (*volatile steps[])(uint32_t) = {rotate, extend};

static void sort(uint32_t *a, int n) {
  if (n < 2) return;
  int half = n / 2, i = 0, j = half;
  sort(a, half);
  sort(a + half, n - half);
  for (int k = 0; k < n; k++) spare[k] = j == n || (i < half && a[i] < a[j]) ? a[i++] : a[j++];
  __builtin_memcpy(a, spare, n * sizeof *a);
}

__attribute__((export_name("work"))) uint64_t work(uint32_t seed) {
  uint64_t sum = collatz(seed % 64);
  for (int i = 0; i < N; i++) numbers[i] = seed = seed * 1664525 + 1013904223;
  for (int i = 0; i < N; i++) reals[i] = (float)(int32_t)numbers[i] * 0.25f + reals[i] / 2;
  sort(numbers, N);
  __builtin_memset(spare, seed, seed % sizeof spare);
  for (int i = 0; i < N; i++) {
    switch (numbers[i] >> 8 & 7) {
    case 0: sum += steps[i & 1](numbers[i]); break;
    case 1: sum ^= (int64_t)__builtin_sqrt(__builtin_fabs(reals[i])); break;
    case 2: sum *= spare[i] | 1; break;
    case 3: sum -= __builtin_popcountll(sum); break;
    case 4: sum += 1000 / (numbers[i] >> 12 & 127); break; // now and then a trap
    default: continue;
    }
    sum = sum << 1 | sum >> 63;
  }
  return sum;
}
