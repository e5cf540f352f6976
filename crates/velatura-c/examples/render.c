// Renders a binary PPM of 8 bits with the default model, at exact precision.
//
//   cc render.c $(pkg-config --cflags --libs velatura) -o render
//   ./render in.ppm out.ppm
#include <stdio.h>
#include <stdlib.h>
#include <velatura.h>

static void check(bool ok, const char *why) {
    if (!ok) {
        fprintf(stderr, "error: %s\n", why ? why : velatura_last_error());
        exit(1);
    }
}

static VelaturaImage read_ppm(const char *path) {
    FILE *file = fopen(path, "rb");
    unsigned width, height, top;
    check(file, "the input cannot be opened");
    check(fscanf(file, "P6 %5u %5u %5u", &width, &height, &top) == 3 && top == 255 && fgetc(file) != EOF,
          "the input is not a binary PPM of 8 bits without comments");
    size_t pixels = (size_t)width * height;
    void *data = calloc(pixels, 3);
    check(data && fread(data, 3, pixels, file) == pixels, "the input is cut short");
    fclose(file);
    return (VelaturaImage){.data = data, .width = width, .height = height, .format = VELATURA_FORMAT_RGB8};
}

static void write_ppm(const char *path, VelaturaImage image) {
    FILE *file = fopen(path, "wb");
    check(file, "the output cannot be opened");
    fprintf(file, "P6\n%u %u\n255\n", (unsigned)image.width, (unsigned)image.height);
    size_t rows = fwrite(image.data, (size_t)image.width * 3, image.height, file);
    check(fclose(file) == 0 && rows == image.height, "the output cannot be written");
}

int main(int count, char **arguments) {
    check(count == 3, "usage: render IN.ppm OUT.ppm");
    VelaturaImage image = read_ppm(arguments[1]);

    VelaturaModel *model;
    check(velatura_model_open(NULL, VELATURA_VARIANT_DEFAULT, &model) == VELATURA_OK, NULL);

    VelaturaSettings settings;
    velatura_settings_init(&settings, sizeof settings);
    settings.precision = VELATURA_PRECISION_EXACT;
    VelaturaRenderer *renderer;
    check(velatura_renderer_new(model, image.width, image.height, &settings, &renderer) == VELATURA_OK, NULL);
    fprintf(stderr, "model %s, back end %s\n", velatura_model_name(model), velatura_renderer_describe(renderer));
    velatura_model_free(model);

    VelaturaControls controls;
    velatura_controls_init(&controls, sizeof controls);
    controls.intensity = 0.8f;
    VelaturaFrame frame;
    velatura_frame_init(&frame, sizeof frame);
    frame.color = image;
    check(velatura_render(renderer, &frame, &controls, &image) == VELATURA_OK, NULL);

    write_ppm(arguments[2], image);
    velatura_renderer_free(renderer);
    free(image.data);
    return 0;
}
