// Preloaded into `vkcube`, this keeps the cube from turning, so that every frame of every run is the same picture.
// Its own keys cannot: they leave a trace of spin, at an angle that depends on timing, and single pixels then flicker.
#include <math.h>

static int is_the_spin(float angle) { return fabs(angle - 4 * M_PI / 180) < 1e-7; }

float sinf(float angle) { return is_the_spin(angle) ? 0 : sin(angle); }

float cosf(float angle) { return is_the_spin(angle) ? 1 : cos(angle); }

void sincosf(float angle, float *sine, float *cosine) {
    *sine = sinf(angle);
    *cosine = cosf(angle);
}
