// Halves %x a given number of times, rounding each time, and then negates it if asked.
!values = tensor<4xi8>
!count = tensor<i32>
!flag = tensor<i1>

func.func @halve(%x: !values, %times: !count, %negate: !flag) -> !values {
  %one = "tosa.const"() {values = dense<1> : !count} : () -> !count
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %multiplier = "tosa.const"() {values = dense<0x40000000> : tensor<1xi32>} : () -> tensor<1xi32>
  %shift = "tosa.const"() {values = dense<31> : tensor<1xi8>} : () -> tensor<1xi8>

  %last:2 = tosa.while_loop (%value = %x, %left = %times) : (!values, !count) -> (!values, !count) {
    %more = tosa.greater_equal %left, %one : (!count, !count) -> !flag
    tosa.yield %more : !flag
  } do {
  ^bb0(%value: !values, %left: !count):
    %half = tosa.rescale %value, %multiplier, %shift, %zero, %zero {
      scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false,
      input_unsigned = false, output_unsigned = false
    } : (!values, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> !values
    %fewer = tosa.sub %left, %one : (!count, !count) -> !count
    tosa.yield %half, %fewer : !values, !count
  }

  %y = tosa.cond_if %negate : !flag -> !values {
    %negated = tosa.negate %last#0, %zero, %zero : (!values, tensor<1xi8>, tensor<1xi8>) -> !values
    tosa.yield %negated : !values
  } else {
    tosa.yield %last#0 : !values
  }
  return %y : !values
}
