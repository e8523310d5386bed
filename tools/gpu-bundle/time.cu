// Times Tile's kernels beside a device copy and cuBLAS.

#include "kernels.h"
#include "tile/Runtime/Gpu.h"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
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

constexpr int64_t kCount = 64 << 20, kBytes = kCount * sizeof(float);

/// Values between -1 and 1.
template <typename T>
static T *randomArray(int64_t count, T (*convert)(double)) {
  std::vector<T> values(count);
  std::generate(values.begin(), values.end(),
                [&] { return convert(drand48() * 2 - 1); });
  T *array = nullptr;
  require(cudaMalloc(&array, count * sizeof(T)), "cudaMalloc");
  require(cudaMemcpy(array, values.data(), count * sizeof(T),
                     cudaMemcpyHostToDevice),
          "cudaMemcpy");
  return array;
}

static float toFloat(double value) { return static_cast<float>(value); }

static uint16_t toBf16(double value) {
  float wide = toFloat(value);
  uint32_t bits = 0;
  std::memcpy(&bits, &wide, sizeof bits);
  return bits >> 16;
}

static void timeStreams(const float *x, const float *y, float *r) {
  double copy =
      2 * kBytes / secondsPerCall("copy", [&] {
        return cudaMemcpyAsync(r, x, kBytes, cudaMemcpyDeviceToDevice);
      });
  auto stream = [&](const char *name, int arrays, auto call) {
    double rate = arrays * kBytes / secondsPerCall(name, call);
    std::printf("%-32s %6.0f GB/s, %3.0f%% of a device copy's %.0f\n", name,
                rate / 1e9, 100 * rate / copy, copy / 1e9);
  };
  stream("axpy", 3, [&] {
    return nvvm_axpy(2, x, kCount, y, kCount, r, kCount, nullptr);
  });
  stream("add", 3,
         [&] { return nvvm_add(x, kCount, y, kCount, r, kCount, nullptr); });
  stream("dot", 2, [&] { return nvvm_dot(x, kCount, y, kCount, r, nullptr); });
  stream("add, one operand unaligned", 3, [&] {
    return nvvm_add(x + 1, kCount - 1, y, kCount - 1, r, kCount - 1, nullptr);
  });
  for (int64_t n : {1024, 4096}) {
    int64_t m = kCount / n;
    std::printf("Rows of %d:\n", static_cast<int>(n));
    stream("softmax", 2,
           [&] { return nvvm_softmax(x, m, n, r, m, n, nullptr); });
    stream("layer norm", 2, [&] {
      return nvvm_layer_norm(x, m, n, y, n, y, n, r, m, n, nullptr);
    });
  }
}

