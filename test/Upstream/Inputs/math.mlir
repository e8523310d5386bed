func.func @exp_f32(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = math.exp %x : tensor<?xf32>
  return %y : tensor<?xf32>
}
func.func @log_f32(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = math.log %x : tensor<?xf32>
  return %y : tensor<?xf32>
}
func.func @tanh_f32(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = math.tanh %x : tensor<?xf32>
  return %y : tensor<?xf32>
}
func.func @erf_f32(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = math.erf %x : tensor<?xf32>
  return %y : tensor<?xf32>
}
func.func @sqrt_f32(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = math.sqrt %x : tensor<?xf32>
  return %y : tensor<?xf32>
}
func.func @rsqrt_f32(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = math.rsqrt %x : tensor<?xf32>
  return %y : tensor<?xf32>
}
func.func @exp_f64(%x: tensor<?xf64>) -> tensor<?xf64> {
  %y = math.exp %x : tensor<?xf64>
  return %y : tensor<?xf64>
}
func.func @log_f64(%x: tensor<?xf64>) -> tensor<?xf64> {
  %y = math.log %x : tensor<?xf64>
  return %y : tensor<?xf64>
}
func.func @tanh_f64(%x: tensor<?xf64>) -> tensor<?xf64> {
  %y = math.tanh %x : tensor<?xf64>
  return %y : tensor<?xf64>
}
func.func @erf_f64(%x: tensor<?xf64>) -> tensor<?xf64> {
  %y = math.erf %x : tensor<?xf64>
  return %y : tensor<?xf64>
}
func.func @sqrt_f64(%x: tensor<?xf64>) -> tensor<?xf64> {
  %y = math.sqrt %x : tensor<?xf64>
  return %y : tensor<?xf64>
}
func.func @rsqrt_f64(%x: tensor<?xf64>) -> tensor<?xf64> {
  %y = math.rsqrt %x : tensor<?xf64>
  return %y : tensor<?xf64>
}
