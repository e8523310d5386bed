// Times Tile's kernels beside a device copy and cuBLAS, as more rows of the
// table.

#include "kernels.h"
#include "tile/Runtime/Gpu.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <vector>

static void require(int status, const char *what) {
  if (status == 0)
    return;
  std::fprintf(stderr, "%s failed with %d. %s\n", what, status,
               tileGpuLastError());
  std::exit(1);
}

/// The median of five batches, after one that warms up.
template <typename Call>
static double secondsPerCall(const char *name, Call call) {
  constexpr int kCalls = 10;
  cudaEvent_t start, stop;
  require(cudaEventCreate(&start) | cudaEventCreate(&stop), "cudaEventCreate");
  std::vector<float> batches(6);
  for (float &milliseconds : batches) {
    require(cudaEventRecord(start), "cudaEventRecord");
    for (int i = 0; i < kCalls; ++i)
      require(call(), name);
    require(cudaEventRecord(stop) | cudaEventSynchronize(stop), name);
    require(cudaEventElapsedTime(&milliseconds, start, stop),
            "cudaEventElapsedTime");
  }
  std::sort(batches.begin() + 1, batches.end());
  return batches[3] / 1000 / kCalls;
}

static float *randomArray(int64_t count) {
  std::vector<float> values(count);
  std::generate(values.begin(), values.end(), [] { return drand48() * 2 - 1; });
  float *array = nullptr;
  require(cudaMalloc(&array, count * sizeof(float)), "cudaMalloc");
  require(cudaMemcpy(array, values.data(), count * sizeof(float),
                     cudaMemcpyHostToDevice),
          "cudaMemcpy");
  return array;
}

int main() {
  constexpr int64_t kCount = 64 << 20, kBytes = kCount * sizeof(float),
                    kSide = 4096;
  float *x = randomArray(kCount), *y = randomArray(kCount),
        *r = randomArray(kCount);

  double copy =
      2 * kBytes / secondsPerCall("copy", [&] {
        return cudaMemcpyAsync(r, x, kBytes, cudaMemcpyDeviceToDevice);
      });
  auto stream = [&](const char *name, int arrays, auto call) {
    double rate = arrays * kBytes / secondsPerCall(name, call);
    std::printf("%-16s %10ld  %.0f GB/s, %.0f%% of a device copy's %.0f\n",
                name, kCount, rate / 1e9, 100 * rate / copy, copy / 1e9);
  };
  stream("axpy", 3, [&] {
    return nvvm_axpy(2, x, kCount, y, kCount, r, kCount, nullptr);
  });
  stream("add", 3,
         [&] { return nvvm_add(x, kCount, y, kCount, r, kCount, nullptr); });
  stream("dot", 2, [&] { return nvvm_dot(x, kCount, y, kCount, r, nullptr); });

  // The default math mode does not use TF32.
  cublasHandle_t blas;
  require(cublasCreate(&blas), "cublasCreate");
  require(cublasSetMathMode(blas, CUBLAS_DEFAULT_MATH), "cublasSetMathMode");
  float one = 1, zero = 0;
  double teraflops = 2e-12 * kSide * kSide * kSide;
  double theirs =
      teraflops / secondsPerCall("cublasSgemm", [&] {
        return cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, kSide, kSide, kSide,
                           &one, y, kSide, x, kSide, &zero, r, kSide);
      });
  double ours = teraflops / secondsPerCall("linear", [&] {
                  return nvvm_linear(x, kSide, kSide, y, kSide, kSide, x, kSide,
                                     r, kSide, kSide, nullptr);
                });
  std::printf("%-16s %10ld  %.1f TFLOP/s, %.0f%% of cuBLAS SGEMM's %.1f\n",
              "linear", kSide * kSide, ours, 100 * ours / theirs, theirs);
}
