"""exp, log and erfc as LLVM instructions, the same for one float as for lanes.

The C library's take one float a call, and Numba has vector forms only with Intel's SVML.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir

from cuelearn.core.numba_internals import call_llvm

# ln 2 in two parts. The first has few digits, so that a whole number times it is exact.
_LN2_HIGH = math.floor(math.log(2) * 2**32) / 2**32
_LN2_LOW = 1.9082149292705877e-10
# Adding this to a float rounds it to a whole number k, and leaves in the low bits the exponent
# of 2^(k-1).
_ROUNDER = 1.5 * 2**52 + 1022
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD


def _constants(x: Any) -> tuple[Any, Any]:
    """Makers of float and of integer constants that are as wide as `x`."""
    if not isinstance(x.type, ir.VectorType):
        return ir.DoubleType(), ir.IntType(64)
    width = x.type.count
    whole = ir.VectorType(ir.IntType(64), width)
    return lambda v: x.type([float(v)] * width), lambda v: whole([v] * width)


def _shortened(terms: list[float], n: int, limit: float) -> list[float]:
    """A power series cut to `n` terms, among which the rest are spread (Chebyshev's economy)."""
    tail = np.polynomial.Polynomial([0.0] * n + terms[n:])
    spread = tail.convert([-limit, limit], np.polynomial.Chebyshev).truncate(n)
    return (spread.convert(kind=np.polynomial.Polynomial).coef + np.array(terms[:n])).tolist()


def _polynomial(b: Any, x: Any, terms: list[Any]) -> Any:
    """Σ terms[i]·x^i by Estrin's scheme, whose chain of dependent steps is short."""
    while len(terms) > 1:
        pairs = zip(terms[::2], terms[1::2], strict=False)
        odd_one = terms[-1:] if len(terms) % 2 else []
        terms = [call_llvm(b, "fmuladd", high, x, low) for low, high in pairs] + odd_one
        x = b.fmul(x, x)
    return terms[0]


def emit_exp(b: Any, x: Any) -> Any:
    """e^x = 2^k · e^r, with k whole and |r| ≤ ln(2) / 2."""
    real, whole = _constants(x)
    # At the lower limit the exponent's bits are all 0, and so is the result.
    x = b.select(b.fcmp_ordered("<", x, real(-708.5)), real(-708.5), x)
    x = b.select(b.fcmp_ordered(">", x, real(710)), real(710), x)
    rounded = call_llvm(b, "fmuladd", x, real(1 / math.log(2)), real(_ROUNDER))
    k = b.fsub(rounded, real(_ROUNDER))
    r = call_llvm(b, "fmuladd", k, real(-_LN2_HIGH), x)
    r = call_llvm(b, "fmuladd", k, real(-_LN2_LOW), r)
    # 2·e^r times 2^(k-1), since 2^k itself overflows just before e^x does.
    terms = _shortened([2 / math.factorial(n) for n in range(2, 16)], 10, math.log(2) / 2)
    series = call_llvm(b, "fmuladd", _polynomial(b, r, list(map(real, terms))), r, real(2))
    twice = call_llvm(b, "fmuladd", series, r, real(2))
    return b.fmul(twice, b.bitcast(b.shl(b.bitcast(rounded, whole(0).type), whole(52)), x.type))


def emit_log(b: Any, x: Any) -> Any:
    """log x = k·ln 2 + 2·atanh(s), with x = 2^k · m, m near 1, and s = (m - 1) / (m + 1)."""
    real, whole = _constants(x)
    denormal = b.fcmp_ordered("<", x, real(2.0**-1022))
    bits = b.bitcast(b.fmul(x, b.select(denormal, real(2.0**54), real(1))), whole(0).type)
    exponent = b.ashr(b.sub(bits, whole(_SQRT_HALF_BITS)), whole(52))
    m = b.bitcast(b.sub(bits, b.shl(exponent, whole(52))), x.type)
    k = b.fsub(b.sitofp(exponent, x.type), b.select(denormal, real(54), real(0)))
    f = b.fsub(m, real(1))
    s = b.fdiv(f, b.fadd(m, real(1)))
    z = b.fmul(s, s)
    series = _polynomial(b, z, [real(2 / n) for n in range(3, 23, 2)])
    # 2s = f - s·f, and f is exact, so the rounding of s touches only the small terms.
    small = call_llvm(b, "fmuladd", series, z, b.fneg(f))
    result = b.fadd(f, call_llvm(b, "fmuladd", s, small, b.fmul(k, real(_LN2_LOW))))
    result = call_llvm(b, "fmuladd", k, real(_LN2_HIGH), result)
    result = b.select(b.fcmp_ordered("<", x, real(math.inf)), result, x)
    result = b.select(b.fcmp_ordered("==", x, real(0)), real(-math.inf), result)
    return b.select(b.fcmp_ordered("<", x, real(0)), real(math.nan), result)


def emit_erfc(b: Any, x: Any) -> Any:
    """erfc z = e^(−z²) · t · Q(t), where t = 3 / (3 + z) makes Q nearly a polynomial."""
    real, _ = _constants(x)
    z = call_llvm(b, "fabs", x)
    t = b.fdiv(real(3), b.fadd(z, real(3)))
    # Beyond the end of the fit, at z = 26.5, the result is below the smallest float anyway.
    fitted = np.polynomial.Chebyshev.interpolate(_scaled_erfc, 19, (3 / 29.5, 1))
    offset, scale = fitted.mapparms()
    terms = list(map(real, np.polynomial.chebyshev.cheb2poly(fitted.coef).tolist()))
    series = _polynomial(b, call_llvm(b, "fmuladd", t, real(scale), real(offset)), terms)
    tail = b.fmul(b.fmul(series, t), emit_exp(b, b.fneg(b.fmul(z, z))))
    return b.select(b.fcmp_ordered("<", x, real(0)), b.fsub(real(2), tail), tail)


def _scaled_erfc(t: Any) -> Any:
    return np.array([math.erfc(z) * math.exp(z * z) for z in 3 / t - 3]) / t
