// What the C tests share.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <velatura.h>

#define CHECK(condition)                                                                                               \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            fprintf(stderr, "%s:%d: %s\nlast error: %s\n", __FILE__, __LINE__, #condition, velatura_last_error());     \
            exit(1);                                                                                                   \
        }                                                                                                              \
    } while (0)
#define OK(call) CHECK((call) == VELATURA_OK)
#define SUCCEEDS(call) CHECK((call) == VELATURA_RESULT_SUCCESS)
#define FAILS(call, status, words) CHECK((call) == (status) && strstr(velatura_last_error(), words))

static inline void fill(uint8_t *bytes, size_t count, uint32_t seed) {
    for (size_t i = 0; i < count; i++) {
        seed = seed * 1664525 + 1013904223;
        bytes[i] = (uint8_t)(i % 97 + (seed >> 25));
    }
}

static inline VelaturaImage host_image(void *data, uint32_t width, uint32_t height, uint32_t format) {
    return (VelaturaImage){.data = data, .width = width, .height = height, .format = format};
}

static inline VelaturaFrame frame_of(VelaturaImage color) {
    VelaturaFrame frame;
    OK(velatura_frame_init(&frame, sizeof frame));
    frame.color = color;
    return frame;
}

static inline VelaturaSettings settings_for(uint32_t backend) {
    VelaturaSettings settings;
    OK(velatura_settings_init(&settings, sizeof settings));
    settings.backend = backend;
    return settings;
}

// The controls that the keyed calls start from.
static inline VelaturaControls vendors_controls(uint32_t noise) {
    VelaturaControls controls;
    OK(velatura_controls_init(&controls, sizeof controls));
    controls.advance_seed = 1;
    controls.off_screen = VELATURA_OFF_SCREEN_CLAMP;
    controls.noise = noise;
    return controls;
}
