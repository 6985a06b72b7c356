/* The mean and variance of relu(a) for Gaussian a, as in core/relu.py. */
#pragma once
#include "vector.h"

typedef struct {
    vec mean, variance;
    vec cdf;     /* P(a > 0) */
    vec density; /* of a, at 0 */
} Rectified;

/* Mills' ratio (1 - cdf(t)) / pdf(t). A weighted least-squares fit in 1 / (1 + 0.3 t),
 * with relative error 1.3e-7 from 0 to 13.5, past which pdf(t) is 0 in float32. */
INLINE vec mills_ratio(vec t) {
    vec u = 1.0f / (1.0f + 0.3f * t), u2 = u * u;
    vec low = (0.299858801f + u * 0.302797941f) + u2 * (0.249745774f + u * 0.324558516f);
    vec high = (-0.138902981f + u * 0.521951711f) + u2 * (-0.396770864f + u * 0.0900750789f);
    return u * (low + u2 * u2 * high);
}

/* Everything is written in the small tail beyond t = |m| / s, so no large terms cancel:
 * where m > 0, relu(a) = a + relu(-a). */
INLINE Rectified rectify(vec m, vec v) {
    vec s = vsqrt(v + 1e-30f), inverse = 1.0f / s;
    vec t = vmin(splat(14), vabs(m) * inverse);
    vec pdf = vexp(-0.5f * t * t - 0.918938533f);
    vec tail = pdf * mills_ratio(t);
    vec first = pdf - t * tail, second = tail - t * first; /* moments of relu(z - t), z ~ N(0, 1) */
    mask active = m > 0;
    return (Rectified){
        .mean = relu(m) + s * first,
        .variance = v * (relu(second - first * first) + only(active, 1.0f - 2.0f * tail)),
        .cdf = where(active, 1.0f - tail, tail),
        .density = pdf * inverse,
    };
}