static void timeMatmuls(const float *x, const float *y, float *r) {
  // The default math mode does not use TF32.
  cublasHandle_t blas;
  require(cublasCreate(&blas), "cublasCreate");
  require(cublasSetMathMode(blas, CUBLAS_DEFAULT_MATH), "cublasSetMathMode");
  // cuBLAS is column-major, so it gets the operands in the other order.
  auto report = [&](const char *name, int m, int n, int k, bool turnsX,
                    bool turnsY, auto call) {
    float one = 1, zero = 0;
    double theirs = secondsPerCall("cublasSgemm", [&] {
      return cublasSgemm(blas, turnsY ? CUBLAS_OP_T : CUBLAS_OP_N,
                         turnsX ? CUBLAS_OP_T : CUBLAS_OP_N, n, m, k, &one, y,
                         turnsY ? k : n, x, turnsX ? m : k, &zero, r, n);
    });
    double ours = secondsPerCall(name, call), teraflops = 2e-12 * m * n * k;
    std::printf("%-15s %4d x%4d x%4d %6.1f TFLOP/s, %3.0f%% of cuBLAS SGEMM's "
                "%.1f\n",
                name, m, n, k, teraflops / ours, 100 * theirs / ours,
                teraflops / theirs);
  };
  constexpr int kSide = 4096;
  const int shapes[][3] = {
      {kSide, kSide, kSide}, {4095, 4095, 4095}, {2048, 2048, 2048},
      {1024, 1024, 1024},    {512, 512, 512},    {kSide, kSide, 64},
      {64, kSide, kSide},    {16, kSide, kSide}, {1, kSide, kSide}};
  for (const int *shape : shapes) {
    int m = shape[0], n = shape[1], k = shape[2];
    report("linear", m, n, k, false, false, [&] {
      return nvvm_linear(x, m, k, y, k, n, x, n, r, m, n, nullptr);
    });
  }
  const int n = kSide;
  report("linear_out_in", n, n, n, false, true, [&] {
    return nvvm_linear_out_in(x, n, n, y, n, n, x, n, r, n, n, nullptr);
  });
  report("grams", n, n, n, true, false,
         [&] { return nvvm_grams(x, 1, n, n, r, 1, n, n, nullptr); });
  report("explicit tiles", n, n, n, false, false, [&] {
    return nvvm_blocked_linear(x, n, n, y, n, n, x, n, r, n, n, nullptr);
  });
  const uint16_t *a = randomArray(n * n, toBf16),
                 *b = randomArray(n * n, toBf16);
  report("matmul_bf16", n, n, n, false, false, [&] {
    return nvvm_matmul_bf16(a, n, n, b, n, n, x, n, n, r, n, n, nullptr);
  });

  auto compareNarrow = [&](const char *name, cudaDataType factors,
                           cudaDataType sums, cublasComputeType_t compute,
                           auto one, auto call) {
    decltype(one) zero = 0;
    double theirs = secondsPerCall("cublasGemmEx", [&] {
      return cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b,
                          factors, n, a, factors, n, &zero, r, sums, n, compute,
                          CUBLAS_GEMM_DEFAULT);
    });
    double ours = secondsPerCall(name, call), teraops = 2e-12 * n * n * n;
    std::printf("%-32s %6.1f TOP/s, %3.0f%% of cuBLAS's %.1f\n", name,
                teraops / ours, 100 * theirs / ours, teraops / theirs);
  };
  compareNarrow(
      "tensor cores, i8", CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I, 1, [&] {
        auto *sums = reinterpret_cast<int32_t *>(r);
        return nvvm_matmul_i8(reinterpret_cast<const int8_t *>(a), n, n,
                              reinterpret_cast<const int8_t *>(b), n, n,
                              reinterpret_cast<const int32_t *>(x), n, n, sums,
                              n, n, nullptr);
      });
  bool isAmpere = tileGpuRequireChip(80, 89) == 0;
  if (isAmpere || tileGpuRequireChip(90, 100) == 0)
    compareNarrow("tensor cores, bf16", CUDA_R_16BF, CUDA_R_32F,
                  CUBLAS_COMPUTE_32F, 1.0F, [&] {
                    return (isAmpere ? nvvm_ampere_product
                                     : nvvm_hopper_product)(a, n, n, b, n, n, r,
                                                            n, n, nullptr);
                  });
}

/// A model as plain calls, and as a graph whose status is read afterwards.
static void timeModel(const float *x, float *r) {
  constexpr int64_t kTokens = 512, kWidth = 384, kLayers = 6;
  int32_t *ids = randomArray<int32_t>(kTokens, [](double value) {
    return static_cast<int32_t>(value * 99 + 99);
  });
  auto encode = [&](cudaStream_t stream) {
    const int64_t n = kWidth;
    return nvvm_encode(ids, kTokens, x, 200, n, x, n, n, x, n, n, x, n, n, x,
                       4 * n, n, x, n, 4 * n, x, n, x, n, kLayers, r, kTokens,
                       n, stream);
  };
  double plain = secondsPerCall("encode", [&] { return encode(nullptr); });
  int *code = nullptr;
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  require(cudaMallocHost(&code, sizeof *code) | cudaStreamCreate(&stream) |
              cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal),
          "starting a capture");
  *code = -1;
  tileGpuDeferStatus(code);
  require(encode(stream), "capturing encode");
  tileGpuDeferStatus(nullptr);
  require(cudaStreamEndCapture(stream, &graph), "cudaStreamEndCapture");
  require(cudaGraphInstantiate(&ready, graph, 0), "cudaGraphInstantiate");
  double replayed = secondsPerCall(
      "the graph", [&] { return cudaGraphLaunch(ready, nullptr); });
  require(*code, "the graph's status");
  std::printf("%-32s %6.0f us a call, %.0f us as a graph\n",
              "encode, 6 layers, 512 x 384", plain * 1e6, replayed * 1e6);
}

int main() {
  float *x = randomArray(kCount, toFloat), *y = randomArray(kCount, toFloat),
        *r = randomArray(kCount, toFloat);
  timeStreams(x, y, r);
  timeMatmuls(x, y, r);
  timeModel(x, r);
}
